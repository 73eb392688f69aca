"""How the aggregator is to run, and where its deployment lives."""

from __future__ import annotations

import os
from typing import NamedTuple

from fleetmem.core.home import fleetmem_home

UNIT = "fleetmem-aggregator.service"


class Plan(NamedTuple):
    vault: str
    sync_listen: str
    page_listen: str
    variables: dict[str, str]  # the aggregator's other settings
    base_image: str | None


def server_path(*parts: str) -> str:
    """Source and generated files. The aggregator's state is elsewhere, and outlives them."""
    return os.path.join(fleetmem_home(), "server", *parts)
