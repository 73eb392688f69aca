"""The names that this account's `~/.ssh/config` gives to machines."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping

from fleetmem.core import machines

_MAX_INCLUDES = 4  # within each other


def with_aliases(known: Mapping[str, list[str]]) -> dict[str, list[str]]:
    """Each `Host` joins the machine that its `HostName` stands for."""
    merged = {name: list(others) for name, others in known.items()}
    owners = {machines.plain(each): name for name in known for each in (name, *known[name])}
    aliases: list[str] = []
    for keyword, values in _settings("config", 0):
        if keyword in ("host", "match"):
            aliases = _aliases(keyword, values)
        elif keyword == "hostname" and "%" not in values[0] and not machines.is_loopback(values[0]):
            target = machines.plain(values[0])
            merged.setdefault(owners.get(target, target), []).extend(aliases)
    return merged


def aliases_of(known: Mapping[str, list[str]]) -> dict[str, str]:
    """The host that each alias stands for. Those of other machines stay on this one."""
    merged = with_aliases(known) if known else {}
    return {alias.lower(): host for host in known for alias in merged[host][len(known[host]) :]}


def host_names() -> list[str]:
    """The first name of each `Host`, but for patterns and Git services."""
    names: list[str] = []
    left_out, current = set(), None
    for keyword, values in _settings("config", 0):
        if keyword in ("host", "match"):
            current = next(iter(_aliases(keyword, values)), None)
            names += [current] if current else []
        elif (keyword, values) == ("user", ["git"]):
            left_out.add(current)
    return [name for name in dict.fromkeys(names) if name not in left_out]


def _aliases(keyword: str, values: list[str]) -> list[str]:
    return [value for value in values if keyword == "host" and set(value).isdisjoint("*?!")]


def _settings(name: str, depth: int) -> Iterator[tuple[str, list[str]]]:
    path = os.path.join(os.path.expanduser("~/.ssh"), os.path.expanduser(name))
    if "*" in path or "?" in path:
        from glob import glob

        paths = sorted(glob(path))
    else:
        paths = [path]
    for line in (line for each in paths for line in _lines(each)):
        words = line.partition("#")[0].replace("=", " ").replace('"', "").split()
        if len(words) > 1 and words[0].lower() != "include":
            yield words[0].lower(), words[1:]
        elif depth < _MAX_INCLUDES:
            for included in words[1:]:
                yield from _settings(included, depth + 1)


def _lines(path: str) -> list[str]:
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            return file.readlines()
    except OSError:
        return []
