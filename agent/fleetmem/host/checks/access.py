"""Whether this account may read its agents' stores, and read and write its own state.

One run of an agent or of fleetmem under `sudo` is enough to leave files that it may not.
"""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from fleetmem.core.errors import FleetmemError
from fleetmem.core.home import host_path
from fleetmem.core.probe_result import Result, fail, ok
from fleetmem.core.untrusted_json import UntrustedJson
from fleetmem.host.checks.contract import Context
from fleetmem.host.checks.observe import Observation
from fleetmem.host.sources.files import entries

_OWN_FAULT = "This account may not read or write {}."
_WRITTEN_IN_PLACE = (".db", ".db-wal", ".db-shm", ".lock")  # the others are replaced whole


def observe(observation: Observation) -> dict[str, Any]:
    if own := _closed_state():
        observation.do_not_reuse()
        return {"own": own}
    stores = list(_closed_stores(observation))
    if stores:
        observation.do_not_reuse()
    return {"stores": stores}


def judge(observed: UntrustedJson, context: Context) -> Iterator[Result]:
    if own := observed.record("own"):
        detail = _OWN_FAULT.format(_named(own))
        yield fail("access", detail, "It can read and write its state.", _remedy([own], context))
    elif stores := observed.records("stores"):
        detail = " ".join(
            f"Sessions of {store.text('agent', 40)} are not collected: "
            f"{store.text('user', 40)} may not read {_named(store)}."
            for store in stores[:3]
        )
        yield fail("access", detail, "Every agent's store can be read.", _remedy(stores, context))
    else:
        yield ok("access", "The agents' stores and this host's own state can be read.")


def _named(closed: UntrustedJson) -> str:
    more = closed.count("count") - 1
    return closed.text("path") + (f" (and {more:,} more)" if more > 0 else "")


def _remedy(closed: list[UntrustedJson], context: Context) -> str:
    commands = dict.fromkeys(command for each in closed for command in each.texts("commands"))
    if not commands:
        return f"Let that account in {context.where}.{context.then('sync')}"
    return f"Run `{' && '.join([*commands, context.command('sync')])}` {context.where}."


def explain_closed_state() -> FleetmemError | None:
    """For a command that failed: the same words, if this is why."""
    if not (own := _closed_state()):
        return None
    remedy = f"Run `{' && '.join(own['commands'])}`, and try again."
    return FleetmemError(_OWN_FAULT.format(_named(UntrustedJson(own))), remedy)


def _closed_state() -> dict[str, Any]:
    closed = [path for path in _own_files() if not _may_use(path)]
    return _described(closed, [host_path()], may_name=True) if closed else {}


def _own_files() -> list[str]:
    """Two levels deep. The notes of the replica are many, and a sync replaces them."""
    if not os.path.lexists(host_path()):
        return []
    top = [entry.path for entry in entries(host_path())]
    return [host_path(), *top, *(entry.path for path in top for entry in entries(path))]


def _may_use(path: str) -> bool:
    if os.path.isdir(path):
        return os.access(path, os.R_OK | os.W_OK | os.X_OK)
    wanted = os.R_OK | os.W_OK if path.endswith(_WRITTEN_IN_PLACE) else os.R_OK
    return os.access(path, wanted) or not os.path.exists(path)


def _closed_stores(observation: Observation) -> Iterator[dict[str, Any]]:
    from fleetmem.host.accounts import stores

    # A sync has just tried every file. Unless it met a problem, only a whole store can be closed.
    has_problems = observation.last_sync.get("problem_count")
    for store in stores():
        paths = store.watch_paths()
        observation.watch(*paths)
        roots = [*paths, *store.folders()]
        if observation.is_awaited or has_problems:
            paths += [unit.path for unit in store.find()]
            paths += [str(fault.filename) for fault in store.faults]
        if closed := dict.fromkeys(filter(None, map(_obstacle, paths))):
            yield {"agent": store.agent, **_described(list(closed), roots, may_name_files())}


def may_name_files() -> bool:
    """The path of an agent's file may spell a folder that is excluded."""
    from fleetmem.host import settings

    with suppress(FleetmemError, OSError):
        chosen = settings.load()
        return not (
            chosen.exclude_folders or chosen.exclude_projects or chosen.exclude_unknown_folders
        )
    return False


def _obstacle(path: str) -> str:
    """The file itself or the folder above it that keeps us out. Empty if nothing does."""
    try:
        os.stat(path)
    except PermissionError:
        return _obstacle(os.path.dirname(path))
    except OSError:
        return ""
    return "" if os.access(path, os.R_OK | os.X_OK if os.path.isdir(path) else os.R_OK) else path


def _described(closed: list[str], roots: list[str], may_name: bool) -> dict[str, Any]:
    """The commands take in a whole store, since a closed folder hides what else is wrong."""
    home, user = os.path.expanduser("~"), _user()
    tops = [next((root for root in roots if _is_in(path, root)), path) for path in closed]
    ours = [top for top in dict.fromkeys(tops) if top in roots or top.startswith(f"{home}/")]
    commands = []
    for top in ours:
        depth, target = "-R " * (top in roots), shlex.quote(os.path.realpath(top))
        if any(os.stat(path).st_uid != os.getuid() for path in closed if _is_in(path, top)):
            commands.append(f"sudo chown {depth}{shlex.quote(user)} {target}")
        commands.append(f"chmod {depth}u+rwX {target}")
    path = closed[0] if may_name or closed[0] == tops[0] else f"a part of {tops[0]}"
    return {"path": path, "count": len(closed), "user": user, "commands": commands}


def _is_in(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder}/")


def _user() -> str:
    import pwd

    try:
        return pwd.getpwuid(os.getuid()).pw_name
    except KeyError:
        return str(os.getuid())
