"""What we wrote where: how a user's edit is told from an older release, and how to undo it.

It holds our own text only, never a copy of a settings file, which may contain keys.
"""

from __future__ import annotations

import json
import os
from typing import Any, NamedTuple

from fleetmem.core.errors import FleetmemError
from fleetmem.core.files import make_private_folder, read_bytes
from fleetmem.host.integrations import disk
from fleetmem.host.integrations.account import Account, account_in
from fleetmem.host.integrations.contract import Entry


class Wired(NamedTuple):
    legacy: bool
    entries: list[Entry]  # as last written


class Owner(NamedTuple):
    agent: str
    workspace: str | None
    account: Account


class InstallRecord:
    def __init__(self, state_dir: str | os.PathLike[str]) -> None:
        self.path = os.path.realpath(os.path.join(state_dir, "integrations.json"))
        self.wired: dict[tuple[str, str | None], dict[Account, Wired]] = {}  # by agent, workspace
        self.memos: dict[str, dict[str, Any]] = {}  # by file
        self.folders: set[str] = set()  # those that we created
        data = read_bytes(self.path)
        try:
            self._stored = None if data is None else data.decode()
            if self._stored is not None:
                self._load(json.loads(self._stored))
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise FleetmemError(
                f"{self.path}, the record of what fleetmem wired, is damaged.",
                "Delete it and run `fleetmem install`.",
            ) from error

    def by_owner(self) -> dict[Owner, Wired]:
        return {
            Owner(*key, account): wired
            for key, accounts in self.wired.items()
            for account, wired in accounts.items()
        }

    def put(self, owner: Owner, wired: Wired | None) -> None:
        key = owner.agent, owner.workspace
        accounts = self.wired.setdefault(key, {})
        if wired:
            accounts[owner.account] = wired
        else:
            accounts.pop(owner.account, None)
        if not accounts:
            del self.wired[key]

    def save(self) -> None:
        in_use = {entry.path for wired in self.by_owner().values() for entry in wired.entries}
        record = {
            "wired": [
                {
                    "agent": agent,
                    "workspace": workspace,
                    "legacy": wired.legacy,
                    "variables": dict(account),
                    "pieces": [entry._asdict() for entry in wired.entries],
                }
                for (agent, workspace, account), wired in self.by_owner().items()
            ],
            "memos": {path: self.memos[path] for path in sorted(in_use & set(self.memos))},
            "folders": sorted(self.folders),
        }
        text = json.dumps(record, indent=1) + "\n" if self.wired else None
        if text != self._stored:
            make_private_folder(os.path.dirname(self.path))
            disk.replace(self.path, self._stored, text, 0o600)
            self._stored = text

    def _load(self, record: dict[str, Any]) -> None:
        for saved in record["wired"]:
            entries = [
                Entry(**{**entry, "keys": tuple(entry["keys"])}) for entry in saved["pieces"]
            ]
            account = account_in(dict(saved["variables"]), saved["agent"])
            owner = Owner(saved["agent"], saved["workspace"], account)
            self.put(owner, Wired(saved["legacy"], entries))
        self.memos = dict(record["memos"])
        self.folders = set(record["folders"])
