"""Settings of probes and alerts."""

from __future__ import annotations

from typing import Any

from fleetmem.aggregator.validation import Section

ExtraProbe = dict[str, Any]


class VerifySettings(Section):
    pass


class AlertSettings(Section):
    pass
