"""Which host makes each check of a fact, and what it last found. No result touches a note."""

from collections.abc import Iterable
from typing import NamedTuple

from fleetmem.aggregator.health.model import HostState
from fleetmem.aggregator.hosts.registry import Host
from fleetmem.aggregator.logbook.book import Logbook
from fleetmem.aggregator.store import Store
from fleetmem.core.memory import fact_checks
from fleetmem.core.memory.fact_checks import ASLEEP, FAILING, PASSED, UNKNOWN
from fleetmem.core.memory.item import Item
from fleetmem.core.untrusted_json import UntrustedJson

_WORST_FIRST = (FAILING, UNKNOWN, ASLEEP, PASSED)


class Check(NamedTuple):
    path: str
    item_id: str
    machine: str  # as typed
    wanted: str
    host: Host | None  # None if no host can make it
    state: str = UNKNOWN
    checked_at: str = ""
    since: str = ""


class FactChecks:
    def __init__(self, store: Store, logbook: Logbook) -> None:
        self._store, self._logbook = store, logbook
        # By host, as last looked up: a dial must not wait for the store.
        self.last_wanted: dict[int, list[str]] = {}

    def note_items(self, path: str, items: Iterable[Item]) -> bool:
        """Those of one note. Returns whether its checks have changed."""
        now = {(path, i.id, i.machine, check) for i in items for check in i.checks.splitlines()}
        before = self._store.rows("DELETE FROM seen_checks WHERE path = ? RETURNING *", path)
        self._store.execute_many("INSERT INTO seen_checks VALUES (?, ?, ?, ?)", now)
        return now != set(map(tuple, before))

    def all(self) -> list[Check]:
        rows = self._store.rows("SELECT * FROM seen_checks")
        checks = [
            self._with_result(Check(path, item_id, machine, wanted, self._maker(machine, wanted)))
            for path, item_id, machine, wanted in rows
        ]
        wanted: dict[int, list[str]] = {}
        for check in checks:
            if check.host:
                wanted.setdefault(check.host.id, []).append(check.wanted)
        self.last_wanted = {host: sorted(set(listed)) for host, listed in wanted.items()}
        return checks

    def wanted_of(self, host: Host) -> list[str]:
        self.all()
        return self.last_wanted.get(host.id, [])

    def record(self, host: Host, report: UntrustedJson, at: str) -> bool:
        """Returns whether any result is another than before."""
        found, is_news = report.record("facts"), False
        digests = list(map(fact_checks.digest, self.wanted_of(host)))
        query = "DELETE FROM fact_checks WHERE host = ? RETURNING digest, state, checked_at, since"
        with self._store.transaction():
            before = {digest: rest for digest, *rest in self._store.rows(query, host.id)}
            for digest in digests:
                state, checked_at, since = before.get(digest, (UNKNOWN, "", at))
                if found.text(digest) in (PASSED, FAILING, UNKNOWN) and at >= checked_at:
                    is_other = found.text(digest) != state
                    state, checked_at, since = found.text(digest), at, at if is_other else since
                    is_news |= is_other
                row = (host.id, digest, state, checked_at, since)
                self._store.execute("REPLACE INTO fact_checks VALUES (?, ?, ?, ?, ?)", *row)
        return is_news

    def verdicts(self, checks: Iterable[Check]) -> dict[str, str]:
        """By item. One with several checks is as sound as the worst."""
        found: dict[str, str] = {}
        for check in sorted(checks, key=lambda check: _WORST_FIRST.index(check.state)):
            when = self._logbook.day_of(check.since) if check.state == FAILING else check.checked_at
            found.setdefault(check.item_id, fact_checks.verdict(check.state, when))
        return found

    def _maker(self, machine: str, wanted: str) -> Host | None:
        host = self._logbook.host_of(self._logbook.machine_of(machine.lower()))
        return host if host and host.key and fact_checks.is_valid(wanted) else None

    def _with_result(self, check: Check) -> Check:
        row = check.host and self._store.row(
            """SELECT results.state, results.checked_at, results.since,
                   hosts.state = ? AND hosts.checked_at > results.checked_at
               FROM fact_checks AS results LEFT JOIN host_states AS hosts USING (host)
               WHERE host = ? AND digest = ?""",
            *(HostState.ASLEEP, check.host.id, fact_checks.digest(check.wanted)),
        )
        if not row:
            return check
        state, checked_at, since, is_asleep = row
        if is_asleep:
            state = ASLEEP if state == PASSED else UNKNOWN
        return check._replace(state=state, checked_at=checked_at, since=since)
