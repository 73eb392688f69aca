"""Keeps the native notes that hosts send, and takes out of them what was erased."""

from collections import Counter
from collections.abc import Collection, Mapping
from typing import Annotated, Any

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from fleetmem.aggregator.hosts.registry import Host
from fleetmem.aggregator.memory import item_records, permissions
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.sessions.delete import is_forgotten_project
from fleetmem.aggregator.sessions.schema import Name
from fleetmem.aggregator.store import Store
from fleetmem.aggregator.validation import explain_invalid
from fleetmem.aggregator.vault import subjects
from fleetmem.core import digests, times
from fleetmem.core.memory import items
from fleetmem.core.memory.erased import Erased
from fleetmem.core.memory.erasing import Eraser
from fleetmem.core.notes import escape

_TEXTS = ("source", "title", "text")
_Digest = Annotated[str, Field(pattern=r"^[0-9a-f]{32}$")]
_Label = Annotated[str, Field(max_length=8192)]


class _Note(BaseModel):
    agent: Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]*$", max_length=40)]
    source: _Label
    section: _Label
    project: Name | None
    former_project: Name | None = None
    title: _Label
    updated_at: str | None
    text: str


class _File(BaseModel):
    file: _Digest
    stamp: _Digest
    notes: list[_Note]


_FILES = TypeAdapter(list[_File])


def version(store: Store, host: Host) -> str:
    """A host whose own stamps give the same has nothing to send."""
    return digests.of_value(_stamps(store, host))


def compare(
    aggregator: Aggregator, host: Host, stamps: Mapping[str, object], is_whole: bool
) -> list[str]:
    """Drops the files that the host no longer has, and returns those that it should send."""
    store = aggregator.store
    with store.transaction():
        known = _stamps(store, host)
        for file in known.keys() - stamps.keys() if is_whole else ():
            _replace(aggregator, host, file, {})
            store.execute("DELETE FROM native_files WHERE host = ? AND file = ?", host.id, file)
    return [file for file, stamp in stamps.items() if known.get(file) != stamp]


def take(aggregator: Aggregator, host: Host, files: list[Any]) -> None:
    permissions.require_writer(host)
    try:
        checked = _FILES.validate_python(files)
    except ValidationError as error:
        remedy = "`fleetmem config collect_memories false` leaves agents' own notes out."
        raise explain_invalid(error, "field", remedy) from None
    with aggregator.store.transaction():
        redact, erased = aggregator.redactor().redact, aggregator.screen().erased
        for each in checked:
            rows, alike = {}, Counter[tuple[str, str | None]]()
            for note in each.notes:
                place = note.section, note.project
                alike[place] += 1
                row = note.model_dump(exclude={"section", "former_project"})
                row["updated_at"] = times.normalize(note.updated_at)
                # Also before redaction, which may change the words that an item is known by.
                row["text"] = erased.clean_native(
                    _less_former(aggregator, erased, note), note.project
                )
                row |= {name: redact(row[name]) for name in _TEXTS}
                if kept := _less_erased(aggregator, erased, row):
                    rows[digests.of_value([host.origin, each.file, place, alike[place]])] = kept
            _replace(aggregator, host, each.file, rows)
            query = "REPLACE INTO native_files VALUES (?, ?, ?)"
            aggregator.store.execute(query, host.id, each.file, each.stamp)


def projects_of(store: Store, host: Host) -> list[str]:
    query = "SELECT DISTINCT project FROM native_notes WHERE host = ? AND project IS NOT NULL"
    return store.column(query, host.id)


def move(aggregator: Aggregator, host: Host, old: str, new: str) -> None:
    """Their copies keep their paths, as all generated notes do."""
    for row in _rows(aggregator.store, "host = ? AND project = ?", host.id, old):
        _save(aggregator, row, row | {"project": new})


def enforce_ledger(aggregator: Aggregator, among: Collection[str | None] | None = None) -> int:
    """Takes out forgotten items and projects; `among` narrows it to some projects' notes.

    Returns how many notes went whole.
    """
    gone, erased = 0, aggregator.screen().erased
    with aggregator.store.transaction():
        for row in _rows(aggregator.store, "1"):
            if among is None or row["project"] in among:
                kept = _less_erased(aggregator, erased, row)
                _save(aggregator, row, kept)
                gone += kept is None
    return gone


def scrub(aggregator: Aggregator, erase: Eraser) -> int:
    """Returns how many notes changed."""
    with aggregator.store.transaction():
        rows = _rows(aggregator.store, "1")
        return sum(_save(aggregator, r, r | {n: erase(r[n]) for n in _TEXTS}) for r in rows)


def ask_again(store: Store) -> None:
    """Have hosts send every file at their next sync."""
    store.execute("UPDATE native_files SET stamp = ''")


def _stamps(store: Store, host: Host) -> dict[str, str]:
    query = "SELECT file, stamp FROM native_files WHERE host = ?"
    return dict(map(tuple, store.rows(query, host.id)))


def _rows(store: Store, condition: str, *values: object) -> list[dict[str, Any]]:
    return list(map(dict, store.rows(f"SELECT * FROM native_notes WHERE {condition}", *values)))


def _less_former(aggregator: Aggregator, erased: Erased, note: _Note) -> str:
    """Its text, without what was forgotten while it was filed under its missing folder."""
    if is_forgotten_project(aggregator.ledger, note.former_project):
        return ""
    return erased.clean_native(note.text, note.former_project) if note.former_project else note.text


def _less_erased(
    aggregator: Aggregator, erased: Erased, row: dict[str, Any]
) -> dict[str, Any] | None:
    if is_forgotten_project(aggregator.ledger, row["project"]):
        return None
    text = erased.clean_native(row["text"], row["project"])
    return row | {"text": text} if items.of_native_text(escape.prose(text), None) else None


def _replace(
    aggregator: Aggregator, host: Host, file: str, rows: dict[str, dict[str, Any]]
) -> None:
    known = {r["id"]: r for r in _rows(aggregator.store, "host = ? AND file = ?", host.id, file)}
    rows = _under_known_ids(rows, known)
    for note_id in sorted(known.keys() | rows.keys()):
        old, new = known.get(note_id), rows.get(note_id)
        new = new and new | {"id": note_id, "host": host.id, "file": file}
        if old and new and old["text"] == new["text"]:  # another part of its file changed
            new["updated_at"] = old["updated_at"]
        _save(aggregator, old, new)


def _under_known_ids(
    rows: dict[str, dict[str, Any]], known: dict[str, dict[str, Any]]
) -> dict[str, dict[str, Any]]:
    """An id is made from the project, but a note that changes its project is still the same."""
    spare = {row["title"]: note_id for note_id, row in known.items() if note_id not in rows}
    return {
        note_id if note_id in known else spare.pop(row["title"], note_id): row
        for note_id, row in rows.items()
    }


def _save(aggregator: Aggregator, old: dict[str, Any] | None, new: dict[str, Any] | None) -> bool:
    """Returns whether they differ."""
    store, row = aggregator.store, new or old
    if old == new or not row:
        return False
    store.execute("DELETE FROM native_notes WHERE id = ?", row["id"])
    if new:
        places = ", ".join("?" * len(new))
        query = f"INSERT INTO native_notes ({', '.join(new)}) VALUES ({places})"
        store.execute(query, *new.values())
    is_renamed = bool(old and new and old["title"] != new["title"])
    aggregator.publish_queue.add(subjects.native(row["id"]), rename=is_renamed)
    for project in {each["project"] for each in (old, new) if each and each["project"]}:
        aggregator.publish_queue.add(subjects.project(project), subjects.HISTORY)
    item_records.announce(store)
    return True
