"""What a command prints, where its own words say so. Another command may run that text."""

from __future__ import annotations

from fleetmem.core.notes.patterns import pattern

_ESCAPES = {"n": "\n", "t": "\t", "\\": "\\", "'": "'"}
_LOOKUPS = (["which"], ["command", "-v"], ["type", "-p"], ["type", "-P"])
_MAX_ARGUMENTS = 200


def output_of(words: list[str], given: str | None) -> str | None:
    """None if it cannot be told. `given` is the command's input."""
    words = words[1:] if words[:1] == ["{"] else words
    program, arguments = "".join(words[:1]).rpartition("/")[2], words[1:]
    if program == "echo":
        has_option = "".join(arguments[:1]) in ("-e", "-n", "-en", "-ne")
        return unescaped(" ".join(arguments[has_option:])) + "\n"
    if program == "printf" and arguments:
        return _formatted(unescaped(arguments[0]), arguments[1:_MAX_ARGUMENTS])
    if program == "tee" or (program == "cat" and arguments in ([], ["-"])):
        return given
    return words[-1] if words[:-1] in _LOOKUPS else None


def unescaped(text: str) -> str:
    if "\\" not in text:
        return text
    return pattern(r"\\(.)").sub(lambda found: _ESCAPES.get(found[1], found[0]), text)


def _formatted(template: str, values: list[str]) -> str:
    """The template is used again for as long as values are left."""
    first, *rest = pattern("%[bdqs]").split(template)
    printed = []
    for start in range(0, len(values), len(rest)) if rest and values else [0]:
        padded = values[start:] + [""] * len(rest)
        printed += [first, *(value + after for value, after in zip(padded, rest))]
    return "".join(printed)
