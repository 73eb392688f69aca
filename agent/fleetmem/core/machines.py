"""Tells whether two names or addresses stand for one machine."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from fleetmem.core.notes.patterns import pattern

LAN_SUFFIXES = (".local", ".lan", ".home", ".home.arpa", ".internal", ".localdomain")

# By each host's name, or an alias of ssh's: the other names and addresses that it has.
Known = Mapping[str, Collection[str]]


def is_name(text: str) -> bool:
    """Or an address."""
    return bool(pattern(r"(?a)\w[\w.-]{0,252}|[0-9a-f]*:[0-9a-f:.]{2,45}").fullmatch(text))


def plain(name: str) -> str:
    """Equal for "admin@NAS.lan" and "nas"."""
    name = name.rpartition("@")[2].lower().rstrip(".")
    for suffix in LAN_SUFFIXES if "." in name else ():
        if name.endswith(suffix):
            return name.removesuffix(suffix)
    return name


def is_loopback(name: str) -> bool:
    return plain(name) in ("localhost", "::1") or name.startswith("127.")


def is_nameable(name: str) -> bool:
    """Whether it is the same machine to every host. A host's own name may have any letters."""
    is_of_host = pattern(r"[^\W_][\w.@-]{0,62}").fullmatch(name)
    return bool(is_of_host or is_name(name.lower())) and not is_loopback(name)


def names_of(machine: str, known: Known) -> set[str]:
    """All that it goes by, in their plain form."""
    name = plain(machine)
    groups = [{plain(host), *map(plain, others)} for host, others in known.items()]
    found = {name}.union(*(group for group in groups if name in group))
    return {each for each in found if not is_loopback(each)}
