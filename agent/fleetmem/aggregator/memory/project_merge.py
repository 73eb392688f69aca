"""Has a project's memory follow its sessions into their repository's project.

Each note is first added to its counterpart, and only then replaced by a forwarding note. So after
a crash every step can be done again.
"""

import os
import re
from functools import partial
from itertools import count

from fleetmem.aggregator.hosts.registry import Host
from fleetmem.aggregator.memory import (
    focuses,
    forwarding,
    item_records,
    moved_projects,
    note_join,
    old_versions,
)
from fleetmem.aggregator.memory.forwarding import Merge
from fleetmem.aggregator.memory.permissions import VaultNotes
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.store import Store
from fleetmem.aggregator.vault import note_ids, subjects
from fleetmem.aggregator.vault.generated import PROPERTIES, Note
from fleetmem.aggregator.vault.project_folders import INDEX, own_names, project_at
from fleetmem.core import vault_paths
from fleetmem.core.memory import note_paths
from fleetmem.core.notes import escape, generated, properties
from fleetmem.core.project import display_name

_MEMORY = re.compile(r"(?i)(?:agents/[^/]+/memory|memory|tasks|journal)\.md")
_REPORT = re.compile(r"(?i)reports/.+\.md")


def begin(aggregator: Aggregator, host: Host, old: str, new: str, is_proven: bool) -> bool:
    """Call it in the transaction that empties the project. False if the host lacks the right.

    `is_proven` says that the id is a folder's, and so no repository's or tag.
    """
    moved_projects.follow(aggregator, old)
    folder = aggregator.projects.folder_of(old)
    names = _notes_to_move(aggregator, folder) if folder else []
    has_right = is_proven and host.policy.write_memory and host.policy.vault != "none"
    if (names and not has_right) or (folder and _would_show_more(aggregator, folder, new, names)):
        return False
    if folder or has_right:
        merge = Merge(old=old, new=new, folder=folder, redirects=has_right, is_due=bool(folder))
        forwarding.record(aggregator.store, merge)
    return True


def due(store: Store) -> list[Merge]:
    """Finish these before the vault is looked at, or what has moved would count as deleted."""
    return [merge for merge in forwarding.merges(store) if merge["is_due"]]


def finish(aggregator: Aggregator, merge: Merge) -> None:
    """Hold the store's lock."""
    store, folder = aggregator.store, str(merge["folder"])
    old, new = merge["old"], forwarding.successor(store, merge["new"])
    aggregator.vault.require()
    # First, so that a task which arrives ticked is not given a second fact.
    store.execute("UPDATE OR IGNORE seen_tasks SET project = ? WHERE project = ?", new, old)
    stays = _can_inherit(aggregator, new, folder)
    if stays:
        _relabel_notes(aggregator, folder, old, new)
    else:
        _move_notes(aggregator, folder, old, new)
    with store.transaction():
        if stays:
            store.execute("UPDATE projects SET id = ? WHERE id = ?", new, old)
            store.execute(
                "UPDATE OR IGNORE memory_notes SET project = ? WHERE project = ?", new, old
            )
            query = "UPDATE notes SET subject = ? WHERE subject = ?"
            store.execute(query, subjects.project(new), subjects.project(old))
        _drop_records(aggregator, old, new)
        aggregator.publish_queue.add(subjects.project(new), subjects.HISTORY)
        forwarding.record(store, merge | {"is_due": False})
        # The old paths may be shared no longer, so no host would hear that they changed.
        aggregator.catalog.start_generation()
        item_records.announce(store)


def _can_inherit(aggregator: Aggregator, project: str, folder: str) -> bool:
    """Whether it has no folder yet, and would have been given this very name."""
    is_its_name = folder == own_names(aggregator.vault.layout.projects, project)[0]
    return is_its_name and aggregator.projects.folder_of(project) is None


def _relabel_notes(aggregator: Aggregator, folder: str, old: str, new: str) -> None:
    for name in _notes_to_move(aggregator, folder):
        item_records.edit_whole_note(
            aggregator, f"{folder}/{name}", lambda t: t and _owned_by(new, t)
        )
    if index := aggregator.notes.path_of(subjects.project(old)):
        labels = {"project_id": new, "fleetmem_id": note_ids.of(subjects.project(new), 1)}
        aggregator.vault.update(index, lambda text: text and properties.update(text, labels))
        aggregator.vault.flush()


def _move_notes(aggregator: Aggregator, folder: str, old: str, new: str) -> None:
    into = VaultNotes(aggregator).project_folder(new)
    for name in _notes_to_move(aggregator, folder):
        _move_note(aggregator, f"{folder}/{name}", into, name, new)
    _move_index(aggregator, old, f"{folder}/{INDEX}", new)
    # Among the new project's earlier texts, where forgetting it finds them.
    places = [(folder, f"{into}/{os.path.basename(folder)}")]
    old_versions.rewrite_files(aggregator.store, partial(moved_projects.moved_copy, places))


def _drop_records(aggregator: Aggregator, old: str, new: str) -> None:
    """What had left its notes can be recovered into the new project's."""
    store, history = aggregator.store, aggregator.history
    for note in (note for note in history.notes() if note.project == old):
        if aggregator.departures.all("note = ?", note.id):
            heir = history.note_named(new, note.name)
            store.execute("UPDATE OR IGNORE departed SET note = ? WHERE note = ?", heir.id, note.id)
        history.drop(note)
    store.execute("DELETE FROM seen_tasks WHERE project = ?", old)
    store.execute("DELETE FROM notes WHERE subject = ?", subjects.project(old))
    focuses.move(store, old, new)
    aggregator.projects.drop(old)


def _notes_to_move(aggregator: Aggregator, folder: str) -> list[str]:
    """From the folder. Whatever else a person keeps there stays."""
    owner = project_at(aggregator.store, f"{folder}/{INDEX}")
    paths = {path for path, _ in aggregator.vault.walk(folder) if vault_paths.is_safe(path)}
    names = (
        path.removeprefix(f"{folder}/")
        for path in paths - aggregator.catalog.left_out().keys()
        if project_at(aggregator.store, path) == owner and not vault_paths.is_conflict_copy(path)
    )
    return sorted(name for name in names if _MEMORY.fullmatch(name) or _REPORT.fullmatch(name))


def _would_show_more(aggregator: Aggregator, folder: str, new: str, names: list[str]) -> bool:
    """To any host, as when the new folder lies in one that is opted in for it."""
    if _can_inherit(aggregator, new, folder):
        return False
    into, allows = VaultNotes(aggregator).project_folder(new), aggregator.sharing.allows
    return any(
        allows(host.policy, f"{into}/{name}") and not allows(host.policy, f"{folder}/{name}")
        for host in aggregator.hosts.enrolled()
        for name in (INDEX, *names)
    )


def _move_note(aggregator: Aggregator, path: str, into: str, name: str, project: str) -> None:
    def forward(text: str | None) -> str | None:
        if text is None or forwarding.target_of(text):
            return text
        text = _owned_by(project, aggregator.screen().clean(path, text))
        target = _target(aggregator, into, name, text)
        item_records.edit_whole_note(aggregator, target, partial(_added_to, text))
        _repath_records(aggregator, path, target)
        return forwarding.note_for(text, target)

    aggregator.vault.update(path, forward)
    aggregator.vault.flush()
    item_records.record(aggregator, path, aggregator.vault.read(path), cause=None)


def _move_index(aggregator: Aggregator, old: str, folder_index: str, new: str) -> None:
    """Only what a person added to it has to move."""
    row = aggregator.store.row("SELECT * FROM notes WHERE subject = ?", subjects.project(old))
    path = row["path"] if row else folder_index
    subject = subjects.project(new)
    wanted = f"{aggregator.projects.assign(new)}/{INDEX}"
    if not aggregator.vault.exists(aggregator.notes.reserve(subject, wanted)):
        aggregator.notes.write(subject, [Note({"project_id": new, "fleetmem_type": "project"}, "")])
    target = aggregator.notes.reserve(subject, wanted)

    def forward(text: str | None) -> str | None:
        if forwarding.target_of(text) or not (
            text or aggregator.vault.exists(os.path.dirname(path))
        ):
            return text
        remarks = generated.leftovers(text or "", row["marks"] if row else None, PROPERTIES)
        aggregator.vault.update(target, lambda present: _with_remarks(present or "", remarks))
        aggregator.vault.flush()
        return forwarding.note_for(remarks, target)

    aggregator.vault.update(path, forward)
    aggregator.vault.flush()


def _owned_by(project: str, text: str) -> str:
    """With its name in the title, where that is still the one that we gave the note."""
    former = properties.read(text).get("project_id")
    if not former:
        return text
    was, name = (escape.inline(display_name(str(each))) for each in (former, project))
    title = rf"(?m)^# {re.escape(was)}(?= (?:\S+ )?(?:memory|tasks|journal)\r?$)"
    text = re.sub(title, lambda _: f"# {name}", text, count=1)
    return properties.update(text, {"project_id": project})


def _added_to(text: str, present: str | None) -> str:
    return note_join.joined(present, text) if present and present != text else text


def _with_remarks(text: str, remarks: str) -> str:
    said = properties.split(remarks)[1]
    if said and f"\n{said}" not in text:
        text += properties.line_ending(text) + said
    return note_join.with_properties(text, remarks)


def _target(aggregator: Aggregator, folder: str, name: str, text: str) -> str:
    """Two reports of one name stay two."""
    path = note_paths.as_kept(aggregator.vault, f"{folder}/{name}")
    for number in count(2):
        if _MEMORY.fullmatch(name) or aggregator.vault.read_bytes(path) in (None, text.encode()):
            break
        path = note_paths.as_kept(aggregator.vault, f"{folder}/{name[:-3]} ({number}).md")
    return path


def _repath_records(aggregator: Aggregator, path: str, target: str) -> None:
    """By these, `forget` and `dream undo` find what was written."""
    for table, column, key in (("changes", "receipt", "$.path"), ("dream_writes", "place", "$[0]")):
        aggregator.store.execute(
            f"""UPDATE {table} SET {column} = json_set({column}, ?1, ?2)
                WHERE json_extract({column}, ?1) = ?3""",
            *(key, target, path),
        )
