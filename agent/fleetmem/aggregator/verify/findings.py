"""Turns a run's observations into findings that are fit to store and to show."""

from __future__ import annotations

import sqlite3
from itertools import count

from fleetmem.aggregator.hosts.registry import Host
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.verify import gathering, judging, watch
from fleetmem.aggregator.verify.model import Finding, HostState
from fleetmem.aggregator.verify.observing import Observations, explained
from fleetmem.core.redaction import Redactor
from fleetmem.host.checks.result import FAIL, Result, fail
from fleetmem.host.checks.seen import one_line

_MAX_TEXT_CHARS = 1000


def of_aggregator(results: list[Result], redactor: Redactor) -> Finding:
    is_failing = any(result.state == FAIL for result in results)
    return Finding(None, HostState.FAILING if is_failing else HostState.OK, _fit(results, redactor))


def of_host(
    aggregator: Aggregator, host: Host, observed: Observations, redactor: Redactor, now: float
) -> Finding:
    grace, has_vault = aggregator.settings.verify.asleep_grace, watch.of(aggregator).has_vault
    try:
        facts = gathering.facts_of(aggregator, host, observed.answer_of(host), has_vault)
        state, results = judging.judge(facts, observed.extras_of(host), grace, now)
    except sqlite3.Error:
        raise
    except Exception as error:  # even a bug costs only this host
        fault = explained(error)
        state = HostState.FAILING
        results = [fail("probes", fault.cause, "The probes can run.", fault.remedy)]
    return Finding(host, state, _fit(results, redactor))


def _fit(results: list[Result], redactor: Redactor) -> list[Result]:
    """One line each, without secrets, and under names that differ."""
    by_name: dict[str, Result] = {}
    for result in results:
        names = (f"{result.name} ({number})" if number > 1 else result.name for number in count(1))
        name = next(name for name in names if name not in by_name)
        by_name[name] = result._replace(
            name=name,
            detail=one_line(redactor.redact(result.detail), _MAX_TEXT_CHARS),
            remedy=one_line(redactor.redact(result.remedy), _MAX_TEXT_CHARS),
        )
    return list(by_name.values())
