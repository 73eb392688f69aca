"""JSON, with or without comments, edited as text so that order, spacing and comments stay."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple, Union

from fleetmem.host.integrations.edits.syntax import newline_of, syntax_error

Step = Union[str, int]

_STRING = r'"[^"\\\n]*(?:\\.[^"\\\n]*)*"'
_COMMENT = re.compile(rf"{_STRING}|(//[^\r\n]*|/\*[\s\S]*?\*/)")
_TRAILING_COMMA = re.compile(rf"{_STRING}|(,)(?=\s*[\]}}])")
_GAP = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


class Node(NamedTuple):
    step: Step  # its key or index
    start: int  # of its key, if it has one
    value_start: int
    end: int
    value: Any


class Document:
    """Parsed text. Each edit returns new text, and `remove` is the inverse of `append`."""

    def __init__(self, path: str, text: str, syntax: str) -> None:
        self.path = path
        self.text = text
        # Comments and trailing commas become spaces, so that every offset holds in all three.
        self._bare = " " + text[1:] if text.startswith("\ufeff") else text
        if syntax != "json":
            self._bare = _blank(_COMMENT, self._bare)
        self._strict = _blank(_TRAILING_COMMA, self._bare) if syntax == "jsonc" else self._bare
        try:
            value = json.loads(self._strict)
        except json.JSONDecodeError as error:
            what = f"this is not valid JSON ({error.msg.removesuffix(' at')})"
            raise syntax_error(path, text, error.pos, what) from None
        except (RecursionError, ValueError):
            raise syntax_error(path, text, 0, "a value is too large to read") from None
        start = len(self._strict) - len(self._strict.lstrip())
        self.root = Node("", start, start, len(self._strict.rstrip()), value)

    def trail(self, steps: Sequence[Step]) -> list[Node]:
        """The root, and the nodes along `steps` as far as they exist."""
        nodes = [self.root]
        for step in steps:
            self.expect(nodes[-1], list if isinstance(step, int) else dict)
            matches = [child for child in self._children(nodes[-1]) if child.step == step]
            if not matches:
                break
            nodes.append(matches[-1])  # of a repeated key the last counts
        return nodes

    def expect(self, node: Node, kind: type) -> None:
        if not isinstance(node.value, kind):
            name = f'"{node.step}"' if node.step else "the top level"
            what = f"{name} should be {'a list' if kind is list else 'an object'}"
            raise syntax_error(self.path, self.text, node.start, what)

    def inside(self, container: Node) -> str:
        return self.text[container.value_start + 1 : container.end - 1]

    def with_inside(self, container: Node, inside: str) -> str:
        return self.text[: container.value_start + 1] + inside + self.text[container.end - 1 :]

    def replace(self, node: Node, value: Any) -> str:
        spread = "\n" in self.text[node.start : node.end]
        rendered = self._render(value, self._margin(node.start) if spread else None)
        return self.text[: node.value_start] + rendered + self.text[node.end :]

    def append(self, container: Node, key: str | None, value: Any) -> str:
        label = "" if key is None else f"{json.dumps(key)}: "
        newline, inside = newline_of(self.text), self.inside(container)
        children = self._children(container)
        if not children:
            outer = self._margin(container.start)
            margin = outer + self._indent()
            item = newline + margin + label + self._render(value, margin)
            return self.with_inside(container, inside.rstrip() + item + newline + outer)
        last = children[-1]
        if "\n" in inside:
            margin = self._margin(last.start)
            item = newline + margin + label + self._render(value, margin)
        else:
            item = " " + label + self._render(value, None)
        # After any comment that follows the last child, since that belongs to it.
        at = container.value_start + 1 + len(inside.rstrip())
        if "," in self._bare[last.end : container.end]:
            return f"{self.text[:at]}{item},{self.text[at:]}"
        return f"{self.text[: last.end]},{self.text[last.end : at]}{item}{self.text[at:]}"

    def remove(self, container: Node, node: Node) -> str:
        text = self.text
        following = self._bare[node.end : container.end].lstrip()
        own_comma = following.startswith(",")
        comma = (
            self._bare.find(",", node.end)
            if own_comma
            else len(self._bare[: node.start].rstrip()) - 1
        )
        start = len(text[: node.start].rstrip())
        rest_of_line = text[node.end :].split("\n", 1)[0]
        if rest_of_line.strip(" \t\r,") and self._in_line_comment(start - 1):
            start = node.start  # joining the lines would put what follows into a comment
        if own_comma:
            return text[:start] + text[node.end : comma] + text[comma + 1 :]
        if text[comma] == ",":
            return text[:comma] + text[comma + 1 : start] + text[node.end :]
        return text[:start] + text[node.end :]

    def _children(self, container: Node) -> list[Node]:
        children: list[Node] = []
        position = self._skip_gap(container.value_start + 1)
        while position < container.end - 1:
            start = position
            step: Step = len(children)
            if isinstance(container.value, dict):
                step, position = _DECODER.raw_decode(self._strict, position)
                position = self._skip_gap(position)
            value, end = _DECODER.raw_decode(self._strict, position)
            children.append(Node(step, start, position, end, value))
            position = self._skip_gap(end)
        return children

    def _in_line_comment(self, position: int) -> bool:
        comments = (match for match in _COMMENT.finditer(self.text) if match[0].startswith("//"))
        return any(match.start() <= position < match.end() for match in comments)

    def _skip_gap(self, position: int) -> int:
        gap = _GAP.match(self._strict, position)
        return gap.end() if gap else position

    def _margin(self, position: int) -> str:
        line = self.text[self.text.rfind("\n", 0, position) + 1 : position]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def _indent(self) -> str:
        first = re.search(r'\n([ \t]+)"', self.text)
        return first[1] if first else "  "

    def _render(self, value: Any, margin: str | None) -> str:
        """On one line when there is no margin."""
        if margin is None:
            return json.dumps(value, ensure_ascii=False)
        lines = json.dumps(value, ensure_ascii=False, indent=self._indent())
        return lines.replace("\n", newline_of(self.text) + margin)


def _blank(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda match: " " * len(match[1]) if match[1] else match[0], text)
