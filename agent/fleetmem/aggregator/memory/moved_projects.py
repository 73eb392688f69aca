"""Follows a project's folder that a person renamed or moved."""

from functools import partial

from fleetmem.aggregator.memory import old_versions
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.store import Store
from fleetmem.aggregator.vault import subjects
from fleetmem.core.vault_paths import is_inside

_PATH_COLUMNS = {
    "projects": "folder",
    "notes": "path",
    "seen_notes": "path",
    "seen_items": "path",
    "seen_checks": "path",
}
_ASIDE = "/"  # no path starts so, which lets two folders swap names


def follow(aggregator: Aggregator, project: str | None = None) -> None:
    """Call it before a folder is looked at or written. With a project, only if that one left."""
    with aggregator.store.lock:
        if project and not aggregator.projects.has_left(project):
            return
        if moves := aggregator.projects.find_moves():
            with aggregator.store.transaction():
                _record(aggregator, moves)


def _record(aggregator: Aggregator, moves: dict[str, str]) -> None:
    """Its items keep their records, or they would count as deleted by a person."""
    store, folders = aggregator.store, aggregator.projects.folders()
    # The longest first, since one project's folder may be inside another's.
    pairs = sorted(((folders[project], new) for project, new in moves.items()), reverse=True)
    for old, new in pairs:
        _repath(aggregator.store, old, _ASIDE + new)
    for _, new in pairs:
        _repath(aggregator.store, _ASIDE + new, new)
    old_versions.rewrite_files(store, partial(moved_copy, pairs))
    for project in moves:
        aggregator.publish_queue.add(subjects.project(project), subjects.HISTORY)
        natives = store.column("SELECT id FROM native_notes WHERE project = ?", project)
        aggregator.publish_queue.add(*map(subjects.native, natives))
        for session in aggregator.archive.select("WHERE project = ?", project):
            aggregator.publish_queue.add(*aggregator.archive.subjects_showing(session))
    # The old paths may be shared no longer, so no host would hear that they are gone.
    aggregator.catalog.start_generation()


def _repath(store: Store, old: str, new: str) -> None:
    for table, column in _PATH_COLUMNS.items():
        store.execute(
            f"""UPDATE OR REPLACE {table} SET {column} = ? || substr({column}, ?)
                WHERE instr({column} || '/', ?) = 1""",
            *(new, len(old) + 1, f"{old}/"),
        )
    store.execute(
        """UPDATE changes SET receipt =
           json_set(receipt, '$.path', ? || substr(json_extract(receipt, '$.path'), ?))
           WHERE instr(json_extract(receipt, '$.path'), ?) = 1""",
        *(new, len(old) + 1, f"{old}/"),
    )


def moved_copy(pairs: list[tuple[str, str]], path: str, text: str) -> tuple[str, str]:
    moved = (new + path.removeprefix(old) for old, new in pairs if is_inside(path, old))
    return next(moved, path), text
