"""Keeps the logbook's rows, and has the notes that show them written again when they change."""

import time
from collections.abc import Iterable, Iterator
from datetime import datetime, tzinfo
from functools import lru_cache
from typing import NamedTuple

from fleetmem.aggregator.hosts.registry import Host, Registry
from fleetmem.aggregator.logbook import effects, rules
from fleetmem.aggregator.store import Store
from fleetmem.aggregator.vault import subjects
from fleetmem.aggregator.vault.publish_queue import PublishQueue
from fleetmem.core import machines, times
from fleetmem.core.notes.logbook_note import AT_WORK_SECONDS
from fleetmem.core.session import Event, shorten

DAYS_TO_LINK = "days_to_link"  # in the store: those that the agent log is to link to
_BASIS = "logbook_basis"
_ALIASES = "ssh_aliases"  # and a host's id
_MOST_ALIASES = 500
_LEAST_WORDS_ASKED = 4  # a shorter prompt, such as "yes", answers to the one before
_ASKED_CHARS = 300
_MOST_DAYS_LINKED = 7  # a first sync must not fill the agent log with years of links


class Row(NamedTuple):
    session: str  # its identity
    number: int
    host: int
    target: str
    machine: str
    at: str
    day: str
    is_change: bool
    failed: bool | None
    asked: str
    command: str


class Sheet:
    """What one session adds to the logbook."""

    def __init__(self, book: "Logbook", identity: str, host: Host, folder: str, at: str) -> None:
        self.identity = identity
        self.rows: list[Row] = []
        self.days: set[str] = set()
        self._book, self._host, self._folder = book, host, folder
        self._at, self._asked, self._subject = at, "", ""

    def reading(self, events: Iterable[Event]) -> Iterator[Event]:
        """Passes the events on, so that a session is read only once."""
        for number, event in enumerate(events):
            self._take(number, event)
            yield event
        self.days = self.days or {self._book.day_of(self._at)}

    def _take(self, number: int, event: Event) -> None:
        """What the person rewound still ran, so it is listed."""
        kind, self._at = event.get("type"), event.get("at") or self._at
        if kind in ("prompt", "task"):
            self._hear(event.get("text") or "")
        if event.get("inherited") or event.get("refused"):
            return
        day = self._book.day_of(self._at)
        self.days.add(day)
        if kind not in ("command", "user_command"):
            return
        command, rows, host = event.get("text") or "", dict[str, Row](), self._host
        for target, is_change in effects.of_command(command, self._folder).items():
            machine = self._book.machine_of(target, host.id) if target else host.origin
            if _is_mistyped(target, event) and not self._book.host_of(machine):
                continue
            if is_change or machine not in rows:  # it may be reached by two names
                what = (is_change, event.get("failed"), self._asked, command)
                rows[machine] = Row(
                    self.identity, number, host.id, target, machine, self._at, day, *what
                )
        self.rows += rows.values()

    def _hear(self, prompt: str) -> None:
        self._asked = shorten(prompt, _ASKED_CHARS)
        if self._subject and len(self._asked.split()) < _LEAST_WORDS_ASKED:
            self._asked = f"{self._subject} → {self._asked}"
        else:
            self._subject = self._asked


class Logbook:
    def __init__(self, store: Store, hosts: Registry, queue: PublishQueue, zone: tzinfo | None):
        self._store, self._hosts, self._queue, self.zone = store, hosts, queue, zone
        self._aliases: dict[int, dict[str, str]] = {}  # by host, as in the store
        self.has_news = False  # an agent is changing a machine now, and hosts should learn of it

    def local(self, at: str) -> datetime:
        return local_time(at, self.zone)

    def day_of(self, at: str) -> str:
        return _day_of_hour(at[:13], self.zone) or _day_of(f"{at[:16]}Z", self.zone)

    def machine_of(self, target: str, seen_from: int | None = None) -> str:
        """`seen_from` is the id of a host, whose ssh may have this name as an alias."""
        name = machines.plain(target)
        aliases = self._aliases_of(seen_from) if seen_from else {}
        host = self._hosts.reached_by(target) or self._hosts.reached_by(name)
        return aliases.get(name) or (host.origin if host else name)

    def take_aliases(self, host: Host, said: object) -> bool:
        """Its ssh's names for enrolled hosts. Returns whether they are news."""
        pairs = list(said.items())[:_MOST_ALIASES] if isinstance(said, dict) else []
        found = ((alias, self._hosts.find(str(name))) for alias, name in pairs)
        aliases = {
            alias: other.origin for alias, other in found if other and machines.is_name(alias)
        }
        is_news = self._aliases_of(host.id) != aliases
        if is_news:
            self._store.set(f"{_ALIASES} {host.id}", aliases)
            del self._aliases[host.id]
        return is_news

    def _aliases_of(self, host_id: int) -> dict[str, str]:
        if host_id not in self._aliases:
            self._aliases[host_id] = self._store.get(f"{_ALIASES} {host_id}") or {}
        return self._aliases[host_id]

    def host_of(self, machine: str) -> Host | None:
        return self._hosts.by_origin(machine)

    def name_of(self, machine: str) -> str:
        host = self.host_of(machine)
        return host.name if host else machine

    def rows(self, clauses: str, *values: object) -> list[Row]:
        """`clauses` is SQL that follows `WHERE`."""
        return list(
            map(Row._make, self._store.rows(f"SELECT * FROM logbook WHERE {clauses}", *values))
        )

    def months_of(self, machine: str) -> list[tuple[str, int, int]]:
        """Newest first, each with its numbers of changes and of looks."""
        rows = self._store.rows(
            """SELECT substr(day, 1, 7), sum(is_change), sum(NOT is_change) FROM logbook
               WHERE machine = ? GROUP BY 1 ORDER BY 1 DESC""",
            machine,
        )
        return list(map(tuple, rows))

    def machines_reached(self, identity: str) -> list[str]:
        """A host's name where the target is one of ours, and otherwise the target as typed."""
        query = "SELECT DISTINCT machine, target FROM logbook WHERE session = ? AND target != ''"
        pairs = self._store.rows(query, identity)
        names = {host.name if (host := self.host_of(key)) else typed for key, typed in pairs}
        return sorted(names - {effects.UNNAMED})

    def file(self, sheet: Sheet) -> None:
        """In place of what the session had before."""
        before = set(self.rows("session = ?", sheet.identity))
        self.remove(sheet.identity)
        self._store.execute_many(f"INSERT INTO logbook VALUES ({'?, ' * 10}?)", sheet.rows)
        days = [(sheet.identity, day) for day in sheet.days]
        self._store.execute_many("INSERT INTO session_days VALUES (?, ?)", days)
        self._queue.add(*self.subjects_showing(sheet.identity))
        changes = [row for row in sheet.rows if row.is_change and row not in before]
        self.link_days(row.day for row in changes)
        lately = times.from_seconds(time.time() - AT_WORK_SECONDS)
        self.has_news |= any(row.at > lately for row in changes)

    def remove(self, identity: str) -> None:
        if showing := self.subjects_showing(identity):
            self._queue.add(*showing)
            for table in ("logbook", "session_days"):
                self._store.execute(f"DELETE FROM {table} WHERE session = ?", identity)

    def link_days(self, days: Iterable[str]) -> None:
        if wanted := set(days):
            wanted.update(self._store.get(DAYS_TO_LINK) or ())
            self._store.set(DAYS_TO_LINK, sorted(wanted)[-_MOST_DAYS_LINKED:])

    def subjects_showing(self, identity: str | None) -> list[str]:
        """A session's entries, or with None those of all."""
        which, values = ("WHERE session = ?", [identity]) if identity else ("", [])
        query = f"SELECT DISTINCT machine, substr(day, 1, 7) FROM logbook {which}"
        pages = self._store.rows(query, *values)
        days = self._store.column(f"SELECT DISTINCT day FROM session_days {which}", *values)
        return [
            *(subjects.machine(machine) for machine, _ in pages),
            *(subjects.logbook(machine, month) for machine, month in pages),
            *map(subjects.day, days),
        ]

    def sessions_misfiled(self) -> list[str]:
        """Those with a target that now stands for another machine, as after a new alias."""
        query = "SELECT DISTINCT session, host, target, machine FROM logbook WHERE target != ''"
        rows = self._store.rows(query)
        return list({who for who, host, name, was in rows if self.machine_of(name, host) != was})

    def take_new_basis(self) -> bool:
        """Whether the rules or the time zone have changed since the rows were made."""
        basis = [rules.VERSION, str(self.zone or (time.tzname, time.timezone))]
        is_new: bool = self._store.get(_BASIS) != basis
        self._store.set(_BASIS, basis)
        return is_new


def _is_mistyped(target: str, event: Event) -> bool:
    """A name that ssh could not look up stands for no machine."""
    return f"could not resolve hostname {target}:" in (event.get("error") or "").lower()


def local_time(at: str, zone: tzinfo | None) -> datetime:
    """A host may send a time such as 31 February."""
    try:
        return datetime.fromisoformat(at).astimezone(zone)
    except (ValueError, OverflowError):
        return datetime.fromtimestamp(0, zone).astimezone(zone)


@lru_cache(maxsize=256)
def _day_of_hour(hour: str, zone: tzinfo | None) -> str | None:
    """None if a day begins within it, as it does in India."""
    first, last = _day_of(f"{hour}:00Z", zone), _day_of(f"{hour}:59Z", zone)
    return first if first == last else None


def _day_of(at: str, zone: tzinfo | None) -> str:
    return local_time(at, zone).date().isoformat()
