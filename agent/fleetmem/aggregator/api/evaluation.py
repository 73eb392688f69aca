"""The operations behind `fleetmem eval`."""

import re
from contextlib import suppress
from typing import Any

from fleetmem.aggregator.evaluation import run as eval_run
from fleetmem.aggregator.evaluation import status
from fleetmem.aggregator.memory.nightly_writer import NightlyWriter
from fleetmem.aggregator.probes import run as probe_run
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.vault.catalog import Catalog
from fleetmem.aggregator.vault.index import VaultIndex
from fleetmem.core.errors import FleetmemError
from fleetmem.core.evaluation import cases
from fleetmem.core.evaluation import run as case_run
from fleetmem.core.memory import items

_CANDIDATES = 200  # many sessions may come before the memory note


def run(aggregator: Aggregator, save: bool) -> dict[str, Any]:
    if not save:
        return eval_run.evaluate(aggregator)
    before, found = _regressed(aggregator), eval_run.save(aggregator)
    if _regressed(aggregator) != before:  # or the verdict would be wrong until the next run
        probe_run.verify(aggregator, thorough=False)
    return found


def after_undo(aggregator: Aggregator) -> None:
    """An undo is the fix for a regression, so see at once whether it was."""
    if _regressed(aggregator):
        with suppress(FleetmemError):  # the undo stands, and the probe `eval` tells the rest
            eval_run.save(aggregator)
            probe_run.verify(aggregator, thorough=False)


def _regressed(aggregator: Aggregator) -> tuple[str, ...]:
    return status.current(aggregator.store, aggregator.vault).regressed


def replay(aggregator: Aggregator) -> dict[str, Any]:
    return eval_run.replay(aggregator)


def add(aggregator: Aggregator, fields: dict[str, Any]) -> dict[str, Any]:
    """Returns the new probe's result."""
    redact = aggregator.redactor().redact
    texts = [fields["query"], *fields["expected_all"], *fields["prohibited"]]
    if any(redact(text) != text for text in texts):
        raise FleetmemError(
            "The probe holds a secret, and its file is sent to every host.",
            "Leave it out: the redaction probe looks for secrets, and `fleetmem scrub` erases one.",
        )
    named = "-".join(re.findall(r"\w+", fields["query"].lower())[:5])
    target = fields["target_file"] or _target(
        aggregator.catalog, aggregator.index, fields["query"], fields["expected_all"]
    )
    try:
        probe = cases.checked(fields | {"id": fields["id"] or named, "target_file": target})
    except ValueError as fault:
        raise FleetmemError(f"It cannot be added: {fault}.", "Correct the arguments.") from None
    NightlyWriter(aggregator).edit_note(cases.PATH, lambda text: cases.added(text, probe))
    result = next(
        each for each in eval_run.evaluate(aggregator)["probes"] if each["id"] == probe.id
    )
    return {**result, "target_file": target}


def _target(catalog: Catalog, index: VaultIndex, query: str, expected: list[str]) -> str:
    """Memory comes first: a session's note never changes, so it shows no regression."""
    with index.current() as current:
        found = [hit.path for hit in current.search(query, limit=_CANDIDATES)]
    if not expected:
        found = found[: case_run.TOP]
    for path in sorted(found, key=lambda path: not _is_memory(path)):
        text = catalog.read(path) or ""
        if all(case_run.says(text, token) for token in expected):
            return path
    holding = f" that holds {', '.join(map(repr, expected))}" if expected else ""
    raise FleetmemError(
        f"Nothing is found for {query!r}{holding}.",
        "Store the fact first, or name the note with --target.",
    )


def _is_memory(path: str) -> bool:
    return items.scope_of(path) is not None or path.lower().endswith("/memory.md")
