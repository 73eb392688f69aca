"""Whether the host's keys, its settings and the installed program are there and whole."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterator
from typing import Any

from fleetmem.core import files
from fleetmem.core.errors import FleetmemError
from fleetmem.core.home import fleetmem_home, host_path
from fleetmem.core.probe_result import Result, fail, ok
from fleetmem.core.untrusted_json import UntrustedJson
from fleetmem.host import enrolment, settings
from fleetmem.host.checks.contract import Context
from fleetmem.host.checks.observe import Observation

_FROM_JOINING = ("enrolment.json", "id_ed25519", "known_hosts")
_CALL_THE_PROGRAM = ("integrations.json", "triggers.json")


def observe(observation: Observation) -> dict[str, Any]:
    program = os.path.join(fleetmem_home(), "bin", "fleetmem")
    versions = os.path.join(fleetmem_home(), "runtime")
    joined = [host_path(name) for name in _FROM_JOINING]
    callers = [host_path(name) for name in _CALL_THE_PROGRAM]
    observation.watch(program, versions, settings.path(), *joined, *callers)
    is_installed = any(map(os.path.lexists, [program, versions, *callers]))
    damage = _damage(program, versions) if is_installed else ""
    if damage:
        observation.do_not_reuse()
    return {
        "missing": [path for path in joined if not os.path.isfile(path)],
        "join": _join_arguments(),
        "installed": is_installed,
        "damage": damage,
        "bad_settings": _fault_in_settings(),
    }


def judge(observed: UntrustedJson, context: Context) -> Iterator[Result]:
    if missing := observed.texts("missing"):
        remedy = f"Run the rollout again, or `{rejoining(context)}` {context.where}."
        if any(path.endswith("id_ed25519") for path in missing):
            remedy += (
                " Give the key that it prints to `fleetmem hosts replace NAME --key KEY` on the"
                " aggregator."
            )
        remedy += context.then("sync")
        yield fail("installation", f"Missing: {', '.join(missing)}.", "They exist.", remedy)
    elif damage := observed.text("damage"):
        remedy = f"Run the rollout again, or `fleetmem install` {context.where} from a checkout."
        yield fail("installation", damage, "Hooks and timers can run the program.", remedy)
    elif fault := observed.text("bad_settings"):
        remedy = f"Correct that file: nothing is collected until then.{context.then('sync')}"
        yield fail("installation", fault, "The settings can be read.", remedy)
    elif observed.flag("installed"):
        yield ok("installation", "The keys, the settings and the program are in place.")
    else:
        yield ok("installation", "The keys and the settings are in place.")


def rejoining(context: Context) -> str:
    """The command that joins the same aggregator again."""
    known = context.report.record("installation").text("join")
    return context.command(known or "join ADDR:PORT --server-key KEY")


def _join_arguments() -> str:
    try:
        addresses, server_key = enrolment.load()
    except FleetmemError:
        return ""
    return shlex.join(["join", *addresses, "--server-key", server_key])


def _damage(program: str, versions: str) -> str:
    """A version's folder is named for a digest of its files."""
    from fleetmem.host import runtime

    if not os.access(program, os.X_OK):
        return f"{program} is missing or cannot be run."
    launcher = files.read_bytes(program) or b""
    for name in files.list_folder(versions):
        if name.startswith(".") or os.fsencode(name) not in launcher:
            continue
        folder = os.path.join(versions, name)
        digest = runtime.version_of(_contents(folder)).rpartition("-")[2]
        is_whole = name.endswith(digest) and os.path.isfile(os.path.join(folder, "main.py"))
        return "" if is_whole else f"Files in {folder} are missing or changed."
    return f"The version that {program} runs is missing from {versions}."


def _contents(root: str) -> dict[str, bytes]:
    contents = {}
    for folder, subfolders, names in os.walk(os.path.join(root, "fleetmem")):
        subfolders[:] = sorted(name for name in subfolders if name != "__pycache__")
        for path in (os.path.join(folder, n) for n in sorted(names) if not n.startswith(".")):
            contents[os.path.relpath(path, root)] = files.read_bytes(path) or b""
    return contents


def _fault_in_settings() -> str:
    try:
        settings.load()
    except FleetmemError as error:
        return error.cause
    return ""
