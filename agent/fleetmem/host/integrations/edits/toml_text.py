"""Enough of TOML to find each statement and to refuse a broken file: Python 3.9 has no tomllib."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

from fleetmem.core.errors import FleetmemError
from fleetmem.host.integrations.edits.syntax import syntax_error

_SPACE = re.compile(r"[ \t]*")
_GAP = re.compile(r"(?:[\s\ufeff]|#[^\n]*)*")
_LINE_END = re.compile(r"[ \t]*(?:#[^\r\n]*)?(?:\r?\n|\Z)")
_BARE_KEY = re.compile(r"[A-Za-z0-9_-]+")
_VALID_ESCAPE = r'\\(?:[btnfre"\\]|x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8})'
_STRING = re.compile(
    rf'"""(?:[^"\\]|{_VALID_ESCAPE}|\\\s|"(?!""))*"{{3,5}}|"(?:[^"\\\n]|{_VALID_ESCAPE})*"'
    r"|'{3}[\s\S]*?'{3,5}|'[^'\n]*'"
)
_SCALAR = re.compile(
    r"true|false|0x[0-9a-fA-F_]+|0[ob][0-7_]+"
    r"|\d\d(?:\d\d-\d\d-|:)(?:[\d:.TtZz+-]| (?=\d\d:))+"
    r"|[+-]?(?:inf|nan|\d[\d_]*(?:\.[\d_]+)?(?:[eE][+-]?[\d_]+)?)"
)
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|U(00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4})|(.))")
_ESCAPED = {"b": "\b", "t": "\t", "n": "\n", "f": "\f", "r": "\r"}


class Statement(NamedTuple):
    keys: tuple[str, ...]  # from the top of the file
    table: tuple[str, ...]  # the header that it stands under; its own, for a header
    start: int
    end: int  # after its line break
    value: Any  # None for a header; numbers and dates stay text


def statements(path: str, text: str) -> list[Statement]:
    return _Reader(path, text).statements()


class _Reader:
    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.text = text
        self.position = 0

    def statements(self) -> list[Statement]:
        found = []
        table: tuple[str, ...] = ()
        defined: dict[tuple[str, ...], Any] = {}
        self._take(_GAP)
        while (start := self.position) < len(self.text):
            value = None
            if self._skip("[["):
                keys = table = self._keys("]]")
                defined = {k: v for k, v in defined.items() if k[: len(keys)] != keys}
            elif self._skip("["):
                keys = table = self._keys("]")
            else:
                keys = table + self._keys("=")
                value = self._value()
            if keys in defined or any(defined.get(keys[:n]) is not None for n in range(len(keys))):
                raise syntax_error(self.path, self.text, start, "this key is defined twice")
            defined[keys] = value
            if self._take(_LINE_END) is None:
                raise self._error("the end of the line")
            found.append(Statement(keys, table, start, self.position, value))
            self._take(_GAP)
        return found

    def _keys(self, closing: str) -> tuple[str, ...]:
        keys = []
        while True:
            self._take(_SPACE)
            key = self._take(_BARE_KEY) or self._string()
            if key is None:
                raise self._error("a key")
            keys.append(key)
            self._take(_SPACE)
            if self._skip(closing):
                return tuple(keys)
            if not self._skip("."):
                raise self._error(f'"{closing}"')

    def _value(self) -> Any:
        self._take(_SPACE)
        if self._skip("["):
            return [value for _, value in self._items("]")]
        if self._skip("{"):
            return dict(self._items("}"))
        if (string := self._string()) is not None:
            return string
        scalar = self._take(_SCALAR)
        if scalar is None:
            raise self._error("a value")
        return {"true": True, "false": False}.get(scalar, scalar)

    def _items(self, closing: str) -> list[tuple[str, Any]]:
        items = []
        self._take(_GAP)
        while not self._skip(closing):
            key = ".".join(self._keys("=")) if closing == "}" else ""
            items.append((key, self._value()))
            self._take(_GAP)
            if not self._skip(",") and not self.text.startswith(closing, self.position):
                raise self._error(f'"," or "{closing}"')
            self._take(_GAP)
        return items

    def _string(self) -> str | None:
        quoted = self._take(_STRING)
        if quoted is None:
            return None
        inner = quoted[3:-3] if quoted[:3] in ('"""', "'''") else quoted[1:-1]
        return _ESCAPE.sub(_unescape, inner) if quoted[0] == '"' else inner

    def _take(self, pattern: re.Pattern[str]) -> str | None:
        match = pattern.match(self.text, self.position)
        if match is None:
            return None
        self.position = match.end()
        return match[0]

    def _skip(self, literal: str) -> bool:
        there = self.text.startswith(literal, self.position)
        if there:
            self.position += len(literal)
        return there

    def _error(self, expected: str) -> FleetmemError:
        what = f"this is not valid TOML (expecting {expected})"
        return syntax_error(self.path, self.text, self.position, what)


def _unescape(match: re.Match[str]) -> str:
    digits = match[1] or match[2]
    return chr(int(digits, 16)) if digits else _ESCAPED.get(match[3], match[3])
