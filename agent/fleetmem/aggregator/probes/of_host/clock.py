"""Whether the host's clock agrees with ours. Sessions are dated and ordered by it."""

from fleetmem.aggregator.probes.of_host.contract import Facts
from fleetmem.core.durations import MINUTE, spoken
from fleetmem.core.probe_result import FAIL, WARN, Result, ok
from fleetmem.host.checks.contract import Context

NAME = "clock"
_WARN_SECONDS, _FAIL_SECONDS = 2 * MINUTE, 10 * MINUTE


def judge(facts: Facts, context: Context, now: float) -> Result | None:
    if facts.report is None:
        return None
    skew = context.now - facts.report.at
    if abs(skew) < _WARN_SECONDS:
        return ok(NAME, "It agrees with the aggregator's.")
    return Result(
        NAME,
        FAIL if abs(skew) >= _FAIL_SECONDS else WARN,
        f"It is {spoken(abs(skew))} {'ahead of' if skew > 0 else 'behind'} the aggregator's.",
        f"They differ by less than {spoken(_WARN_SECONDS)}.",
        f"Run `sudo timedatectl set-ntp true` {context.where}, or wherever the clock is wrong."
        + context.then(),
    )
