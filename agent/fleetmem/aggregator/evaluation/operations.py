"""`fleetmem eval`."""

from __future__ import annotations

import re
from typing import Any

from fleetmem.aggregator.evaluation import saving
from fleetmem.aggregator.memory.keeper import Keeper
from fleetmem.aggregator.service import Aggregator
from fleetmem.core.errors import FleetmemError
from fleetmem.core.evaluation import probes


def run(aggregator: Aggregator, save: bool) -> dict[str, Any]:
    return saving.save(aggregator) if save else saving.look(aggregator)


def add(aggregator: Aggregator, fields: dict[str, Any]) -> dict[str, Any]:
    """Without a target, it is the note that the query finds first today. Returns the result."""
    redact = aggregator.redactor().redact
    texts = [fields["query"], *fields["expected_all"], *fields["prohibited"]]
    if any(redact(text) != text for text in texts):
        raise FleetmemError(
            "The probe holds a secret, and its file is sent to every host.",
            "Leave it out: the redaction probe looks for secrets, and `fleetmem scrub` erases one.",
        )
    named = "-".join(re.findall(r"\w+", fields["query"].lower())[:5])
    target = fields["target_file"] or _first_hit(aggregator, fields["query"])
    try:
        probe = probes.checked(fields | {"id": fields["id"] or named, "target_file": target})
    except ValueError as fault:
        raise FleetmemError(f"It cannot be added: {fault}.", "Correct the arguments.") from None
    Keeper(aggregator).edit_note(probes.PATH, lambda text: probes.added(text, probe))
    result = next(each for each in saving.look(aggregator)["probes"] if each["id"] == probe.id)
    return {**result, "target_file": target}


def _first_hit(aggregator: Aggregator, query: str) -> str:
    with aggregator.index.current() as index:
        hits = index.search(query, limit=1)
    if not hits:
        raise FleetmemError(f"Nothing is found for {query!r}.", "Name the note with --target.")
    return hits[0].path
