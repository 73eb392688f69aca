"""Reads and writes the YAML values that Obsidian's properties can hold."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Union

from fleetmem.core.notes.patterns import pattern

Value = Union[str, int, float, bool, None, list[str]]

QUOTED = r""""[^"\\]*(?:\\[\s\S][^"\\]*)*"|'[^']*(?:''[^']*)*\'"""
_BREAK = "\u200b"
_WORDS: dict[str, Value] = {"": None, "~": None, "null": None, "true": True, "false": False}
_OLD_BOOLEANS = ("y", "n", "yes", "no", "on", "off")  # text to Obsidian, but not to every reader
_UNESCAPED = dict(zip("0abtnvfreN_LP", "\0\a\b\t\n\v\f\r\x1b\x85\xa0\u2028\u2029"))
_ESCAPED = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\t": "\\t"}
_SIMPLE = r' (?:([\w./][\w./:-]*)|"([^"\\<\n]*)")\n'  # nearly every value of ours
_DATE = r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?:T(?:[01][0-9]|2[0-3]):[0-9]{2}:[0-9]{2})?"


def parse(source: str) -> Value:
    """The value of all that follows a key's colon. A nested mapping gives None."""
    if simple := pattern(_SIMPLE).fullmatch(source):
        return _typed(simple[1]) if simple[1] else simple[2]
    first, *rest = [line.strip() for line in source.split("\n")]
    if first[:1] in ("|", ">"):
        return _block_text(first, source.split("\n")[1:])
    if first[:1] in ("", "#"):
        rest = [line for line in rest if line and line[0] != "#"]
        if rest and rest[0][:2].rstrip() == "-":
            return _items(pattern(r"\n-(?!\S)").split("\n" + "\n".join(rest))[1:])
        if rest and rest[0][0] not in "\"'[" and pattern(r":(?!\S)").search(rest[0]):
            return None
        first = ""
    source = "\n".join([first, *rest]).strip()
    if source[:1] == "[":
        return _flow_list(source)
    return text_of(source) if source[:1] in ("'", '"') else _typed(text_of(source))


def text_of(source: str) -> str:
    """A scalar's text, without its quotes and comment."""
    quoted = pattern(QUOTED).match(source) if source[:1] in ("'", '"') else None
    if not quoted:
        return _folded("\n".join(_without_comment(line) for line in source.split("\n")).strip())
    if source[0] == "'":
        text = _folded(quoted[0][1:-1]).replace("''", "'")
    else:
        text = _unescaped(quoted[0][1:-1])
    return text.replace(f"<{_BREAK}", "<")


def comment_of(line: str) -> str:
    """The comment that ends a value's first line, with the space before it."""
    if "#" not in line:
        return ""
    for token in pattern(rf"(?<![^\s\[,])(?:{QUOTED})|(?<=\s)#").finditer(line):
        if token[0] == "#":
            return line[len(line[: token.start()].rstrip()) :]
    return ""


def dump(value: str | int | float | bool) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        text = repr(value).replace("inf", ".inf").replace("nan", ".nan")
        return text if "." in text else text.replace("e", ".0e")
    if isinstance(value, int) or _may_be_bare(value):
        return str(value)
    text = value.replace(f"<{_BREAK}", f"<{_BREAK * 2}")
    text = text.replace("<%", f"<{_BREAK}%").replace("<!--", f"<{_BREAK}!--")
    if not text.isprintable() or '"' in text or "\\" in text:
        text = "".join(map(_escaped, text))
    return f'"{text}"'


@lru_cache(maxsize=256)  # every note has the same keys, and many of the same values
def _may_be_bare(text: str) -> bool:
    if pattern(r"[A-Za-z][A-Za-z0-9_./-]*").fullmatch(text):
        return text.lower() not in _WORDS and text.lower() not in _OLD_BOOLEANS
    if not pattern(_DATE).fullmatch(text):
        return False
    from datetime import datetime  # hooks only read properties

    try:
        datetime.fromisoformat(text)
    except ValueError:
        return False
    return True


def _escaped(char: str) -> str:
    if char.isprintable() or char in _ESCAPED:
        return _ESCAPED.get(char, char)
    return f"\\u{ord(char):04x}" if ord(char) <= 0xFFFF else f"\\U{ord(char):08x}"


def _unescaped(text: str) -> str:
    if "\\" not in text:
        return _folded(text)
    escapes = r"\\(x[0-9A-Fa-f]{2}|u[0-9A-Fa-f]{4}|U00(?:0[0-9A-Fa-f]|10)[0-9A-Fa-f]{4}|[\s\S])|\n+"
    text = pattern(escapes).sub(_character, text)
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # joins JSON's pairs


def _character(match: re.Match[str]) -> str:
    code = match[1]
    if not code:
        return _folded(match[0])
    if len(code) > 1:
        return chr(int(code[1:], 16))
    return "" if code == "\n" else _UNESCAPED.get(code, code)


def _folded(text: str) -> str:
    return pattern(r"\n+").sub(lambda run: run[0][1:] or " ", text) if "\n" in text else text


def _without_comment(line: str) -> str:
    return pattern(r"(?<!\S)#").split(line, 1)[0].rstrip() if "#" in line else line


def _typed(text: str) -> Value:
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if text[0] not in "0123456789+-.":
        return text
    if pattern(r"[-+]?[0-9]{1,300}").fullmatch(text):
        return int(text)
    if pattern(r"[-+]?(?:[0-9]+\.[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?").fullmatch(text):
        return float(text)
    return float(text.replace(".", "")) if text in (".inf", "-.inf", ".nan") else text


def _items(sources: list[str]) -> list[str]:
    return [text_of(item) for item in map(str.strip, sources) if item[:1] not in ("", "#")]


def _flow_list(source: str) -> Value:
    if source.startswith("[["):  # a link whose quotes were forgotten
        return text_of(source)
    items = []
    for token in pattern(rf"{QUOTED}|#.*|\]|[^\s,\]](?:[^,\]#]|(?<=\S)#)*").findall(source[1:]):
        if token == "]":
            break
        items.append(token)
    return _items(items)


def _block_text(header: str, lines: list[str]) -> str:
    indent = next((len(line) - len(line.lstrip()) for line in lines if line.strip()), 0)
    text = "\n".join(line[indent:].rstrip("\r") for line in lines).rstrip("\n")
    if header[0] == ">":
        text = _folded(text)
    return text if "-" in header[:3] or not text else text + "\n"
