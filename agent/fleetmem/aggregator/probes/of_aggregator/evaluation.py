"""What the scorecard of `eval` says. A regression fails; a probe that never passed only warns."""

from fleetmem.aggregator.evaluation import status
from fleetmem.aggregator.service import Aggregator
from fleetmem.core.probe_result import Result, fail, ok, skipped, warn

NAME = "eval"
_EXPECTED = "Every probe of memory passes."


def observe(aggregator: Aggregator, thorough: bool) -> status.Standing | None:
    if not aggregator.vault.is_available():
        return None
    return status.current(aggregator.store, aggregator.vault)


def judge(observed: status.Standing | None, now: float) -> Result:
    if observed is None:
        return skipped(NAME, "The vault is not there.")
    if problem := observed.problem:
        if observed.regressed:
            return fail(NAME, problem.cause, _EXPECTED, problem.remedy)
        return warn(NAME, problem.cause, _EXPECTED, problem.remedy)
    if observed.no_score:
        return ok(NAME, observed.no_score)
    latest = observed.rows[-1]
    return ok(NAME, f"{latest.passed} of {latest.total} passed at the last save.")
