"""The words that tools answer with."""

from __future__ import annotations

import sqlite3
import time
from collections.abc import Sequence
from contextlib import closing, suppress

from fleetmem.core import times
from fleetmem.core.errors import FleetmemError
from fleetmem.core.index import Hit, roles
from fleetmem.core.index.answers import Answer
from fleetmem.core.memory.change import Receipt
from fleetmem.core.session import shorten
from fleetmem.host.mcp.caller import Caller
from fleetmem.host.recall import decide, local, recall_log
from fleetmem.host.recall.packet import Entry, Packet, fit

ROOM_BYTES = 16_000
_TITLE_CHARS = 80
_OUTCOME_CHARS = 120
# An agent must be able to tell what was concluded from what was only tried.
_LABELS = {
    roles.PROMPT: "Asked",
    roles.CONCLUSION: "Concluded",
    roles.DECISION: "Plan or answer",
    roles.NARRATION: "Said on the way",
    roles.ERROR: "Failed",
    roles.STEP: "Step",
    roles.EDIT: "Edited",
    roles.DISCARDED: "Taken back or refused",
    roles.SUMMARY: "Summary",
}


def found_entry(hit: Hit, text: str) -> Entry:
    """A pointer that also says what the session achieved."""
    if hit.outcome and hit.outcome not in hit.title:
        text += f" [Outcome] {shorten(hit.outcome, _OUTCOME_CHARS)}"
    shown = hit._replace(title=shorten(hit.title, _TITLE_CHARS), snippet=text)
    return decide.pointer_entry(shown, "found by search")


def answer_entry(answer: Answer) -> Entry:
    labelled: list[str] = []
    for role, text in answer.quotes:
        label = "Concluded earlier" if labelled and role == roles.CONCLUSION else _LABELS.get(role)
        labelled.append(f"[{label}] {text}" if label else text)
    return found_entry(answer.hit, " ".join(labelled))


def recalled(
    caller: Caller,
    entries: Sequence[Entry],
    when_empty: str,
    left_out: int = 0,
    notices: Sequence[str] = (),
) -> str:
    wanted = Packet(entries, left_out, [*local.stale_notices(time.time()), *notices])
    packet = fit(wanted._replace(advice="narrow the request, or raise its limit"), ROOM_BYTES)
    if not (packet.entries or packet.left_out):
        return " ".join([when_empty, *packet.notices])
    return handed_over(caller, packet)


def handed_over(caller: Caller, packet: Packet) -> str:
    """The packet's text. Its items are recorded, for `why`."""
    if caller.session:
        with suppress(OSError, sqlite3.DatabaseError), closing(recall_log.RecallLog()) as log:
            ids = [entry.item_id for entry in packet.entries if entry.item_id]
            log.add(caller.agent, caller.session, ids, times.now(), recall_log.TOOL)
            log.commit()
    return packet.text


def written(receipt: Receipt, what: str) -> str:
    """`what` says what was done, such as "Stored"."""
    if receipt.state == "queued" and not receipt.path:
        raise FleetmemError(
            f"It is not stored yet, and each sync will try again. {receipt.cause}", receipt.remedy
        )
    details = [receipt.id and f"id {receipt.id}", receipt.path and f"in {receipt.path}"]
    said = "Already so; nothing changed" if receipt.state == "known" else what
    text = f"{said}: {' '.join(filter(None, details))}."
    if receipt.state == "queued":
        text += f" It holds on this host now, and for the others after a sync. {receipt.cause}"
    return text.rstrip()
