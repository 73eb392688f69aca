"""Which hosts to probe between the regular runs. A sync that changes nothing costs no dial."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from fleetmem.aggregator.health.model import Probe
from fleetmem.aggregator.hosts.registry import Host
from fleetmem.aggregator.probes import custom, history, judge
from fleetmem.aggregator.service import Aggregator
from fleetmem.core.probe_result import DOWN, FAIL, WARN, Result


@contextmanager
def claimed_hosts(aggregator: Aggregator) -> Iterator[list[Host]]:
    """Those with news. Until the block ends, no other caller is given them."""
    followed = aggregator.health.followed
    with aggregator.locks.health:  # not held for the store, which a run must be able to find stuck
        claimed = [host for host in aggregator.hosts.enrolled() if host.id not in followed]
        followed.update(host.id for host in claimed)
    try:
        quiet = {host.id for host in claimed if not _has_news(aggregator, host)}
        claimed = [host for host in claimed if host.id not in quiet]
        followed.difference_update(quiet)
        yield claimed
    finally:
        followed.difference_update(host.id for host in claimed)


def _has_news(aggregator: Aggregator, host: Host) -> bool:
    is_wanted = aggregator.health.reported.pop(host.id, None)
    if is_wanted is None and host.id in aggregator.health.judged_from:
        return False
    state = aggregator.store.value("SELECT state FROM host_states WHERE host = ?", host.id)
    if is_wanted or state is None:
        return True
    if is_wanted is None:
        return False
    checks, redactor = aggregator.fact_checks.all(), aggregator.redactor()
    found = judge.host_finding(aggregator, host, None, checks, redactor, time.time())
    from_here = set(map(custom.name_of, custom.for_aggregator(host)))
    shown = [p for p in history.probes(aggregator.store, host.id) if p.name not in from_here]
    return found.state != state or _troubles(found.results) != _troubles(shown)


def _troubles(results: Iterable[Result | Probe]) -> set[tuple[str, str, str]]:
    """Not the details, most of which hold an age."""
    return {(r.name, r.state, r.remedy) for r in results if r.state in (FAIL, WARN, DOWN)}
