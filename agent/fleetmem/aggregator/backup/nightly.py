"""The night's backup, of which the last few are kept."""

from __future__ import annotations

from pathlib import Path

from fleetmem.aggregator.backup import bundle
from fleetmem.aggregator.service import Aggregator
from fleetmem.core import times


def was_made_today(aggregator: Aggregator) -> bool:
    return any(aggregator.settings.backup.place.glob(f"nightly-{times.now()[:10]}-*.tar.gz"))


def run(aggregator: Aggregator) -> Path:
    chosen = aggregator.settings.backup
    path = chosen.place / f"nightly-{times.now_for_names()}.tar.gz"
    bundle.save(path)
    # Never the new one, even if the clock went back.
    older = sorted(set(chosen.place.glob("nightly-*.tar.gz")) - {path}, reverse=True)
    for surplus in older[chosen.keep - 1 :]:
        surplus.unlink()
    return path
