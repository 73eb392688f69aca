"""Names, beside a failing probe, the last changes to the machine that it is about."""

import re
from dataclasses import replace
from urllib.parse import urlsplit

from fleetmem.aggregator.health.incidents import CONSEQUENCES
from fleetmem.aggregator.health.model import LastChange, Probe
from fleetmem.aggregator.hosts.registry import Host
from fleetmem.aggregator.logbook.book import Row
from fleetmem.aggregator.probes import custom
from fleetmem.aggregator.publish import logbook_entries
from fleetmem.aggregator.service import Aggregator
from fleetmem.core import times
from fleetmem.core.probe_result import DOWN, FAIL
from fleetmem.core.session import shorten

_BEFORE, _AFTER, _CONSIDERED = 3, 1, 40
_OF_ANY_PROBE = {"port", "unit", "file", "url", "http", "https", "service"}
_COMMAND_CHARS = 160
_LATEST = "machine = ? AND is_change AND at {} ? ORDER BY at DESC, number DESC LIMIT ?"


def added_to(
    aggregator: Aggregator, host: Host | None, probes: tuple[Probe, ...]
) -> tuple[Probe, ...]:
    failing = [probe for probe in probes if probe.state in (FAIL, DOWN)]
    causes = [probe for probe in failing if probe.name not in CONSEQUENCES] or failing[:1]
    return tuple(
        replace(probe, changes=_changes(aggregator, host, probe)) if probe in causes else probe
        for probe in probes
    )


def in_words(aggregator: Aggregator, probe: Probe) -> str:
    """To follow the probe's detail."""
    if not probe.changes:
        return ""
    told = "; ".join(
        f"{c.text}, in the session “{c.title}” ({c.session_id})" for c in probe.changes
    )
    return f" It has failed since {_when(aggregator, probe.since)}. Last changes: {told}."


def _changes(aggregator: Aggregator, host: Host | None, probe: Probe) -> tuple[LastChange, ...]:
    """Newest first. One since then may be the cause too, if a host's clock is ahead."""
    book, machine = aggregator.logbook, _machine(aggregator, host, probe)
    rows = book.rows(_LATEST.format(">"), machine, probe.since, _AFTER)
    before = book.rows(_LATEST.format("<="), machine, probe.since, _CONSIDERED)
    rows += _likeliest(before, probe.name)
    return tuple(
        LastChange(
            f"{entry.agent} on {entry.host} ran `{shorten(entry.command, _COMMAND_CHARS)}`"
            f" at {_when(aggregator, entry.at)}" + " (it failed)" * bool(entry.failed),
            *(entry.title, entry.session_id, entry.path),
        )
        for _, entry in logbook_entries.entries(aggregator, rows)
    )


def _likeliest(rows: list[Row], probe: str) -> list[Row]:
    """The latest, and one that names the probe's subject: agents tidy up after a change."""
    words = set(re.findall(r"\w{3,}", probe.lower())) - _OF_ANY_PROBE
    naming = [row for row in rows if any(word in row.command.lower() for word in words)]
    chosen = list(dict.fromkeys([*naming[:1], *rows]))[:_BEFORE]
    return [row for row in rows if row in chosen]


def _machine(aggregator: Aggregator, host: Host | None, probe: Probe) -> str | None:
    """The aggregator's own probes of a port or URL may be of any machine, such as a router."""
    if host:
        return host.origin
    for extra in aggregator.settings.verify.probes:
        address = urlsplit(extra.url).hostname if extra.url else extra.address
        if address and custom.name_of(extra) == probe.name:
            return aggregator.logbook.machine_of(address.lower())
    return None


def _when(aggregator: Aggregator, at: str) -> str:
    book = aggregator.logbook
    is_today = book.day_of(at) == book.day_of(times.now())
    return f"{book.local(at):%H:%M}" + ("" if is_today else f" on {book.day_of(at)}")
