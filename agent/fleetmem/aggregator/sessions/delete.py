"""Erases sessions from the store for good. Their notes go at the next publishing."""

import json

from fleetmem.aggregator.archive import headers
from fleetmem.aggregator.archive.model import RECAP, Session
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.store.ledger import INHERITANCE, PROJECT, SESSION, Ledger, digest_of
from fleetmem.aggregator.vault import subjects
from fleetmem.core.session import Event, Header, shorten


def forget_session(aggregator: Aggregator, identity: str) -> list[Session]:
    """With its copies, its subagents and what its forks inherited. Returns all that went."""
    erased, waiting = [], [identity]
    with aggregator.store.transaction():
        while waiting:
            identity = waiting.pop()
            aggregator.ledger.add(SESSION, digest_of(identity))
            if session := aggregator.archive.get(identity):
                _erase(aggregator, session)
                erased.append(session)
            for child in aggregator.archive.select("WHERE parent = ?", identity):
                if child.kind == "subagent":
                    waiting.append(child.identity)
                else:
                    _disinherit(aggregator, child.identity)
    return erased


def forget_project(aggregator: Aggregator, project: str) -> list[Session]:
    """Its later sessions are refused too, until `allow_project`."""
    erased = []
    with aggregator.store.transaction():
        aggregator.ledger.add(PROJECT, digest_of(project))
        for session in aggregator.archive.select("WHERE project = ?", project):
            erased += forget_session(aggregator, session.identity)
        aggregator.publish_queue.add(subjects.project(project), subjects.HISTORY)
        aggregator.note_erasure()
    return erased


def allow_project(ledger: Ledger, project: str) -> None:
    ledger.lift(PROJECT, digest_of(project))


def is_forgotten_project(ledger: Ledger, project: str | None) -> bool:
    return bool(project and ledger.holds(PROJECT, digest_of(project)))


def screen(aggregator: Aggregator, identity: str, parent: str | None, header: Header) -> bool:
    """Whether a session is forgotten, by itself or through its parent or project.

    A parent or project may become known late, so whatever was stored before then goes now.
    """
    is_orphan = bool(parent and aggregator.ledger.holds(SESSION, digest_of(parent)))
    is_subagent = header.get("kind") == "subagent"
    if (
        aggregator.ledger.holds(SESSION, digest_of(identity))
        or is_forgotten_project(aggregator.ledger, header.get("project"))
        or (is_orphan and is_subagent)
    ):
        forget_session(aggregator, identity)
        return True
    inherits_forgotten = is_orphan or (parent and lost_inheritance(aggregator.ledger, parent))
    if inherits_forgotten and not is_subagent and not lost_inheritance(aggregator.ledger, identity):
        _disinherit(aggregator, identity)
    return False


def enforce_ledger(aggregator: Aggregator) -> None:
    """Erase whatever the ledger names and the store still holds, as after a restore."""
    with aggregator.store.transaction():
        for session in aggregator.archive.select(""):
            header = Header(kind=session.kind, project=session.project)
            is_gone = screen(aggregator, session.identity, session.parent, header)
            if not is_gone and lost_inheritance(aggregator.ledger, session.identity):
                _disinherit(aggregator, session.identity)


def lost_inheritance(ledger: Ledger, identity: str) -> bool:
    return ledger.holds(INHERITANCE, digest_of(identity))


def without_inherited_words(header: Header, preview: str | None, own: list[Event]) -> Header:
    """Agents name a fork after its parent, so only its own first prompt may describe it."""
    prompts = (event.get("text") for event in own if event.get("type") == "prompt")
    first_prompt = shorten(next(filter(None, prompts), ""))
    return {**header, "title": None, "preview": preview or first_prompt or None}


def _erase(aggregator: Aggregator, session: Session) -> None:
    aggregator.publish_queue.add(*aggregator.archive.subjects_linking_to(session))
    copies = "SELECT id FROM copies WHERE identity = ?"
    aggregator.logbook.remove(session.identity)
    aggregator.store.execute(f"DELETE FROM events WHERE copy IN ({copies})", session.identity)
    for table in ("copies", "sessions"):
        aggregator.store.execute(f"DELETE FROM {table} WHERE identity = ?", session.identity)
    aggregator.note_erasure()


def _disinherit(aggregator: Aggregator, identity: str) -> None:
    """Strip a fork, and its own forks, of what they copied."""
    waiting, seen = [identity], set()
    while waiting:
        identity = waiting.pop()
        seen.add(identity)
        aggregator.ledger.add(INHERITANCE, digest_of(identity))
        if fork := aggregator.archive.get(identity):
            _strip(aggregator, fork)
        children = aggregator.archive.select("WHERE parent = ? AND kind != 'subagent'", identity)
        waiting += [child.identity for child in children if child.identity not in seen]


def _strip(aggregator: Aggregator, fork: Session) -> None:
    store = aggregator.store
    for copy, text in store.rows("SELECT id, header FROM copies WHERE identity = ?", fork.identity):
        store.execute(
            "DELETE FROM events WHERE copy = ? AND json_extract(data, '$.inherited')", copy
        )
        own = list(aggregator.archive.events_of_copy(copy))
        headers.save_header(store, copy, without_inherited_words(json.loads(text), None, own))
    headers.merge_copies(store, fork.identity)
    for column in RECAP:
        aggregator.archive.set_recap(fork.identity, column, None)
    aggregator.archive.refresh_and_rename(fork)
    aggregator.note_erasure()
