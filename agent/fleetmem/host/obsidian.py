"""Links that open the vault in Obsidian on this machine."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import quote, urlencode

from fleetmem.core import files
from fleetmem.core.errors import FleetmemError

_MARKER = ".fleetmem/vault.json"
_OTHER_SETTINGS_FOLDERS = (
    "~/Library/Application Support",
    "~/.var/app/md.obsidian.Obsidian/config",  # Flatpak
    "~/snap/obsidian/current/.config",
)
_OPENER_SECONDS = 2


class Link(NamedTuple):
    url: str
    advice: str = ""  # what to do if Obsidian does not know the vault


class _Listed(NamedTuple):
    id: str
    path: str
    last_used: float


def link(folder: str, name: str, note: str = "") -> Link:
    """`folder` and `name` are the vault's on the aggregator, or empty if they are not known."""
    listed = _listed_copy(folder, name)
    if listed:
        return Link(_url(vault=listed.id, file=note))
    if folder and _is_marked(folder):
        advice = f'If Obsidian does not find it, choose "Open folder as vault" and {folder}.'
        return Link(_url(path=f"{folder}/{note}" if note else folder), advice)
    if not name:
        raise FleetmemError(
            "This machine does not know where the vault is.",
            "Run `fleetmem sync`, or open the vault's folder in Obsidian once.",
        )
    advice = (
        f"Obsidian lists no copy of the vault {name!r} here. Mount or sync the aggregator's"
        f' {folder}, and choose "Open folder as vault" once.'
    )
    return Link(_url(vault=name, file=note), advice)


def open_on_desktop(url: str) -> None:
    """Does nothing where there is no desktop."""
    opener = _opener()
    if opener is None:
        return
    silent = subprocess.DEVNULL
    process = subprocess.Popen(
        [opener, url], stdin=silent, stdout=silent, stderr=silent, start_new_session=True
    )
    with suppress(subprocess.TimeoutExpired):  # xdg-open may stay for as long as Obsidian does
        if process.wait(_OPENER_SECONDS):
            raise FleetmemError(
                f"{opener} could not open the link.", "Install Obsidian and start it once."
            )


def _opener() -> str | None:
    if sys.platform == "darwin":
        return None if os.environ.get("SSH_CONNECTION") else shutil.which("open")
    has_desktop = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    return shutil.which("xdg-open") if has_desktop else None


def _listed_copy(folder: str, name: str) -> _Listed | None:
    """Obsidian Sync leaves the marker behind, so a vault without one may count by its name."""
    candidates = []
    for vault in _listed_vaults():
        marked, named = _is_marked(vault.path), os.path.basename(vault.path) == name
        if marked or (named and os.path.isdir(vault.path)):
            is_same = os.path.realpath(vault.path) == folder
            candidates.append((marked, is_same, named, vault.last_used, vault))
    return max(candidates)[-1] if candidates else None


def _listed_vaults() -> list[_Listed]:
    vaults = []
    for folder in (os.environ.get("XDG_CONFIG_HOME") or "~/.config", *_OTHER_SETTINGS_FOLDERS):
        # The file is Obsidian's, and its form is not promised.
        with suppress(OSError, AttributeError, KeyError, TypeError, ValueError):
            settings = files.read_record(os.path.expanduser(f"{folder}/obsidian/obsidian.json"))
            for key, entry in settings["vaults"].items():
                vaults.append(_Listed(key, entry["path"].rstrip("/"), float(entry.get("ts", 0))))
    return vaults


def _is_marked(folder: str) -> bool:
    return os.path.isfile(os.path.join(folder, _MARKER))


def _url(**fields: str) -> str:
    given = {key: value for key, value in fields.items() if value}
    return "obsidian://open?" + urlencode(given, quote_via=quote, errors="replace")
