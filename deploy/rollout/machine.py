"""One machine of the inventory, and the way that `deploy.target`'s steps are run on it."""

from __future__ import annotations

import json
import shlex
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from paramiko import SSHException
from pyinfra import logger
from pyinfra.api import Host, StringCommand

from deploy.rollout import archives
from deploy.rollout.members import Member
from fleetmem.core.errors import FleetmemError

_PREFIX = "fleetmem-reply: "  # login scripts may print too
_LOADER = (archives.KIT / "deploy/target/loader.py").read_text()
_PYTHONS = (
    "python3",
    *(f"python3.{minor}" for minor in range(14, 8, -1)),
    *(f"{folder}/python3" for folder in ("/usr/local/bin", "/opt/homebrew/bin", "/opt/bin")),
)
_IS_FIT = "import sys, sqlite3, zlib; sys.exit(sys.version_info < (3, 9))"


class Machine:
    def __init__(self, host: Host, member: Member) -> None:
        self.host = host
        self.member = member
        self.facts: dict[str, Any] = {}  # from `survey.describe`
        self.own_key = ""  # as a host, once it has joined
        self.changes: list[str] = []  # since `take_changes`
        self.warnings: list[str] = []
        self.put_off: FleetmemError | None = None  # a failure to raise after the last step
        # For the summary:
        self.outcome = ""
        self.runs_aggregator = False  # once it has been seen to
        self.trigger = ""  # once it has synced
        self.sessions_before = self.sessions_after = 0  # in the archive

    def survey(self) -> None:
        self.facts = self.facts or self.ask("survey.describe")

    def ask(self, step: str, **arguments: object) -> Any:
        """Run a step that needs no leave: it changes nothing, or the caller has decided."""
        return self.call(step, arguments, dry_run=False)

    def call(
        self, step: str, arguments: dict[str, Any], dry_run: bool, uploads: Sequence[str] = ()
    ) -> Any:
        is_installed = self.facts.get("runtime_is_current")
        request = {
            "step": step,
            "arguments": arguments,
            "dry_run": dry_run,
            "fleetmem_home": self.member["fleetmem_home"],
            "environment": self.member["environment"],
            "archives": [
                archives.steps(),
                *uploads,
                *([] if is_installed else [archives.host_side()]),
            ],
            "installed": [self.facts["runtime"]] if is_installed else [],
            "prefix": _PREFIX,
        }
        program = f"{_LOADER}\nmain({json.dumps(request)!r})\n"
        printed, errors = self._shell(f"{shlex.quote(self._python)} -I -B -X utf8 -", program)
        replies = [line.removeprefix(_PREFIX) for line in printed if line.startswith(_PREFIX)]
        if not replies:
            raise FleetmemError("\n".join([f"The step {step} broke off.", *errors[-25:]]))
        reply = json.loads(replies[-1])
        self.changes += reply["changes"]
        for text in reply["warnings"]:
            self.warn(text)
        for text in reply["announcements"]:
            logger.warning(f"{self.host.print_prefix}{text}")
        if "cause" in reply:
            raise FleetmemError(reply["cause"], reply["remedy"])
        return reply["result"]

    def warn(self, text: str) -> None:
        if text not in self.warnings:
            self.warnings.append(text)

    def take_changes(self) -> list[str]:
        changes, self.changes = self.changes, []
        return changes

    @cached_property
    def _python(self) -> str:
        chosen = self.member["python"]
        names = " ".join(map(_shell_path, [chosen] if chosen else _PYTHONS))
        printed, _ = self._shell(
            f'for p in {names}; do if "$p" -I -c "{_IS_FIT}" 2>/dev/null; '
            f'then echo "{_PREFIX}$(command -v "$p")"; break; fi; done'
        )
        for line in printed:
            if line.startswith(_PREFIX):
                return line.removeprefix(_PREFIX)
        raise FleetmemError(
            f"{chosen or 'No python3 here'} is {'not ' if chosen else ''}Python 3.9 or later "
            "with sqlite3 and zlib.",
            "Install it, or set python in the inventory to its path.",
        )

    def _shell(self, command: str, stdin: str = "") -> tuple[list[str], list[str]]:
        try:
            _, output = self.host.run_shell_command(StringCommand(command), _stdin=stdin)
        except (OSError, EOFError, SSHException) as error:
            raise FleetmemError(
                f"The connection to {self.host.name} was lost ({error}).", "Run this again."
            ) from None
        return output.stdout_lines, output.stderr_lines


def _shell_path(path: str) -> str:
    return f'"$HOME"/{shlex.quote(path[2:])}' if path.startswith("~/") else shlex.quote(path)
