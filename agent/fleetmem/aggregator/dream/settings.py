"""Settings of the nightly cycle."""

from __future__ import annotations

from fleetmem.aggregator.validation import Section


class DreamSettings(Section):
    pass
