"""Run this host's own probes. Exit 1 if anything required fails."""

from __future__ import annotations

import argparse
import os

from fleetmem.cli import output, probe_output
from fleetmem.cli.arguments import add_json_flag
from fleetmem.core import control
from fleetmem.core.errors import FleetmemError
from fleetmem.core.home import host_path
from fleetmem.core.probe_result import FAIL
from fleetmem.core.untrusted_json import UntrustedJson
from fleetmem.host import doctor, report
from fleetmem.host.integrations.install_record import InstallRecord
from fleetmem.host.triggers import schedule

_WIRE = "No agent is wired here yet: `fleetmem install` does that."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_json_flag(parser)


def run(arguments: argparse.Namespace) -> int:
    if control.is_aggregator_home() and _was_never_a_host() and not arguments.json:
        raise FleetmemError(
            "doctor checks a host, and this machine has only the aggregator.",
            "Run `fleetmem verify` here: it checks the aggregator and every host.",
        )
    schedule.enter_installed_environment()
    name = UntrustedJson(report.last_sync()).record("welcome").text("name") or "this host"
    probes = [{"host": name, **result._asdict()} for result in doctor.run_probes()]
    is_well = all(probe["state"] != FAIL for probe in probes)
    if arguments.json:
        output.print_json({"ok": is_well, "probes": probes})
    else:
        probe_output.print_probes(probes)
    is_unwired = is_well and not InstallRecord(host_path()).by_owner()
    return probe_output.conclude(probes, arguments.json, _WIRE if is_unwired else "")


def _was_never_a_host() -> bool:
    try:
        return "id_ed25519" not in os.listdir(host_path())
    except OSError as error:  # a folder that cannot be read is for the probes to explain
        return isinstance(error, FileNotFoundError)
