"""The aggregator's settings: flags win over FLEETMEM_* variables, which win over the TOML file."""

import os
import tomllib
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsConfigDict, SettingsError

from fleetmem.aggregator.settings.dream import DreamSettings
from fleetmem.aggregator.settings.meaning import MeaningSettings
from fleetmem.aggregator.settings.probes import AlertSettings, VerifySettings
from fleetmem.aggregator.validation import (
    ListenAddress,
    Section,
    VaultFolder,
    checked_by,
    explain_invalid,
)
from fleetmem.core import files
from fleetmem.core.addresses import split_address
from fleetmem.core.errors import FleetmemError
from fleetmem.core.home import aggregator_path
from fleetmem.core.redaction import Redactor


class SshSettings(Section):
    listen: ListenAddress = "127.0.0.1:7722"


class BackupSettings(Section):
    folder: Path | None = None
    keep: int = Field(default=3, ge=1)  # of the nightly ones

    @property
    def place(self) -> Path:
        return self.folder.expanduser() if self.folder else Path(aggregator_path("backups"))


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


class Settings(Section):
    vault: Path | None = None  # None: where it was last time, or else ~/fleetmem-vault
    subfolder: VaultFolder | None = None
    redact_patterns: list[str] = []  # noqa: RUF012 (pydantic copies defaults)
    ssh: SshSettings = SshSettings()
    web: WebSettings = WebSettings()
    verify: VerifySettings = VerifySettings()
    alerts: AlertSettings = AlertSettings()
    dream: DreamSettings = DreamSettings()
    meaning: MeaningSettings = MeaningSettings()
    backup: BackupSettings = BackupSettings()

    @field_validator("vault")
    @classmethod
    def _absolute(cls, vault: Path | None) -> Path | None:
        return vault and Path(os.path.abspath(os.path.expanduser(vault)))


class _Variables(BaseSettings, Settings):
    model_config = SettingsConfigDict(
        env_prefix="FLEETMEM_", env_nested_delimiter="__", env_ignore_empty=True
    )


def load(flags: dict[str, Any] | None = None) -> Settings:
    try:
        settings = Settings.model_validate(laid_over(from_file(), from_variables(), flags or {}))
    except ValidationError as error:
        raise explain_invalid(
            error, "setting", f"Correct it in {file_path()}, its FLEETMEM_ variable or its flag."
        ) from None
    Redactor(settings.redact_patterns)  # a bad pattern is refused now, not at the first push
    return settings


def from_variables() -> dict[str, Any]:
    try:
        return laid_over(EnvSettingsSource(_Variables)())
    except SettingsError as error:
        raise FleetmemError(
            f"A FLEETMEM_ variable cannot be read: {error}.", 'Write a list as JSON: ["a", "b"].'
        ) from None


def file_path() -> str:
    return os.environ.get("FLEETMEM_CONFIG") or aggregator_path("settings.toml")


def from_file() -> dict[str, Any]:
    data = files.read_bytes(file_path())
    if data is None and os.environ.get("FLEETMEM_CONFIG"):
        raise FleetmemError(f"{file_path()} does not exist.", "Correct or unset FLEETMEM_CONFIG.")
    try:
        return laid_over(tomllib.loads((data or b"").decode("utf-8-sig")))
    except ValueError as error:
        raise FleetmemError(
            f"{file_path()} is not valid TOML in UTF-8: {error}.", "Correct the file."
        ) from None


def plain_name(typed: str) -> str:
    """Names may have any case, and - for _."""
    return typed.lower().replace("-", "_")


def laid_over(*layers: dict[str, Any]) -> dict[str, Any]:
    """Later layers win, section by section."""
    merged: dict[str, Any] = {}
    for layer in layers:
        for typed, value in layer.items():
            name = plain_name(typed)
            if isinstance(value, dict):
                below = merged.get(name)
                value = laid_over(below if isinstance(below, dict) else {}, value)
            merged[name] = value
    return merged
