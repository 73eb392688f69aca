"""`up --demo`: three made-up hosts in a scratch folder, synced over real SSH."""

from __future__ import annotations

import json
import os
import tempfile
from pathlib import Path

from fleetmem.aggregator.demo import story
from fleetmem.aggregator.local_host import LocalHost
from fleetmem.aggregator.server import Server
from fleetmem.core import files
from fleetmem.core.errors import FleetmemError
from fleetmem.core.home import fleetmem_home

_KEPT_VARIABLES = ("FLEETMEM_WEB__", "FLEETMEM_SSH__")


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
    return vault or f"{scratch}/vault"


def enrol_hosts(running: Server) -> list[LocalHost]:
    hosts = {}
    for name in story.HOSTS:
        home = Path(fleetmem_home()).with_name(name)
        home.mkdir()
        # Built from nothing, so that no agent's variable leads to a real store.
        environ = {key: os.environ[key] for key in ("PATH", "PYTHONPATH") if key in os.environ}
        environ |= {"HOME": str(home), "FLEETMEM_HOME": f"{home}/fleetmem"}
        hosts[name] = host = LocalHost(running, environ)
        host.enrol(name)
        host.run("import", stdin="\n".join(map(json.dumps, story.sessions_of(name))))
    for name, *command in story.MEMORY:
        hosts[name].run(*command)
    return list(hosts.values())
