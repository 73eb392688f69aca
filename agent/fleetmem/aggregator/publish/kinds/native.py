"""The copy of a note that an agent keeps in its own files."""

import sqlite3
from collections.abc import Iterator

from fleetmem.aggregator.memory.permissions import VaultNotes
from fleetmem.aggregator.publish.kinds.tables import document
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.store import Store
from fleetmem.aggregator.vault import subjects
from fleetmem.aggregator.vault.generated import Note
from fleetmem.aggregator.vault.project_folders import INDEX
from fleetmem.core.memory import native
from fleetmem.core.notes import escape
from fleetmem.core.vault_paths import META


def first_path(aggregator: Aggregator, note_id: str) -> str | None:
    row = _row(aggregator.store, note_id)
    if row is None:
        return None
    folder = VaultNotes(aggregator).project_folder(row["project"]) if row["project"] else META
    keeper = f"{aggregator.hosts.by_id(row['host']).name}, {row['agent']}"
    name = (
        f"{escape.file_name_of_title(row['title'], 60)} ({escape.file_name_of_title(keeper, 110)})"
    )
    return f"{folder}/{native.FOLDER}/{name}.md"


def render(aggregator: Aggregator, note_id: str) -> Iterator[Note]:
    row = _row(aggregator.store, note_id)
    assert row
    host, project = aggregator.hosts.by_id(row["host"]), row["project"]
    project_name = project and aggregator.projects.name_of(project)
    origin = (
        f"{escape.inline(row['agent'])} on {aggregator.notes.link(subjects.host(host), host.name)}"
    )
    if project:
        index = f"{aggregator.projects.folder_of(project)}/{INDEX}"
        origin += f", for {escape.link(index, project_name)}"
    preface = (
        f"{native.PREFACE} Remembered by {origin}\n"
        f"> This is a copy of {escape.code_span(row['source'])}. "
        "Edit or delete it there, and this note follows at that host's next sync."
    )
    properties = {
        "title": row["title"],
        "agent": row["agent"],
        "host": host.name,
        "project_name": project_name,
        "updated_at": row["updated_at"] and row["updated_at"].removesuffix("Z"),
        "project_id": project,
        "fleetmem_type": native.TYPE,
    }
    title = f"# {escape.inline(row['title'])}"
    yield Note(properties, document(title, preface, escape.prose(row["text"])))


def _row(store: Store, note_id: str) -> sqlite3.Row | None:
    return store.row("SELECT * FROM native_notes WHERE id = ?", note_id)
