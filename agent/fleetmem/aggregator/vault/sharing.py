"""Which files are ours, and which of them each host may have."""

from __future__ import annotations

import os

from fleetmem.aggregator.hosts.policy import Policy
from fleetmem.aggregator.store import Store
from fleetmem.aggregator.vault.disk import Vault
from fleetmem.core.memory.places import PROJECT_MEMORY
from fleetmem.core.vault_paths import META, is_inside, is_safe

_TEXT_TYPES = (".md", ".base", ".canvas", ".json", ".txt")
_QUOTES_SESSIONS = ("session-history", "dream-journal", "meta/review/")


class Sharing:
    def __init__(self, store: Store, vault: Vault) -> None:
        self._store, self._vault = store, vault

    def is_own(self, path: str) -> bool:
        if is_inside(path, META):
            return True
        top = next((top for top in self._vault.layout.generated if is_inside(path, top)), None)
        if top is None or self._vault.marker is None:
            return False
        if top not in self._vault.marker.shared_with_user:
            return True
        is_generated = self._store.value("SELECT 1 FROM notes WHERE path = ?", path)
        return bool(is_generated) or self._is_in_project(path)

    def allows(self, policy: Policy, path: str, gone: bool = False) -> bool:
        """Whether a host may read the file. Writing needs `policy.write_memory` as well.

        A catalogued file that is `gone` counts as ours if it was in one of our folders.
        """
        if policy.vault == "none" or not is_shareable(path):
            return False
        if any(is_inside(path, folder) for folder in policy.folders):
            return True
        was_own = gone and any(is_inside(path, top) for top in self._vault.layout.generated)
        return (was_own or self.is_own(path)) and (policy.vault == "own" or self._is_memory(path))

    def _is_memory(self, path: str) -> bool:
        if is_inside(path, META):
            return not any(name in path.lower() for name in _QUOTES_SESSIONS)
        return os.path.basename(path).lower() in PROJECT_MEMORY and self._is_in_project(path)

    def _is_in_project(self, path: str) -> bool:
        query = "SELECT 1 FROM projects WHERE instr(?, folder || '/') = 1"
        return bool(self._store.value(query, path))


def is_shareable(path: str) -> bool:
    return is_safe(path) and path.lower().endswith(_TEXT_TYPES)
