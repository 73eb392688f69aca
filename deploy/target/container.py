"""The aggregator in a container: compose.yaml as shipped, with a generated .env and override."""

from __future__ import annotations

import json
import os
import re
import shlex
import shutil

from deploy.target.engines import Engine
from deploy.target.plan import UNIT, Plan
from deploy.target.work import Work, attempt, require
from fleetmem.core import control, files
from fleetmem.core.addresses import split_address
from fleetmem.core.errors import FleetmemError
from fleetmem.core.home import aggregator_path, fleetmem_home, server_path
from fleetmem.host.programs import last_lines
from fleetmem.host.triggers import user_units

NAME = "fleetmem"
_VOLUME = "fleetmem_state"
_IMAGE_HOME = "/data"  # the Containerfile's FLEETMEM_HOME
_FIRST_ACCOUNT = (1000, 1000)  # gets a new vault when the rollout logs in as root

_BOOT_UNIT = """\
[Unit]
Description=fleetmem aggregator (podman has no daemon to start it after a reboot)

[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart={podman} start {name}
ExecStop={podman} stop --ignore {name}
Restart=on-failure
RestartSec=10

[Install]
WantedBy=default.target
"""

_PYTHON = """\
#!/bin/sh
# Python in the aggregator's container or, while that is down, in a short-lived twin.
if [ "$({engine} container inspect -f '{{{{.State.Status}}}}' {name} 2>/dev/null)" = running ]; then
    exec {engine} exec --interactive {name} python "$@"
fi
for folder in {folders}; do  # compose would make it, on the wrong disk
    [ -d "$folder" ] || {{ echo "The container is down, and needs $folder." >&2; exit 1; }}
done
# Entered with exec, since `compose run` may lose an exit code or print lines of its own.
twin={name}-$$
end() {{ {engine} kill $twin; {engine} rm --force $twin; }} >/dev/null 2>&1
trap end EXIT
trap 'exit 130' HUP INT TERM
said=$({compose} run --detach --rm --name $twin aggregator sleep 86400 2>&1 </dev/null) ||
    {{ echo "$said" >&2; exit 1; }}
{engine} exec --interactive $twin python "$@"
"""
_CONTROL = """\
#!/bin/sh
# Takes start or stop. After `compose down`, there is no container to do that to.
{engine} container inspect {name} >/dev/null 2>&1 && exec {engine} "$1" {name}
[ "$1" = start ] || exit 0
{compose} up --detach --no-build
"""


class Container:
    def __init__(self, engine: Engine) -> None:
        self.name = engine.name
        self._engine = engine
        self._needs_unit = engine.is_podman and user_units.is_init()

    def check(self, work: Work, plan: Plan) -> None:
        if _owner(plan)[0] == 0:
            raise FleetmemError(
                f"The container runs as the vault's owner, and {plan.vault} belongs to root.",
                f"Give it to an ordinary account: chown -R 1000:1000 {shlex.quote(plan.vault)}",
            )
        for variable, value in plan.variables.items():
            if re.search(r"://(localhost|127\.0\.0\.1)\b", value):
                work.warnings.append(
                    f"{variable} names localhost, which in a container is the container itself. "
                    "Use this machine's LAN address."
                )
        if self._engine.is_podman and not self._needs_unit:
            work.warnings.append(f"With no systemd, run `podman start {NAME}` at each boot.")

    def generated_files(self, plan: Plan) -> dict[str, str]:
        override = {"services": {"aggregator": self._additions(plan)}}
        variables = self._variables(plan)
        enter = f"unset {' '.join(variables)}; cd {shlex.quote(server_path())} && exec"
        words = {
            "engine": _command(self.name),
            "name": NAME,
            "folders": shlex.join(filter(None, (plan.vault, plan.backup_folder))),
            "compose": f"{enter} {_command(*self._engine.compose)}",
        }
        return {
            ".env": "".join(f"{name}={_quoted(value)}\n" for name, value in variables.items()),
            "compose.override.yaml": json.dumps(override, indent=2, ensure_ascii=False) + "\n",
            "bin/python": _PYTHON.format(**words),
            "bin/control": _CONTROL.format(**words),
        }

    def units(self) -> dict[str, str]:
        podman = user_units.command_line(shutil.which("podman") or "podman")
        return {UNIT: _BOOT_UNIT.format(podman=podman, name=NAME)} if self._needs_unit else {}

    def is_running(self) -> bool:
        running = attempt(self.name, "container", "inspect", "-f", "{{.State.Running}}", NAME)
        return running.stdout.strip() == "true"

    def build(self, plan: Plan) -> None:
        remedy = "If the download of the base image or a package failed, check the network there."
        self._compose("build", remedy=remedy)

    def prepare_folders(self, plan: Plan) -> None:
        folders = [] if os.path.isdir(plan.vault) else [plan.vault]
        folders += [] if self._keeps_volume() else [aggregator_path()]
        owner = "{}:{}".format(*_owner(plan))
        for folder in folders:
            files.make_private_folder(folder)
            if os.getuid() == 0:
                require("chown", "-R", owner, folder)

    def start(self, plan: Plan) -> None:
        remedy = "If a port is in use, `ss -ltnp` names the process, perhaps one podman left."
        self._compose("up", "--detach", "--no-build", "--force-recreate", remedy=remedy)
        ours = "label=org.opencontainers.image.title=fleetmem"
        attempt(self.name, "image", "prune", "--force", "--filter", ours)

    def stop(self) -> None:
        self._compose("down")

    def log(self) -> str:
        return last_lines(attempt(self.name, "logs", "--tail", "25", NAME))

    def _additions(self, plan: Plan) -> dict[str, object]:
        """Folders have the same path inside as outside, so that messages name the machine's."""
        variables = dict(plan.variables)
        folders = [plan.backup_folder] if plan.backup_folder else []
        if not self._keeps_volume() and fleetmem_home() != _IMAGE_HOME:
            variables.update(FLEETMEM_HOME=fleetmem_home(), HF_HOME=aggregator_path("models"))
            folders.append(aggregator_path())
        return {
            "environment": {name: _literal(value) for name, value in variables.items()},
            "volumes": [
                {"type": "bind", "source": path, "target": path} for path in map(_literal, folders)
            ],
        }

    def _variables(self, plan: Plan) -> dict[str, object]:
        uid, gid = _owner(plan)
        variables: dict[str, object] = {
            "FLEETMEM_VAULT": plan.vault,
            "FLEETMEM_STATE": "state" if self._keeps_volume() else aggregator_path(),
            "TZ": os.path.realpath("/etc/localtime").partition("/zoneinfo/")[2] or "UTC",
        }
        if self._engine.is_rootless and self._engine.is_podman:
            variables["FLEETMEM_USERNS"] = "keep-id"
        elif self._engine.is_rootless:  # rootless Docker maps only its own root to this account
            uid = gid = 0
        variables.update(FLEETMEM_UID=uid, FLEETMEM_GID=gid)
        for port_of, listen in (("SYNC", plan.sync_listen), ("PAGE", plan.page_listen)):
            variables[f"FLEETMEM_{port_of}_ADDRESS"] = listen.rpartition(":")[0]
            variables[f"FLEETMEM_{port_of}_PORT"] = split_address(listen)[1]
        if plan.base_image:
            variables["BASE_IMAGE"] = plan.base_image
        return variables

    def _keeps_volume(self) -> bool:
        """Whoever began with `compose up` by hand has their store in the named volume."""
        if control.has_store():
            return False
        mounts = attempt(self.name, "container", "inspect", "-f", "{{json .Mounts}}", NAME).stdout
        if mounts.strip("[]\n"):
            return _VOLUME in mounts
        return not attempt(self.name, "volume", "inspect", _VOLUME).returncode

    def _compose(self, *arguments: str, remedy: str = "") -> None:
        # Variables of the login would win over .env.
        ours = ("FLEETMEM_", "COMPOSE_", "BASE_IMAGE")
        environ = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
        require(*self._engine.compose, *arguments, remedy=remedy, cwd=server_path(), env=environ)


def _owner(plan: Plan) -> tuple[int, int]:
    if os.getuid() != 0:
        return os.getuid(), os.getgid()
    if not os.path.isdir(plan.vault):
        return _FIRST_ACCOUNT
    vault = os.stat(plan.vault)
    return vault.st_uid, vault.st_gid


def _command(program: str, *arguments: str) -> str:
    return shlex.join([shutil.which(program) or program, *arguments])


def _literal(text: str) -> str:
    """In a compose file, where $ starts a variable."""
    return text.replace("$", "$$")


def _quoted(value: object) -> str:
    """As both composes read a .env file."""
    text = str(value)
    return json.dumps(text, ensure_ascii=False) if "'" in text else f"'{text}'"
