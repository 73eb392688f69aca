"""The night's backup, of which the last few are kept."""

from __future__ import annotations

import time
from pathlib import Path

from fleetmem.aggregator.backup import bundle
from fleetmem.aggregator.service import Aggregator


def file_name(prefix: str) -> str:
    return time.strftime(f"{prefix}-%Y-%m-%d-%H%M%S.tar.gz", time.gmtime())


def run(aggregator: Aggregator) -> Path:
    chosen = aggregator.settings.backup
    path = chosen.place / file_name("nightly")
    bundle.save(path)
    # Never the new one, even if the clock went back.
    older = sorted(set(chosen.place.glob("nightly-*.tar.gz")) - {path}, reverse=True)
    for surplus in older[chosen.keep - 1 :]:
        surplus.unlink()
    return path
