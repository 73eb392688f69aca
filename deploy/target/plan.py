"""How the aggregator is to run."""

from __future__ import annotations

from typing import NamedTuple

UNIT = "fleetmem-aggregator.service"


class Plan(NamedTuple):
    vault: str
    sync_listen: str
    page_listen: str
    variables: dict[str, str]  # the aggregator's other settings
    base_image: str | None
    backup_folder: str | None = None
    new_vault: bool = False
