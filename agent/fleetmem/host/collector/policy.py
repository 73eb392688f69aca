"""What may leave this host: capture level, exclusions and redaction rules."""

from __future__ import annotations

from fleetmem.core import digests, files
from fleetmem.core.cleaning import rules_version
from fleetmem.core.home import host_path
from fleetmem.core.redaction import Redactor
from fleetmem.core.session import READERS_VERSION
from fleetmem.host.collector.exclusions import Exclusions
from fleetmem.host.settings import Settings


class CapturePolicy:
    def __init__(self, settings: Settings, remember: bool = False) -> None:
        """With `remember`, what is learned of where sessions began is kept for later runs."""
        blocked = blocked_secrets()
        self.redactor = Redactor(settings.redact_patterns, blocked)
        self.keeps_events = settings.capture == "conversation"
        self.rules = rules_version(blocked)
        # When this changes, the outbox is filtered again and every store is read again.
        self.digest = digests.of_value(
            [
                self.rules,
                READERS_VERSION,
                settings.capture,
                settings.exclude_folders,
                settings.exclude_projects,
                settings.exclude_unknown_folders,
                settings.redact_patterns,
            ]
        )
        self.exclusions = Exclusions(settings, self.redactor, remember)
        self.has_tag, self._tag = bool(settings.project), settings.project

    def project_of(self, cwd: str, remote: str | None) -> str:
        return self._tag or self.exclusions.folders.project_of(cwd, remote)

    def former_project(self, cwd: str, remote: str | None) -> str | None:
        return None if self._tag else self.exclusions.folders.former_project(cwd, remote)


def blocked_secrets() -> list[str]:
    """Fingerprints of scrubbed secrets, from every aggregator that this host has had."""
    return list(files.read_record(host_path("blocked.json")).get("fingerprints", []))


def set_blocked_secrets(fingerprints: list[str]) -> None:
    files.write_record(host_path("blocked.json"), {"fingerprints": sorted(fingerprints)})
