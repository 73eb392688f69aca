"""A run of the cases, as `eval --json` prints it."""

from __future__ import annotations

from typing import Any

from fleetmem.core.evaluation.run import Result
from fleetmem.core.evaluation.scorecard import Row

NO_CASES = "Recall has no probe yet: `fleetmem eval add QUERY --expect TOKEN` writes one."


def of(results: list[Result], row: Row, after_cycle: int | None = None) -> dict[str, Any]:
    """`after_cycle` is a dream that has changed memory since the last save."""
    regression = f"REGRESSED: {', '.join(row.regressed)}" if row.regressed else ""
    if regression and after_cycle:
        regression += (
            f"\nIf cycle {after_cycle} is to blame, run `fleetmem dream undo {after_cycle}`."
        )
    failing = f" Failing: {', '.join(row.failing)}." if row.failing else ""
    alone = f" That is the check for secrets. {NO_CASES}" if row.total == 1 else ""
    return {
        "ok": not row.failing,
        "summary": f"{row.passed}/{row.total} probes passed.{failing}{alone}",
        "regressed": row.regressed,
        "regression": regression,
        "probes": [{**result._asdict(), "ok": not result.faults} for result in results],
    }
