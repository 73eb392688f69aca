"""What agents' stores hold, and whether we understand it.

The aggregator alone can say whether the sessions seen here have arrived: see its `freshness`.
"""

from __future__ import annotations

import shlex
from collections import Counter
from collections.abc import Iterator
from typing import Any

from fleetmem.core.home import host_path
from fleetmem.core.plurals import counted
from fleetmem.core.probe_result import FAIL, WARN, Result, fail, ok, skipped, warn
from fleetmem.core.untrusted_json import UntrustedJson
from fleetmem.host.checks.access import may_name_files
from fleetmem.host.checks.contract import Context
from fleetmem.host.checks.observe import Observation

_EXPECTED = "Every record in an agent's store is understood."
_KINDS_SHOWN = 3
# Fewer in a row happen: a run that saves no session, or a new tool in a session without commands.
_FEW_TURNS, _MANY_TURNS = 3, 10
_SHELL_CALLS, _STRANGE_CALLS, _STRANGE_CALLS_ALONE = 3, 6, 15


def observe(observation: Observation) -> dict[str, Any]:
    from fleetmem.host import freshness, settings

    observation.watch(settings.path(), host_path("integrations.json"), host_path("hooks"))
    began = observation.last_sync.get("began")
    stores = freshness.gather(began, observation.is_awaited, observation.watch)
    if any(store.get("unreadable") or store["signs"] for store in stores):
        observation.watch(host_path("outbox"))  # a newer session, once collected, clears the fault
    if observation.is_awaited and any(store.get("was_cut") for store in stores):
        observation.do_not_reuse()  # a sync has the time to read a large file to its end
    for store in stores:
        if store.get("unreadable_path") and not may_name_files():
            store["unreadable_path"] = ""
    # Without paths, which could name a folder that is excluded.
    counts: Counter[tuple[str, str]] = Counter()
    for problem in UntrustedJson(observation.last_sync).records("problems"):
        counts[problem.text("agent"), problem.text("what")] += problem.count("times")
    kinds = [{"agent": a, "what": what, "times": n} for (a, what), n in counts.most_common()]
    return {"stores": stores, "skipped": kinds}


def judge(observed: UntrustedJson, context: Context) -> Iterator[Result]:
    """Only a problem in the newest file fails the probe: an old one blocks no new session."""
    closed = {store.text("agent") for store in context.report.record("access").records("stores")}
    stores = [store for store in observed.records("stores") if store.text("agent") not in closed]
    unreadable = [store for store in stores if store.text("unreadable")]
    total = context.report.record("last_sync").count("problem_count")
    changes = [change for store in stores for change in _changes(store)]
    if unreadable:
        detail = " ".join(map(_not_understood, unreadable))
        paths = [store.text("unreadable_path") for store in unreadable]
        yield fail("formats", detail, _EXPECTED, _remedy(paths, context))
    elif changes:
        state = FAIL if any(is_sure for is_sure, _ in changes) else WARN
        detail = " ".join(sentence for _, sentence in changes)
        expected = "An agent that is used yields new sessions, with their commands."
        remedy = (
            "Its format may have changed: upgrade fleetmem, which then reads what it missed. If "
            f"a variable moves the agent's folder, set it. {context.run('install')} after either."
            f"{context.then('sync')}"
        )
        yield Result("formats", state, detail, expected, remedy)
    elif closed:
        yield skipped("formats", "It needs the files that `access` names.")
    elif total:
        kinds = "; ".join(
            f"{kind.text('agent', 40)}: {kind.text('what', 100)}"
            for kind in observed.records("skipped")[:_KINDS_SHOWN]
        )
        detail = f"{total:,} record(s) not understood ({kinds})."
        yield warn("formats", detail, _EXPECTED, _remedy([], context))
    else:
        yield ok("formats", "Every record was understood.")


def _not_understood(store: UntrustedJson) -> str:
    path = f", {store.text('unreadable_path')}," if store.text("unreadable_path") else ""
    agent, what = store.text("agent", 40), store.text("unreadable")
    return f"The newest file of {agent}{path} is not understood: {what}."


def _remedy(paths: list[str], context: Context) -> str:
    upgrade = "If the agent was updated, upgrade fleetmem."
    if paths and all(paths):
        move = f"mv -i {shlex.join(paths)} ~/ && {context.command('sync')}"
        return f"{upgrade} If the file is damaged, move it away with `{move}` {context.where}."
    return (
        f"{context.run('sync')} to list the files. {upgrade} Move one that is damaged out of the "
        f"agent's folder; what was collected stays.{context.then('sync')}"
    )


def _changes(store: UntrustedJson) -> Iterator[tuple[bool, str]]:
    """Each sign of a changed format, and whether it is beyond doubt."""
    agent, signs = store.text("agent", 40), store.record("signs")
    turns = signs.record("turns").count
    ended = turns("kept") + turns("unnamed") + turns("absent")
    lost = ended + turns("open")
    is_sure = turns("kept") > 0 or turns("unnamed") >= _FEW_TURNS or ended >= _MANY_TURNS
    is_likely = lost >= _FEW_TURNS or (ended > 0 and not signs.flag("has_history"))
    if is_sure or is_likely or lost + turns("none") >= _MANY_TURNS:
        told = counted(lost + turns("none"), "turn")
        yield is_sure, f"{agent} yields no new session, though its hooks ran for {told}."
    if files := signs.count("files"):
        held = counted(files, "newer file")
        yield files > 1, f"{agent} yields no new session, though its folder has replies in {held}."
    if table := signs.text("table", 60):
        yield True, f"{agent} yields no new session, though its table {table} holds one."
    is_sure = signs.count("shell_calls") >= _SHELL_CALLS
    least = _STRANGE_CALLS if signs.count("sessions") > 1 else _STRANGE_CALLS_ALONE
    if signs.count("shell_calls") or signs.count("calls") >= least:
        calls = f"tool calls, such as to `{signs.text('tool', 60)}`"
        yield is_sure, f"The newest sessions of {agent} have {calls}, but never a command."
