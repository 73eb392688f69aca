"""`up --demo`: three made-up hosts in a scratch folder, synced over real SSH.

Only the conversations and what agents wrote down are made up. Probes, the night and the
benchmark really run on them.
"""

import json
import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from fleetmem.aggregator import nightly
from fleetmem.aggregator.api import changes, operations
from fleetmem.aggregator.api.hosts import change as change_host
from fleetmem.aggregator.demo import story
from fleetmem.aggregator.evaluation import run as eval_run
from fleetmem.aggregator.local_host import LocalHost
from fleetmem.aggregator.memory.nightly_writer import NightlyWriter
from fleetmem.aggregator.memory.writer import Writer
from fleetmem.aggregator.server import Server
from fleetmem.aggregator.service import Aggregator
from fleetmem.core import files
from fleetmem.core.errors import FleetmemError
from fleetmem.core.evaluation import cases
from fleetmem.core.home import fleetmem_home
from fleetmem.core.memory.change import Author
from fleetmem.host.memory.access import OnAggregator
from fleetmem.host.memory.api import Memory

_KEPT_VARIABLES = ("FLEETMEM_WEB__", "FLEETMEM_SSH__", "FLEETMEM_MEANING__")
_WIRED = "laptop"
_VERIFY_INTERVAL = "5s"  # so that the page's history of checks fills while one watches


def enter_scratch_home(vault: str | None) -> str:
    """Point this process away from any real state and settings. Returns the vault's path."""
    if vault and files.list_folder(os.path.expanduser(vault)):
        raise FleetmemError(
            f"{vault} is not empty, and the demo would fill it with made-up sessions.",
            "Name a new folder, or leave out --vault.",
        )
    scratch = tempfile.mkdtemp(prefix="fleetmem-demo-")
    for name in list(os.environ):
        if name.startswith("FLEETMEM_") and not name.startswith(_KEPT_VARIABLES):
            del os.environ[name]
    os.environ["FLEETMEM_HOME"] = f"{scratch}/state"
    os.environ["FLEETMEM_VERIFY__INTERVAL"] = _VERIFY_INTERVAL
    os.environ.setdefault("HF_HOME", f"{scratch}/models")
    return vault or f"{scratch}/vault"


def play(running: Server) -> list[LocalHost]:
    """The benchmark is saved after each stage, so its trend shows what that stage added."""
    aggregator = running.aggregator
    with aggregator.locks.health, ThreadPoolExecutor() as pool:  # no verdict on half a lab
        hosts = list(pool.map(partial(_start_host, running), story.HOSTS))
        NightlyWriter(aggregator).edit_note(
            cases.PATH, lambda _: json.dumps(story.PROBES, indent=2)
        )
        eval_run.save(aggregator)
        for told in story.MEMORY:
            _remember(aggregator, **told)
        eval_run.save(aggregator)
        list(pool.map(LocalHost.sync, hosts))  # each makes the checks of the facts about it
        nightly.run(aggregator, aggregator.settings.dream)
    return hosts


def briefing(hosts: list[LocalHost]) -> str:
    """What the laptop's hook gives a new session with its first command to the NAS."""
    laptop = dict(zip(story.HOSTS, hosts, strict=True))[_WIRED]
    call = {"session_id": "demo", "tool_name": "Bash", "tool_input": {"command": "ssh nas uptime"}}
    reply = json.loads(laptop.run("hook", "claude-code", "PreToolUse", stdin=json.dumps(call)))
    return str(reply.get("hookSpecificOutput", {}).get("additionalContext", ""))


def _start_host(running: Server, name: str) -> LocalHost:
    home = Path(fleetmem_home()).with_name(name)
    home.mkdir()
    # Built from nothing, so that no agent's variable leads to a real store.
    environ = {key: os.environ[key] for key in ("PATH", "PYTHONPATH") if key in os.environ}
    environ |= {"HOME": str(home), "FLEETMEM_HOME": f"{home}/fleetmem"}
    host = LocalHost(running, environ)
    host.enrol(name)
    change_host(running.aggregator, name, story.HOSTS[name])
    if name == _WIRED:
        host.run("install", "--agent", "claude-code")
    host.run("import", stdin="\n".join(map(json.dumps, story.sessions_of(name))))
    return host


def _remember(
    aggregator: Aggregator, host: str, agent: str, project: str, calls: list[dict[str, Any]]
) -> None:
    """Changes go where a host's sync would bring them, without the cost of a process each."""

    def call(operation: str, **arguments: Any) -> Any:
        if operation == "memory.submit":
            writer = Writer(aggregator, aggregator.hosts.named(host))
            return changes.take(writer, arguments["changes"])
        return operations.run(aggregator, operation, arguments)

    memory = Memory(Author(agent, None, story.project_id(project)), OnAggregator(call))
    for each in calls:
        ((method, arguments),) = each.items()
        getattr(memory, method)(**arguments)
