"""What an agent is told the first time in a session that a command reaches a machine. Pure."""

from __future__ import annotations

from collections.abc import Collection

from fleetmem.core import machines, times
from fleetmem.core.durations import ago
from fleetmem.core.index import NoteIndex, lab
from fleetmem.core.memory import fact_checks
from fleetmem.core.memory.item import Item
from fleetmem.core.notes.logbook_note import AT_WORK_SECONDS
from fleetmem.core.session import shorten
from fleetmem.host.recall.packet import Asker, Entry, Packet, fit, item_entry, room_for

TOKENS = 300
ADVICE = "the tool `recall` finds them"
_CHANGES = 3
_COMMAND_CHARS, _DETAIL_CHARS, _ITEM_CHARS, _TITLE_CHARS = 120, 120, 300, 50
_ROWS_READ = 200


def about(
    index: NoteIndex,
    machine: str,
    names: Collection[str],
    asker: Asker,
    given: Collection[str],
    now: float,
) -> Packet:
    """`names` are all of the machine's. The sections take turns, so that each has its say."""
    with index.snapshot() as db:
        failing = lab.failing(db, names)
        items = lab.items_about(db, names, asker.project, asker.keeper)
    new = sorted((item for item in items if item.id not in given), key=_urgency)
    sections = (
        [_failing(machine, name, detail, since, now) for name, detail, since in failing],
        _at_work(index, machine, names, asker, now),
        [_item(machine, item) for item in new],
        _changes(index, machine, names, asker, now),
    )
    turns = [(turn, entry) for section in sections for turn, entry in enumerate(section)]
    entries = [entry for _, entry in sorted(turns, key=lambda pair: pair[0])]
    return fit(Packet(entries, advice=ADVICE), room_for(TOKENS))


def _urgency(item: Item) -> tuple[bool, bool, bool]:
    return not fact_checks.is_failing(item.verdict), item.kind != "lesson", not item.machine


def _item(machine: str, item: Item) -> Entry:
    """Without its source, for which there is no room. Its id leads there."""
    brief = item._replace(text=shorten(item.text, _ITEM_CHARS), machine="", source_path=None)
    brief = brief._replace(date=None) if item.checks else brief
    return item_entry(f"Known about {machine}", brief, f"about {machine}, which a command reaches")


def _failing(machine: str, name: str, detail: str, since: str, now: float) -> Entry:
    text = f"{name}: {shorten(detail, _DETAIL_CHARS)}"
    return Entry(f"Failing on {machine}", text, "a probe fails there", f"began {_ago(since, now)}")


def _at_work(
    index: NoteIndex, machine: str, names: Collection[str], asker: Asker, now: float
) -> list[Entry]:
    """Other sessions that have just reached the machine, or run on it."""
    lately = times.from_seconds(now - AT_WORK_SECONDS)
    seen = [
        (entry.session_id, entry.agent, entry.host, entry.title, entry.at)
        for entry in index.logbook(names, lately, with_looks=True, limit=_ROWS_READ)
    ]
    seen += (
        (session.session_id or "", session.agent or "", host, session.title, session.updated_at)
        for session in index.sessions(limit=_ROWS_READ // 10)
        for host in session.hosts
        if machines.plain(host) in names and session.updated_at and session.updated_at >= lately
    )
    found: dict[str, Entry] = {}
    for session_id, agent, host, title, at in seen:
        if session_id != asker.session and times.to_seconds(at) < now + AT_WORK_SECONDS:
            text = f'{agent} on {host}: "{shorten(title, _TITLE_CHARS)}"'
            entry = Entry(f"Also at work on {machine}", text, "active there", _ago(at, now))
            found.setdefault(f"{agent} {host}", entry)
    return list(found.values())


def _changes(
    index: NoteIndex, machine: str, names: Collection[str], asker: Asker, now: float
) -> list[Entry]:
    others = (e for e in index.logbook(names, limit=_ROWS_READ) if e.session_id != asker.session)
    return [
        Entry(
            f"Last changes to {machine}",
            f"`{shorten(entry.command, _COMMAND_CHARS)}`",
            "among the last changes there",
            "failed, " * bool(entry.failed)
            + f"{entry.agent} on {entry.host}, {_ago(entry.at, now)}",
        )
        for entry in list(others)[:_CHANGES]
    ]


def _ago(at: str, now: float) -> str:
    return ago(now - times.to_seconds(at))
