"""Settings of backups."""

from __future__ import annotations

from pathlib import Path

from pydantic import Field

from fleetmem.aggregator.validation import Section
from fleetmem.core.home import aggregator_path


class BackupSettings(Section):
    folder: Path | None = None
    keep: int = Field(default=3, ge=1)  # of the nightly ones

    @property
    def place(self) -> Path:
        return self.folder.expanduser() if self.folder else Path(aggregator_path("backups"))
