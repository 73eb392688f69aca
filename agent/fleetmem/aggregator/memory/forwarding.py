"""Where a project went that was merged into another, and the notes that say so in its old folder.

Links in a person's own notes are out of our reach, so each note that moved leaves one behind.
"""

import re
from typing import TypedDict

from fleetmem.aggregator.memory import item_records
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.store import Store, ledger
from fleetmem.aggregator.vault.disk import Vault
from fleetmem.core.memory import private
from fleetmem.core.memory.change import Change
from fleetmem.core.notes import escape, properties
from fleetmem.core.vault_paths import NotText, is_inside

_MERGES = "project_merges"  # in the store
_MOVED_TO = "fleetmem_moved_to"
_BLOCK_ID = re.compile(r"(?m)\s\^([A-Za-z0-9-]+)[ \t\r]*$")
_OUR_LINE = re.compile(r"(?m)^(?:This note moved to|See) \[\[.*\]\]\.(?: \^[\w-]+)?\s*")


class Merge(TypedDict):
    old: str
    new: str
    folder: str | None  # the old one's
    redirects: bool  # changes that name the old one go to the new
    is_due: bool  # some of its notes have yet to move


def merges(store: Store) -> list[Merge]:
    """Oldest first."""
    return store.get(_MERGES) or []


def record(store: Store, merge: Merge) -> None:
    key = merge["old"], merge["folder"]
    others = [each for each in merges(store) if (each["old"], each["folder"]) != key]
    store.set(_MERGES, [*others, merge])


def successor(store: Store, project: str) -> str:
    """A project that has sessions again is its own."""
    new_of = {merge["old"]: merge["new"] for merge in merges(store) if merge["redirects"]}
    while project in new_of and not _has_sessions(store, project):
        project = new_of.pop(project)
    return project


def redirected(aggregator: Aggregator, change: Change) -> Change:
    """For a change that was queued before its project or its note moved."""
    old, path = change.author.project, change.fields.get("path")
    if old:
        project = successor(aggregator.store, old)
        change = change._replace(author=change.author._replace(project=project))
    for merge in merges(aggregator.store) if path else ():
        path = _new_path(aggregator, merge, str(path))
        change = change._replace(fields=change.fields | {"path": path})
    return change


def note_for(text: str, target: str) -> str:
    """What takes the place of a note. Links to its blocks still lead somewhere.

    A person's properties stay as well, since the other note may have its own of those names.
    """
    front_matter = properties.split(text)[0]
    name = target.removesuffix(".md")
    lines = [f"This note moved to {escape.link(target, '')}."]
    block_ids = dict.fromkeys(_BLOCK_ID.findall(private.mask(text)))
    lines += (f"See {escape.link(f'{name}#^{each}', '')}. ^{each}" for each in block_ids)
    body = "\n\n".join(lines) + "\n"
    return properties.update(
        front_matter + body, {"project_id": None, _MOVED_TO: escape.link(target, "")}
    )


def target_of(text: str | None) -> str | None:
    """None unless this is such a note."""
    link = re.match(r"\[\[([^|\]]+)", str(properties.read(text or "").get(_MOVED_TO)))
    return f"{link[1]}.md" if link else None


def forget(aggregator: Aggregator, project: str) -> None:
    """The projects that were merged into a forgotten one go with it."""
    store, known = aggregator.store, merges(aggregator.store)
    going = [merge for merge in known if successor(store, merge["new"]) == project]
    going += (merge for merge in known if merge["new"] == project and merge not in going)
    for merge in going:
        if merge["folder"]:
            _remove_notes(aggregator, merge["folder"])
        if merge["redirects"] and not _has_sessions(store, merge["old"]):
            aggregator.ledger.add(ledger.PROJECT, ledger.digest_of(merge["old"]))
    store.set(_MERGES, [merge for merge in known if merge not in going] or None)


def _new_path(aggregator: Aggregator, merge: Merge, path: str) -> str:
    folder = merge["folder"]
    if not (folder and is_inside(path, folder)):
        return path
    if aggregator.vault.exists(path):
        return target_of(_text_at(aggregator.vault, path)) or path
    new = aggregator.projects.folder_of(merge["new"])
    is_anothers = folder in aggregator.projects.folders().values()
    return new + path.removeprefix(folder) if new and not is_anothers else path


def _remove_notes(aggregator: Aggregator, folder: str) -> None:
    vault = aggregator.vault
    for path, _ in list(vault.walk(folder)):
        if target_of(_text_at(vault, path)):
            item_records.edit_whole_note(aggregator, path, _without_our_lines)
            place = path
            while is_inside(place := place.rpartition("/")[0], folder):
                vault.remove_folder_if_empty(place)
    vault.remove_folder_if_empty(folder)


def _without_our_lines(text: str | None) -> str | None:
    rest = _OUR_LINE.sub("", properties.update(text or "", {_MOVED_TO: None}))
    return rest if rest.strip("-\r\n ") else None


def _text_at(vault: Vault, path: str) -> str | None:
    try:
        return vault.read(path) if path.lower().endswith(".md") else None
    except NotText:
        return None


def _has_sessions(store: Store, project: str) -> bool:
    return bool(store.value("SELECT 1 FROM sessions WHERE project = ?", project))
