"""Takes a host's batch into the store. When `ingest` returns, the batch is durable."""

import json
from dataclasses import dataclass, field

from fleetmem.aggregator.archive import headers
from fleetmem.aggregator.archive.events import store_events
from fleetmem.aggregator.archive.model import identity_of
from fleetmem.aggregator.hosts.registry import Host
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.sessions import delete, schema
from fleetmem.aggregator.store import Store, ledger
from fleetmem.aggregator.vault import subjects
from fleetmem.core.cleaning import clean_event, clean_header, rules_version
from fleetmem.core.errors import FleetmemError
from fleetmem.core.session import Event, Header, merge_header


@dataclass
class PushResult:
    stored: list[tuple[str, str]] = field(default_factory=list)  # agent and id
    forgotten: list[tuple[str, str]] = field(default_factory=list)
    refused: list[tuple[int, str]] = field(default_factory=list)  # line from 0, and the reason


def ingest(aggregator: Aggregator, host: Host, batch: bytes, rules: str | None) -> PushResult:
    """`rules` names those that the batch was redacted under; None if it is not a collector's."""
    receipt = PushResult()
    with aggregator.store.transaction():
        is_clean = rules == rules_version(aggregator.ledger.digests(ledger.SECRET))
        redactor = (
            None if is_clean and not aggregator.settings.redact_patterns else aggregator.redactor()
        )
        for number, line in enumerate(batch.split(b"\n")):
            if not line.strip():
                continue
            try:
                header, events = schema.parse(line)
            except FleetmemError as error:
                receipt.refused.append((number, error.cause))
                continue
            if redactor:
                header = clean_header(header, redactor)
                events = [kept for event in events if (kept := clean_event(event, redactor))]
            was_stored = _store_record(aggregator, host, header, events)
            outcome = receipt.stored if was_stored else receipt.forgotten
            outcome.append((header["agent"], header["id"]))
    return receipt


def _store_record(aggregator: Aggregator, host: Host, update: Header, events: list[Event]) -> bool:
    """False if the session was forgotten."""
    store, agent, session_id = aggregator.store, update["agent"], update["id"]
    row = store.row(
        "SELECT id, identity, header FROM copies WHERE host = ? AND agent = ? AND session_id = ?",
        *(host.id, agent, session_id),
    )
    former = update.pop("former_project", None)
    known: Header = json.loads(row["header"]) if row else {}
    header = merge_header(known, update)
    identity = (
        row["identity"]
        if row
        else identity_of(agent, session_id, host.origin, header.get("parent_id"))
    )
    parent = headers.parent_of(store, header, host.origin)
    if delete.is_forgotten_project(aggregator.ledger, former) and not aggregator.archive.get(
        identity
    ):
        header["project"] = former
    if delete.screen(aggregator, identity, parent, header):
        return False
    if delete.lost_inheritance(aggregator.ledger, identity):
        events = [event for event in events if not event.get("inherited")]
        header = delete.without_inherited_words(header, known.get("preview"), events)
    is_empty = not (header.get("steps") or header.get("made_by"))
    if not row and is_empty and events and all(event.get("superseded") for event in events):
        return True  # an older reader would have made a session of it, and none did
    copy = row["id"] if row else _new_copy(aggregator.store, host, header, identity)
    if store_events(store, copy, events) or header != known:
        headers.save_header(store, copy, header)
        _update_session(aggregator, host, identity)
    return True


def _new_copy(store: Store, host: Host, header: Header, identity: str) -> int:
    copy: int = store.value(
        """INSERT INTO copies (host, agent, session_id, identity, header)
           VALUES (?, ?, ?, ?, '{}') RETURNING id""",
        *(host.id, header["agent"], header["id"], identity),
    )
    return copy


def _update_session(aggregator: Aggregator, host: Host, identity: str) -> None:
    archive = aggregator.archive
    before = archive.get(identity)
    headers.merge_copies(aggregator.store, identity)
    after = archive.get(identity)
    assert after
    # Children that came first are waiting for a link to it, and then for its current topic.
    is_renamed = before is None or before.topic != after.topic
    stale = archive.subjects_linking_to(after) if is_renamed else archive.subjects_showing(after)
    if before and before.month != after.month:
        stale.append(subjects.month(before.month))
    aggregator.publish_queue.add(*stale, arriving_from=host)
