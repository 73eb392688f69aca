"""Settings of backups."""

from __future__ import annotations

from fleetmem.aggregator.validation import Section


class BackupSettings(Section):
    pass
