"""Whether the nightly run happens, and how the last one really went."""

from __future__ import annotations

from fleetmem.aggregator.dream import status
from fleetmem.aggregator.service import Aggregator
from fleetmem.core import times
from fleetmem.core.durations import spoken
from fleetmem.host.checks.result import Result, fail, ok, warn

NAME = "nightly"


def observe(aggregator: Aggregator, thorough: bool) -> status.Status:
    return status.current(aggregator)


def judge(seen: status.Status, now: float) -> Result:
    if seen.problem:
        return fail(NAME, seen.problem, "Each night's run ends without a fault.", seen.remedy)
    if seen.last_run_at is None:
        return ok(NAME, "The first run is not due yet.")
    age = spoken(now - times.to_seconds(seen.last_run_at))
    detail = f"Cycle #{seen.cycle} ended {age} ago, and replayed {seen.replayed:,} session(s)."
    if seen.set_aside:
        detail += f" {len(seen.set_aside):,} that kept failing are set aside."
        return warn(NAME, detail, "Every session is replayed.", "Run `fleetmem dream retry`.")
    return ok(NAME, detail)
