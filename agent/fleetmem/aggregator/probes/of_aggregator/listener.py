"""Whether the aggregator is running. `verify` also works while it is not."""

from fleetmem.aggregator.service import Aggregator
from fleetmem.core import control
from fleetmem.core.probe_result import FAIL, Result, ok, warn

NAME = "listener"


def observe(aggregator: Aggregator, thorough: bool) -> bool:
    return aggregator.health.is_serving


def judge(observed: bool, now: float) -> Result:
    if observed:
        return ok(NAME, "The aggregator accepts syncs.")
    detail = "The aggregator is not running, so sessions wait on their hosts."
    result = warn(NAME, detail, "It runs.", control.how_to_start())
    return result._replace(state=FAIL) if control.is_meant_to_run() else result
