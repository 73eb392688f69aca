"""Whether one key is used from two machines, as after a clone."""

import shlex

from fleetmem.aggregator.probes.of_host.contract import Facts
from fleetmem.core.durations import DAY, spoken
from fleetmem.core.probe_result import Result, fail, ok
from fleetmem.host.checks import installation
from fleetmem.host.checks.contract import Context

NAME = "key"


def judge(facts: Facts, context: Context, now: float) -> Result | None:
    if facts.contact.reported_at is None:
        return None
    if facts.alternated_at is None or now - facts.alternated_at > DAY:
        return ok(NAME, "One machine uses it.")
    own_key = shlex.quote(f"{context.report.text('folder') or 'host'}/id_ed25519")
    return fail(
        NAME,
        f"Two machines sync with this key, last {spoken(now - facts.alternated_at)} ago. "
        "Their sessions appear under one name.",
        "Each machine has a key of its own.",
        f"On both, run `rm {own_key} && {installation.rejoining(context)}`, which prints a new "
        f"key. On the aggregator, run `fleetmem hosts replace {facts.host.name} --key KEY` for "
        "one, and `fleetmem hosts add NAME --key KEY` for the other. "
        f"Then run `{context.command('sync')}` on both.",
    )
