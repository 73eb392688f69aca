"""Finds the fenced code in Markdown, and writes fences that every parser reads the same way."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from fleetmem.core.notes.patterns import pattern

# Any other tag may belong to a plugin that runs the block.
_LANGUAGES = (
    "awk bash bat c c# c++ cfg clojure cmake cmd conf console cpp cs csharp css dart diff docker "
    "dockerfile elixir env erlang fish go golang graphql groovy haskell hcl html http ini java "
    "javascript jinja js json json5 jsonc jsonl jsx julia kotlin log lua make makefile markdown md "
    "nginx nix objc ocaml patch perl php plaintext powershell properties proto protobuf ps1 py "
    "python r rb regex rs ruby rust scala scss sh shell sql svelte swift systemd terraform text "
    "toml ts tsx txt typescript vim vue xml yaml yml zig zsh"
)
KNOWN_LANGUAGES = frozenset(_LANGUAGES.split())
_OPENER = r"\n([ \t]*)(`{3,}(?=[^`\n]*\n)|~{3,})(.*)"
_CLOSER = r"\n([ \t]*)(`{3,}|~{3,})[ \t]*(?=\n)"


class Stretch(NamedTuple):
    """Whole lines: either prose, or what is between the two lines of a fence."""

    text: str
    opener: str = ""  # the fence's first line; empty for prose
    closer: str = ""  # its last line; empty if it was never closed

    @property
    def language(self) -> str:
        return self.opener.strip().lstrip("`~").strip().partition(" ")[0]


def stretches(text: str) -> Iterator[Stretch]:
    """Fences count at any indentation, but not behind a quote's or a list's mark."""
    if "`" not in text and "~" not in text:
        yield Stretch(text)
        return
    text = f"\n{text}\n"
    position = 0  # always at a newline
    while opener := pattern(_OPENER).search(text, position):
        if opener.start() > position:
            yield Stretch(text[position + 1 : opener.start()])
        end, closer = len(text) - 1, ""
        for line in pattern(_CLOSER).finditer(text, opener.end()):
            if line[2].startswith(opener[2]) and len(line[1]) <= len(opener[1]) + 3:
                end, closer = line.start(), line[0]
                break
        yield Stretch(text[opener.end() + 1 : end], opener[0][1:], closer[1:])
        position = end + len(closer)
    if position < len(text) - 1:
        yield Stretch(text[position + 1 : -1])


def dedented(code: Stretch) -> str:
    """The code without the indentation of its fence."""
    indent = len(code.opener) - len(code.opener.lstrip(" \t"))
    if not indent:
        return code.text
    lines = code.text.split("\n")
    return "\n".join(line[:indent].lstrip(" \t") + line[indent:] for line in lines)


def backticks(code: str, at_least: int) -> str:
    """A run of backticks longer than any in the code."""
    if "`" not in code:
        return "`" * at_least
    return "`" * max(at_least, 1 + max(map(len, pattern("`+").findall(code))))


def fenced(code: str, language: str) -> str:
    fence = backticks(code, 3)
    tag = language.lower() if language.lower() in KNOWN_LANGUAGES else ""
    return f"{fence}{tag}\n{code}\n{fence}"
