"""Settings of the status page."""

from __future__ import annotations

from typing import Annotated

from pydantic import SecretStr, field_validator

from fleetmem.aggregator.validation import ListenAddress, Section, checked_by
from fleetmem.core.addresses import split_address
from fleetmem.core.errors import FleetmemError


def _origin(text: str) -> str:
    scheme, _, address = text.strip().rstrip("/").lower().partition("://")
    if scheme not in ("http", "https") or not address or set(address) & set("/?#@"):
        raise FleetmemError(
            "It must be http:// or https:// and a host, with no path.",
            "Write it as http://nas.lan:7780.",
        )
    split_address(address)
    return f"{scheme}://{address}"


def _host_name(text: str) -> str:
    return split_address(text)[0].lower().rstrip(".")


class WebSettings(Section):
    listen: ListenAddress = "127.0.0.1:7780"
    token: SecretStr | None = None
    url: Annotated[str, checked_by(_origin)] | None = None  # where browsers reach the page
    hosts: tuple[Annotated[str, checked_by(_host_name)], ...] = ()  # other names that it answers to
    obsidian_vault: str | None = None  # its name in Obsidian, if that is not the folder's

    @field_validator("token", mode="before")
    @classmethod
    def _as_a_header_carries_it(cls, token: object) -> object:
        return (token.strip() or None) if isinstance(token, str) else token

    @property
    def public_name(self) -> str | None:
        return self.url and _host_name(self.url.partition("://")[2])
