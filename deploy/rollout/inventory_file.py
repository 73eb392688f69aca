"""Finds what pyinfra passed over, or misread, in the inventory's file without saying so."""

from __future__ import annotations

import ast
import sys
from collections.abc import Collection, Iterator
from pathlib import Path

from pyinfra.api import Inventory

from deploy.rollout import options


def syntax_fault() -> str | None:
    """Of the files on the command line, and of the group_data beside them."""
    for named in _named_files():
        for path in (named, *sorted(named.parent.glob("group_data/*.py"))):
            try:
                ast.parse(path.read_bytes())
            except SyntaxError as error:
                return f"{path}, line {error.lineno}: {error.msg}."
    return None


def mistakes(inventory: Inventory, roles: Collection[str]) -> Iterator[str]:
    # pyinfra keeps no path, but it names a group after the file.
    path = next((path for path in _named_files() if path.stem in inventory.groups), None)
    if path is None:
        return
    for name, value in _assignments(ast.parse(path.read_bytes())):
        place = f"{path.name}: {name}"
        is_spelled_out = isinstance(value, ast.Tuple) and _is_text(value.elts[:1])
        # A file in group_data makes a group's name known, even if its list was passed over.
        is_lost = _names_machines(value) and name != "all" and not inventory.groups.get(name)
        if name in options.ALL:
            yield f"{place} is a setting. Put it in group_data/all.py, or beside a machine's name."
        elif name in (*inventory.group_data, "all") and not (is_spelled_out or is_lost):
            continue
        elif name in roles or isinstance(value, ast.List | ast.Tuple):
            yield f'{place} must be a list such as ["desk", ("laptop", {{"often_asleep": True}})].'
        else:
            hint = options.suggestion(name, [*options.ALL, *roles])
            yield f"{place} is not a group.{hint} Start a variable of your own with _."


def _named_files() -> list[Path]:
    named = (Path(argument) for argument in sys.argv[1:] if argument.endswith(".py"))
    return [path for path in named if path.is_file()]


def _names_machines(value: ast.expr | None) -> bool:
    """Outright, rather than by an expression that may rightly give none."""
    if isinstance(value, ast.List):
        return any(not isinstance(entry, ast.Starred) for entry in value.elts)
    if isinstance(value, ast.Constant):
        return bool(value.value)
    return isinstance(value, ast.Set | ast.Dict)


def _assignments(module: ast.Module) -> Iterator[tuple[str, ast.expr | None]]:
    for statement in module.body:
        if isinstance(statement, ast.Assign | ast.AnnAssign):
            targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
            for target in targets:
                if isinstance(target, ast.Name) and not target.id.startswith("_"):
                    yield target.id, statement.value


def _is_text(nodes: list[ast.expr]) -> bool:
    return any(isinstance(node, ast.Constant) for node in nodes)
