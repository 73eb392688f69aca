"""What a scheduler is: a module that has the system run `fleetmem triggers run`."""

from __future__ import annotations

from typing import NamedTuple, Protocol


class Fault(NamedTuple):
    problem: str
    remedy: str = ""  # empty when installing the triggers again repairs it


class Scheduler(Protocol):
    def inspect(self) -> dict[str, Fault | None]:
        """Each part that has to work, with what is wrong with it."""

    def is_current(self, interval: int) -> bool:
        """Whether what is installed is what `install` would write."""

    def install(self, interval: int) -> None:
        """Sync at least every `interval` seconds, or as near to that as the scheduler allows."""

    def remove(self) -> None:
        """Harmless when nothing is installed."""
