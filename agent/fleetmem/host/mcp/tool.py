"""What a tool is: its arguments, their JSON Schema, and how a call's values are checked.

`run(caller, **values)` returns text for the model, or raises FleetmemError. It gets only the
arguments that were given. Every tool also takes `workspace`, which goes into the caller.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from fleetmem.core.errors import FleetmemError

READS, ADDS, ALTERS = "reads", "adds", "alters"


class Argument(NamedTuple):
    name: str
    description: str = ""  # only where the name leaves a doubt: every session pays for it
    kind: type = str  # str, int (not below zero), bool, or list (of texts)
    required: bool = False
    choices: Sequence[str] = ()


class Tool(NamedTuple):
    run: Callable[..., str]  # its name and docstring are the tool's
    effect: str
    arguments: Sequence[Argument] = ()
    slow: bool = False

    @property
    def name(self) -> str:
        return self.run.__name__


_WORKSPACE = Argument("workspace")  # the server's instructions say once what it is
_TYPES = {str: "string", int: "integer", bool: "boolean", list: "array"}
_EXPECTED = {str: "text", int: "a whole number", bool: "true or false", list: "a list of texts"}


def describe(tool: Tool) -> dict[str, Any]:
    schema: dict[str, Any] = {
        "type": "object",
        "properties": {each.name: _schema(each) for each in (*tool.arguments, _WORKSPACE)},
    }
    if required := [each.name for each in tool.arguments if each.required]:
        schema["required"] = required
    return {
        "name": tool.name,
        "description": " ".join((tool.run.__doc__ or "").split()),
        "inputSchema": schema,
        "annotations": {
            "readOnlyHint": tool.effect == READS,
            **({} if tool.effect == READS else {"destructiveHint": tool.effect == ALTERS}),
            "openWorldHint": False,
        },
    }


def checked(tool: Tool, sent: object) -> tuple[dict[str, Any], list[str]]:
    """The values, and the names that were ignored: some agents add arguments of their own."""
    sent = {} if sent is None else sent
    known = {each.name: each for each in (*tool.arguments, _WORKSPACE)}
    usage = f"{tool.name} takes {', '.join(known)}."
    if not isinstance(sent, dict):
        raise FleetmemError("The arguments are not an object.", usage)
    values = {}
    for name, argument in known.items():
        value = sent.get(name)
        # Models often fill an argument that they do not need with an empty text.
        if value is not None and (value != "" or argument.required):
            values[name] = _value(argument, value)
        elif argument.required:
            raise FleetmemError(f"The argument {name} is missing.", usage)
    return values, [name for name in sent if name not in known]


def _schema(argument: Argument) -> dict[str, Any]:
    schema: dict[str, Any] = {"type": _TYPES[argument.kind]}
    if argument.description:
        schema["description"] = argument.description
    if argument.choices:
        schema["enum"] = list(argument.choices)
    if argument.kind is list:
        schema["items"] = {"type": "string"}
    return schema


def _value(argument: Argument, sent: object) -> object:
    value = _as_meant(argument, sent)
    is_valid = type(value) is argument.kind
    if isinstance(value, list):
        is_valid = is_valid and all(isinstance(each, str) for each in value)
    elif isinstance(value, int):
        is_valid = is_valid and 0 <= value < 2**31
    if not is_valid or (argument.choices and value not in argument.choices):
        expected = " or ".join(argument.choices) or _EXPECTED[argument.kind]
        raise FleetmemError(
            f"The argument {argument.name} cannot be {repr(sent)[:80]}.", f"Give {expected}."
        )
    return value


def _as_meant(argument: Argument, value: object) -> object:
    """Forgives the slips that leave no doubt: "5" or 5.0 for 5, one text for a list, capitals."""
    if argument.kind is int and isinstance(value, float) and value.is_integer():
        return int(value)
    if not isinstance(value, str):
        return value
    if argument.kind is int and value.isdecimal() and len(value) < 10:
        return int(value)
    if argument.kind is list:
        return [value]
    return value.strip().lower() if argument.choices else value
