"""Adds events to a stored copy, or completes them by key. Nothing is ever taken away."""

import json

from pydantic_core import from_json, to_json

from fleetmem.aggregator.store import Store
from fleetmem.core.session import Event, merge_event


def store_events(store: Store, copy: int, events: list[Event]) -> bool:
    """Returns whether anything changed."""
    last_position, last_at = store.rows(
        "SELECT last_position, last_at FROM copies WHERE id = ?", copy
    )[0]
    stored = _stored(store, copy, [event["key"] for event in events]) if last_position >= 0 else {}
    current = dict(stored)
    for event in events:
        known = current.get(event["key"])
        if known or "type" in event:  # a result whose call never came says nothing
            current[event["key"]] = merge_event(known, event) if known else event
    new = [event for key, event in current.items() if key not in stored]
    changed = [current[key] for key, event in stored.items() if current[key] != event]
    positions = place(new, last_position, last_at)
    store.execute_many(
        "INSERT INTO events VALUES (?, ?, ?, CAST(? AS TEXT))",
        [
            (copy, event["key"], at, to_json(event))
            for event, at in zip(new, positions, strict=True)
        ],
    )
    if new:
        store.execute(
            "UPDATE copies SET last_position = ?, last_at = ? WHERE id = ?",
            max(0, last_position, *positions),
            max(last_at, *(event.get("at") or "" for event in new)),
            copy,
        )
    replace_events(store, copy, changed)
    return bool(new or changed)


def replace_events(store: Store, copy: int, events: list[Event]) -> None:
    """Each takes the place of the stored event with its key."""
    store.execute_many(
        "UPDATE events SET data = CAST(? AS TEXT) WHERE copy = ? AND key = ?",
        [(to_json(event), copy, event["key"]) for event in events],
    )


def place(new: list[Event], last_position: int, last_at: str) -> list[int]:
    """Where new events go: at their own order, unless that would put them before older ones.

    That happens when an agent shortens its record and then goes on, numbering from the cut.
    """
    positions, shift, end = [], 0, last_position
    for event in new:
        order, at = event.get("order", end + 1 - shift), event.get("at")
        if at and last_at and at > last_at and order + shift <= last_position:
            shift = last_position + 1 - order
        is_older = bool(at and at < last_at)
        positions.append(order if is_older else order + shift)
        end = max(end, positions[-1])
    return positions


def _stored(store: Store, copy: int, keys: list[str]) -> dict[str, Event]:
    rows = store.rows(
        "SELECT key, data FROM events WHERE copy = ? AND key IN (SELECT value FROM json_each(?))",
        *(copy, json.dumps(keys)),
    )
    return {key: from_json(data) for key, data in rows}
