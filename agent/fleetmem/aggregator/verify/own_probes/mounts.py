"""Whether the folders of the machine that a container uses are still where they were.

A mount follows its folder when that is moved or deleted, so all looks well until the next start.
"""

from __future__ import annotations

from fleetmem.aggregator.service import Aggregator
from fleetmem.core import mounts
from fleetmem.core.home import runs_as
from fleetmem.host.checks.result import Result, fail, ok

NAME = "mounts"
_first_seen: dict[str, str | None] = {}


def observe(aggregator: Aggregator, thorough: bool) -> list[str]:
    """Those that have moved."""
    folders = (aggregator.vault.root, aggregator.settings.backup.place)
    origins = {str(f): mounts.origin_of(str(f)) for f in folders if runs_as() == "container"}
    return [f for f, origin in origins.items() if _first_seen.setdefault(f, origin) != origin]


def judge(seen: list[str], now: float) -> Result:
    if not seen:
        return ok(NAME, "No folder was moved from under the aggregator.")
    return fail(
        NAME,
        f"{seen[0]} was moved or deleted on the machine. The container will not start without it.",
        "It stays where it was.",
        "Put the folder back and restart the container, as with `docker restart fleetmem`; "
        "or name its new place in the inventory, and run the rollout.",
    )
