"""Which guards stop a command. Pure."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from fleetmem.core import machines
from fleetmem.core.guards import patterns
from fleetmem.core.guards.guard import STRAY, Guard, likely
from fleetmem.core.touched.programs import name_of
from fleetmem.core.touched.runs import Run, runs


def stopping(
    guards: Iterable[Guard],
    command: str,
    host: str,
    project: str | None,
    known: machines.Known,
    home: str = "",
) -> list[Guard]:
    """For a command on `host`, in `project`. Those that refuse come before those that ask."""
    in_force = [guard for guard in guards if guard.project in (None, project)]
    candidates = [guard for guard in likely(in_force, command) if not fault_of(guard)]
    if not candidates:
        return []
    everything = list(runs(command))
    found = [guard for guard in candidates if _stops_any(guard, everything, host, known, home)]
    return sorted(found, key=lambda guard: guard.asks)


def fault_of(guard: Guard) -> str | None:
    """Why it stops nothing, to follow "The guard ...", or None."""
    if guard.machine and not machines.is_nameable(guard.machine):
        return "is not on one machine's name or address"
    if guard.project == "":
        return "is in a session's notes, or in those of no known project"
    if guard.pattern == STRAY:
        return "is not a bullet indented under a lesson"
    return patterns.fault_of(guard.pattern)


def _stops_any(
    guard: Guard, everything: list[Run], host: str, known: machines.Known, home: str
) -> bool:
    wanted, names = patterns.words_of(guard.pattern), machines.names_of(guard.machine, known)

    def is_on_its_machine(run: Run) -> bool:
        logins = [login for login in run.logins if not machines.is_loopback(login)]
        places = [logins[-1] if logins else host, *run.reaches]
        return not guard.machine or any(machines.plain(place) in names for place in places)

    return any(
        patterns.matches(wanted, words, home) and is_on_its_machine(run)
        for run in everything
        for words in _readings(run)
    )


def _readings(run: Run) -> Iterator[list[str]]:
    """A pattern may itself start with a wrapper, as in `sudo rm *` or `ssh nas reboot`."""
    words = [name_of(run.words), *run.words[1:]]
    yield words
    yield from ([wrapper, *words] for wrapper in run.via)
    yield from (["ssh", machines.plain(login), *words] for login in run.logins[-1:])
