"""Moves a host's sessions out of a project that was only guessed from a missing folder."""

import json
from typing import Any

from fleetmem.aggregator.archive import headers
from fleetmem.aggregator.archive.model import Session
from fleetmem.aggregator.hosts.registry import Host
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.sessions import delete
from fleetmem.aggregator.store import Store
from fleetmem.aggregator.vault import subjects

_COPIES_PER_PAGE = 1000
_IN_PROJECT = "FROM copies WHERE json_extract(header, '$.project') = ?"


def filed(store: Store, host: Host, after: int) -> dict[str, Any]:
    """The folder, project and branch of the host's own copies, after a position."""
    rows = store.rows(
        """SELECT id, json_extract(header, '$.cwd'), json_extract(header, '$.project'),
               json_extract(header, '$.branch')
           FROM copies WHERE id > ? AND +host = ? ORDER BY id LIMIT ?""",
        *(after, host.id, _COPIES_PER_PAGE),
    )
    return {
        "sessions": list(dict.fromkeys(row[1:] for row in rows if row[1] and row[2])),
        "position": rows[-1][0] if rows else after,
        "more": len(rows) == _COPIES_PER_PAGE,
    }


def move(aggregator: Aggregator, host: Host, old: str, new: str, shared_too: bool) -> int:
    """Returns how many moved. `shared_too` takes in those of which other hosts have copies."""
    store, moved = aggregator.store, 0
    with store.transaction():
        for copy, identity, header in _copies(store, host, old):
            headers.save_header(store, copy, json.loads(header) | {"project": new})
            session = aggregator.archive.get(identity)
            if session and session.project == old and (shared_too or len(session.hosts) == 1):
                _file_under(aggregator, session, new)
                moved += 1
    return moved


def refuse_arriving(aggregator: Aggregator, host: Host, old: str) -> None:
    """Their true project was forgotten. What the vault already shows is the user's to forget."""
    with aggregator.store.transaction():
        for _, identity, _ in _copies(aggregator.store, host, old):
            if not aggregator.notes.path_of(subjects.session(identity)):
                delete.forget_session(aggregator, identity)


def is_in_use(store: Store, project: str) -> bool:
    """Whether any host still files something there."""
    return bool(
        store.value("SELECT 1 FROM sessions WHERE project = ?", project)
        or store.value("SELECT 1 FROM native_notes WHERE project = ?", project)
        or store.value(f"SELECT 1 {_IN_PROJECT}", project)
    )


def _copies(store: Store, host: Host, project: str) -> list[Any]:
    return store.rows(f"SELECT id, identity, header {_IN_PROJECT} AND host = ?", project, host.id)


def _file_under(aggregator: Aggregator, session: Session, project: str) -> None:
    query = "UPDATE sessions SET project = ? WHERE identity = ?"
    aggregator.store.execute(query, project, session.identity)
    showing = aggregator.archive.subjects_showing(session)
    aggregator.publish_queue.add(*showing, subjects.project(project))
