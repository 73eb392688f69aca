"""Makes all of a run's observations at once. One that misses the deadline is left."""

import threading
import time
from collections.abc import Callable, Collection
from concurrent.futures import Future, wait
from typing import Any, TypeVar

from fleetmem.aggregator import faults
from fleetmem.aggregator.hosts import dial
from fleetmem.aggregator.hosts.registry import Host
from fleetmem.aggregator.probes import custom, host_facts, of_aggregator
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.settings.probes import ExtraProbe
from fleetmem.core.errors import FleetmemError
from fleetmem.core.probe_result import Result, fail, skipped

_WINDING_UP_SECONDS = 1  # a dial that is cut at the deadline still has to say so

_T = TypeVar("_T")


class Observations:
    def __init__(
        self, aggregator: Aggregator, hosts: list[Host], of_aggregator: bool, thorough: bool
    ) -> None:
        settings = aggregator.settings.verify
        self.began = time.monotonic()
        self._seconds, self._own_extras = settings.deadline, settings.probes * of_aggregator
        self._own = _start_own(aggregator, thorough) if of_aggregator else {}
        checks = aggregator.fact_checks.last_wanted
        self._dials = {
            host.id: _start(
                host_facts.ask, aggregator.key, host, checks.get(host.id, []), self._seconds
            )
            for host in hosts
            if host.policy.address
        }
        wanted = {probe for host in hosts for probe in custom.for_aggregator(host)}
        self._extras = {
            probe: _start(custom.observe, probe, self._seconds)
            for probe in wanted | set(self._own_extras)
        }
        futures = [*self._own.values(), *self._dials.values(), *self._extras.values()]
        _wait_for(futures, self._seconds + _WINDING_UP_SECONDS, aggregator.stopping)

    def look_under_lock(self, aggregator: Aggregator) -> None:
        for probe in of_aggregator.UNDER_LOCK:
            self._own[probe] = _finish(probe.observe, aggregator, False)

    def own_results(self, now: float) -> list[Result]:
        probes = of_aggregator.PROBES if self._own else ()
        results = [self._judged(probe, self._own.get(probe), now) for probe in probes]
        return results + [
            custom.judge(probe, self._extra(probe), now, None) for probe in self._own_extras
        ]

    def answer_of(self, host: Host) -> host_facts.Answer | FleetmemError | None:
        future = self._dials.get(host.id)
        if future is None:
            return None
        if not future.done():  # only looking up its name has no time limit
            return dial.Unreachable(
                f"The address {host.policy.address} was not found within {self._seconds:g} s.",
                "Check the aggregator's DNS.",
            )
        error = future.exception()
        return faults.explained(error, "The probe") if error else future.result()

    def extras_of(self, host: Host) -> dict[ExtraProbe, dict[str, Any]]:
        return {probe: self._extra(probe) for probe in custom.for_aggregator(host)}

    def _extra(self, probe: ExtraProbe) -> dict[str, Any]:
        future = self._extras[probe]
        if not future.done():
            return {"fault": f"did not answer within {self._seconds:g} s"}
        error = future.exception()
        return {"fault": faults.explained(error, "The probe").cause} if error else future.result()

    def _judged(
        self, probe: of_aggregator.OwnProbe, future: Future[Any] | None, now: float
    ) -> Result:
        if future is None:
            return skipped(probe.NAME, "It needs the store.")
        expected = "The probe can run."
        if not future.done() and probe in of_aggregator.SLOW:
            return skipped(probe.NAME, "It is still looking; a later run has the result.")
        if not future.done():
            remedy = "Look for a disk or a network share that hangs."
            return fail(probe.NAME, f"No answer within {self._seconds:g} s.", expected, remedy)
        if error := future.exception():
            fault = faults.explained(error, "The probe")
            return fail(probe.NAME, fault.cause, expected, fault.remedy)
        return probe.judge(future.result(), now)


def _start_own(aggregator: Aggregator, thorough: bool) -> dict[of_aggregator.OwnProbe, Future[Any]]:
    """A look that is still going is waited for again, so that threads do not pile up behind it."""
    observing, futures = aggregator.health.observing, {}
    for probe in (p for p in of_aggregator.PROBES if p not in of_aggregator.UNDER_LOCK):
        future = observing.get(probe.NAME)
        if future is None or future.done():
            future = observing[probe.NAME] = _start(probe.observe, aggregator, thorough)
        futures[probe] = future
    return futures


def _start(task: Callable[..., _T], *arguments: object) -> Future[_T]:
    """Not in a pool, whose threads would keep the process from ending."""
    future: Future[_T] = Future()
    threading.Thread(target=_fulfil, args=(future, task, arguments), daemon=True).start()
    return future


def _finish(task: Callable[..., _T], *arguments: object) -> Future[_T]:
    """In this thread, for a task that needs a lock which it holds."""
    future: Future[_T] = Future()
    _fulfil(future, task, arguments)
    return future


def _wait_for(futures: Collection[Future[Any]], seconds: float, stopping: threading.Event) -> None:
    deadline = time.monotonic() + seconds
    while not stopping.is_set() and (left := deadline - time.monotonic()) > 0:
        if not wait(futures, min(left, 0.2)).not_done:
            return


def _fulfil(future: Future[_T], task: Callable[..., _T], arguments: tuple[object, ...]) -> None:
    try:
        future.set_result(task(*arguments))
    except Exception as error:
        future.set_exception(error)
