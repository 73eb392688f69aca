"""The kit: the rollout, the example inventory and the container's files, laid out as in a checkout.

pyproject.toml lists what a wheel carries of them.
"""

from __future__ import annotations

from pathlib import Path

import fleetmem
from fleetmem.core.errors import FleetmemError


def folder() -> Path:
    above = Path(fleetmem.__file__).resolve().parents[1]
    for candidate in (above / "fleetmem_kit", above.parent):  # as installed; in a checkout
        if (candidate / "deploy/rollout").is_dir():
            return candidate
    raise FleetmemError(
        "This fleetmem is a host's runtime, which does not hold the rollout.",
        "Use the fleetmem that you installed with pip, on the machine that you roll out from.",
    )
