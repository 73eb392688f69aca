"""Commands on the vault as a whole."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.vault import claiming, publisher, rehearsal
from fleetmem.core.errors import FleetmemError
from fleetmem.core.home import runs_as


def rebuild(aggregator: Aggregator, vault: str | None, new_vault: bool) -> dict[str, Any]:
    if runs_as() and vault and Path(vault) != aggregator.vault.root:
        raise FleetmemError(
            f"This aggregator's {runs_as()} was set up for the vault {aggregator.vault.root}.",
            "Change vault in the inventory, and run the rollout.",
        )
    with aggregator.store.lock:
        previous = aggregator.vault.root
        aggregator.vault.root = Path(vault) if vault else previous
        try:
            if new_vault and not aggregator.vault.is_available():
                claiming.claim(aggregator.vault, aggregator.store, aggregator.settings.subfolder)
            aggregator.open_vault()
            aggregator.vault.require()
        except (FleetmemError, OSError):
            aggregator.vault.root = previous
            raise
        publisher.mark_everything(aggregator)
    return {"vault": str(aggregator.vault.root), "written": aggregator.publish_all()}


def rehearse(aggregator: Aggregator, vault: str | None) -> dict[str, Any]:
    root = Path(vault) if vault else aggregator.vault.root
    return rehearsal.rehearse(aggregator.settings.model_copy(update={"vault": root}))


def search(aggregator: Aggregator, query: str, limit: int, **filters: str) -> list[dict[str, Any]]:
    with aggregator.index.current() as index:
        return [hit._asdict() for hit in index.search(query, limit=limit, **filters)]
