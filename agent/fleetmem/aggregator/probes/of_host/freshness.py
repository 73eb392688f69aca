"""Whether the newest sessions that the host can see in its agents' stores are in the vault."""

import shlex

from fleetmem.aggregator.probes.of_host.contract import Arrival, Facts, Witness
from fleetmem.core.durations import spoken
from fleetmem.core.probe_result import Result, fail, ok, warn
from fleetmem.host.checks.contract import Context

NAME = "freshness"
_EXPECTED = "Each agent's newest session is in the vault."
_FAULTS = {Arrival.MISSING: "has not arrived", Arrival.BEHIND: "has arrived only in part"}


def judge(facts: Facts, context: Context, now: float) -> Result | None:
    observed = context.report.record("sessions")
    if not observed or observed.text("error"):
        return None
    absent = [witness for witness in facts.witnesses if witness.arrival in _FAULTS]
    if overdue := [witness for witness in absent if witness.is_due]:
        said = "; ".join(f"{_named(w, context)} {_FAULTS[w.arrival]}" for w in overdue[:3])
        records = shlex.quote(f"{context.report.text('folder')}/collector.db")
        remedy = (
            f"{context.run('sync')}. If that is not enough, run `rm {records}` and sync again: "
            "everything is then read anew."
        )
        return fail(NAME, f"Syncs finish, but {said}.", _EXPECTED, remedy)
    if gone := [witness for witness in facts.witnesses if witness.arrival is Arrival.NOTE_GONE]:
        detail = f"The note of {_named(gone[0], context)} was deleted from the vault."
        remedy = (
            "On the aggregator, run `fleetmem rebuild` to have it back, or "
            f"`fleetmem forget {shlex.quote(gone[0].id)}` to erase it."
        )
        return warn(NAME, detail, _EXPECTED, remedy)
    if absent:
        return ok(NAME, f"The next sync brings {_named(absent[0], context)}.")
    if not facts.witnesses:
        return ok(NAME, "There is no session to collect.")
    newest = max(facts.witnesses, key=lambda witness: witness.at or 0)
    if newest.arrival is Arrival.FORGOTTEN:
        return ok(NAME, "The newest session was forgotten, as asked.")
    place = "vault" if newest.arrival is Arrival.IN_VAULT else "store"
    return ok(NAME, f"The newest, {_named(newest, context)}, is in the {place}.")


def _named(witness: Witness, context: Context) -> str:
    age = f" of {spoken(context.now - witness.at)} ago" if witness.at else ""
    return f"{witness.agent} session {witness.id}{age}"
