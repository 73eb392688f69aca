"""The slow half of a run: every dial and every look starts at once, under one deadline."""

from __future__ import annotations

import time
from concurrent.futures import Future
from typing import Any

from fleetmem.aggregator.hosts import dial
from fleetmem.aggregator.hosts.registry import Host
from fleetmem.aggregator.logs import log
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.verify import gathering, inventory_probes, own_probes, parallel, watch
from fleetmem.aggregator.verify.settings import ExtraProbe
from fleetmem.core.errors import FleetmemError
from fleetmem.core.faults import explain_fault
from fleetmem.host.checks.result import Result, fail, skipped

_WINDING_UP_SECONDS = 1  # a dial that is cut at the deadline still has to say so


class Observations:
    def __init__(
        self, aggregator: Aggregator, hosts: list[Host], of_aggregator: bool, thorough: bool
    ) -> None:
        settings = aggregator.settings.verify
        self.began = time.monotonic()
        self._seconds, self._own_extras = settings.deadline, settings.probes * of_aggregator
        self._own = _start_own(aggregator, thorough) if of_aggregator else {}
        self._dials = {
            host.id: parallel.start(gathering.ask, aggregator.key, host, self._seconds)
            for host in hosts
            if host.policy.address
        }
        wanted = {probe for host in hosts for probe in inventory_probes.for_aggregator(host)}
        self._extras = {
            probe: parallel.start(inventory_probes.observe, probe, self._seconds)
            for probe in wanted | set(self._own_extras)
        }
        futures = [*self._own.values(), *self._dials.values(), *self._extras.values()]
        parallel.wait_for(futures, self._seconds + _WINDING_UP_SECONDS, aggregator.stopping)

    def look_under_lock(self, aggregator: Aggregator) -> None:
        for probe in own_probes.UNDER_LOCK:
            self._own[probe] = parallel.finish(probe.observe, aggregator, False)

    def own_results(self, now: float) -> list[Result]:
        probes = own_probes.PROBES if self._own else ()
        results = [self._judged(probe, self._own.get(probe), now) for probe in probes]
        return results + [
            inventory_probes.judge(probe, self._extra(probe), now, None)
            for probe in self._own_extras
        ]

    def answer_of(self, host: Host) -> gathering.Answer | FleetmemError | None:
        future = self._dials.get(host.id)
        if future is None:
            return None
        if not future.done():  # only looking up its name has no time limit
            return dial.Unreachable(
                f"The address {host.policy.address} was not found within {self._seconds:g} s.",
                "Check the aggregator's DNS.",
            )
        error = future.exception()
        return explained(error) if error else future.result()

    def extras_of(self, host: Host) -> dict[ExtraProbe, dict[str, Any]]:
        return {probe: self._extra(probe) for probe in inventory_probes.for_aggregator(host)}

    def _extra(self, probe: ExtraProbe) -> dict[str, Any]:
        future = self._extras[probe]
        if not future.done():
            return {"fault": f"did not answer within {self._seconds:g} s"}
        error = future.exception()
        return {"fault": explained(error).cause} if error else future.result()

    def _judged(self, probe: own_probes.OwnProbe, future: Future[Any] | None, now: float) -> Result:
        if future is None:
            return skipped(probe.NAME, "It needs the store.")
        expected = "The probe can run."
        if not future.done() and probe in own_probes.SLOW:
            return skipped(probe.NAME, "It is still looking; a later run has the result.")
        if not future.done():
            remedy = "Look for a disk or a network share that hangs."
            return fail(probe.NAME, f"No answer within {self._seconds:g} s.", expected, remedy)
        if error := future.exception():
            fault = explained(error)
            return fail(probe.NAME, fault.cause, expected, fault.remedy)
        return probe.judge(future.result(), now)


def explained(error: BaseException) -> FleetmemError:
    fault = explain_fault(error) if isinstance(error, Exception) else None
    if fault is None:
        log.error("A probe met a bug", exc_info=error)
        cause = f"The probe met a bug ({type(error).__name__})."
        return FleetmemError(cause, "The aggregator's log has the traceback.")
    return fault


def _start_own(aggregator: Aggregator, thorough: bool) -> dict[own_probes.OwnProbe, Future[Any]]:
    """A look that is still going is waited for again, so that threads do not pile up behind it."""
    looking, futures = watch.of(aggregator).looking, {}
    for probe in (p for p in own_probes.PROBES if p not in own_probes.UNDER_LOCK):
        future = looking.get(probe.NAME)
        if future is None or future.done():
            future = looking[probe.NAME] = parallel.start(probe.observe, aggregator, thorough)
        futures[probe] = future
    return futures
