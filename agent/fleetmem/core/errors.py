"""Failures that a person can act on."""

from __future__ import annotations


class FleetmemError(Exception):
    """Names its cause and its remedy. The program prints both and exits 1."""

    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(f"{cause} {remedy}".strip())
        self.cause = cause
        self.remedy = remedy
