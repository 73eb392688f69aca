"""Settings of the dream."""

from __future__ import annotations

import re
from typing import Any, Literal
from zoneinfo import ZoneInfo

from pydantic import Field, ValidationError, field_validator

from fleetmem.aggregator.settings.model_servers import ApiKey, BaseUrl
from fleetmem.aggregator.validation import Section, explain_invalid

HEURISTIC = "heuristic"
OF_ONE_ENGINE = (
    *("model", "base_url", "api_key", "program", "host"),
    *("context_tokens", "reasoning_effort", "input_price", "output_price"),
)


class DreamSettings(Section):
    at: str = "03:30"
    zone: str | None = None  # None: this machine's

    engine: Literal["heuristic", "openai", "anthropic", "claude", "agy"] | None = None
    model: str | None = None
    base_url: BaseUrl = None
    api_key: ApiKey = None
    program: str | None = None
    host: str | None = None  # where `claude` runs; None: the opted-in host, or else here
    context_tokens: int | None = Field(default=None, ge=2048)
    reasoning_effort: str | None = Field(default=None, pattern=r"^[a-z]+$")  # None: no thinking
    timeout_seconds: float = Field(default=600, gt=0, le=3600)  # of one call
    # US dollars for a million tokens
    input_price: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    output_price: float | None = Field(default=None, ge=0, allow_inf_nan=False)

    max_tokens: int = Field(default=500_000, gt=0)
    max_usd: float = Field(default=2, gt=0, allow_inf_nan=False)
    max_minutes: float = Field(default=60, gt=0, allow_inf_nan=False)

    review: bool = False
    curate: tuple[str, ...] = ()  # notes whose typed items may be merged and retired

    @property
    def chosen_engine(self) -> str:
        return self.engine or ("openai" if self.base_url or self.model else HEURISTIC)

    def overridden(self, changes: dict[str, Any]) -> DreamSettings:
        """For one command. A stored key is never sent to another server or engine than its own."""
        kept = self.model_dump()
        engine = str(changes.get("engine", self.chosen_engine)).strip().lower()
        if self.engine not in (None, HEURISTIC, engine):
            kept |= dict.fromkeys(OF_ONE_ENGINE)
        elif self.base_url != changes.get("base_url", self.base_url):
            kept["api_key"] = None
        try:
            return DreamSettings.model_validate(kept | changes)
        except ValidationError as error:
            remedy = "Correct its FLEETMEM_DREAM__ variable or its flag."
            raise explain_invalid(error, "dream setting", remedy) from None

    @field_validator("engine", "reasoning_effort", mode="before")
    @classmethod
    def _in_any_case(cls, name: object) -> object:
        return name.strip().lower() if isinstance(name, str) else name

    @field_validator("at", mode="before")
    @classmethod
    def _time_of_day(cls, typed: object) -> str:
        found = re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d)(?::00)?", str(typed).strip(), re.ASCII)
        if not found:
            raise ValueError("Write it as 03:30, on the 24-hour clock")
        return f"{found[1]:0>2}:{found[2]}"

    @property
    def time_zone(self) -> ZoneInfo | None:
        """The user's. None stands for this machine's."""
        return ZoneInfo(self.zone) if self.zone else None

    @field_validator("zone")
    @classmethod
    def _known_zone(cls, name: str | None) -> str | None:
        try:
            return name and ZoneInfo(name.strip()).key
        except (KeyError, ValueError, OSError):
            raise ValueError("It is not a time zone's name, such as Europe/Helsinki") from None
