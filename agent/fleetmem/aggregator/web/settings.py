"""Settings of the status page."""

from __future__ import annotations

from pydantic import SecretStr

from fleetmem.aggregator.validation import ListenAddress, Section


class WebSettings(Section):
    listen: ListenAddress = "127.0.0.1:7780"
    token: SecretStr | None = None
