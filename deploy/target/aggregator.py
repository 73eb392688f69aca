"""The steps that bring the aggregator up and take it down."""

from __future__ import annotations

import os
import shlex
import shutil
import socket
import time
from typing import Any

from deploy.target import engines, host, survey, vault
from deploy.target.container import Container
from deploy.target.plan import UNIT, Plan
from deploy.target.service import Service
from deploy.target.work import Work, attempt, require
from fleetmem.core import control, digests, files
from fleetmem.core.addresses import split_address
from fleetmem.core.errors import FleetmemError
from fleetmem.core.home import server_path
from fleetmem.host.triggers import user_units

_START_SECONDS = 120
_ASK_HEALTH = """\
import http.client, os
name, _, port = os.environ["FLEETMEM_WEB__LISTEN"].rpartition(":")
connection = http.client.HTTPConnection(name.strip("[]"), int(port), timeout=5)
connection.request("GET", "/healthz")
assert connection.getresponse().status == 200
"""


def check(work: Work, engine: str, plan: dict[str, Any]) -> tuple[str, str]:
    """Changes nothing. Returns how it will run (docker, podman or service), and its vault."""
    survey.check_home(work)
    wanted, runner = _plan(plan), _choose(work, engine)
    runner.check(work, wanted)
    vault.check(work, wanted)
    _check_backup_folder(wanted.backup_folder)
    if not _record() and not runner.is_running() and not control.has_up_service():
        _check_port(wanted.sync_listen)
        _check_port(wanted.page_listen)
    return runner.name, wanted.vault


def deploy(work: Work, engine: str, plan: dict[str, Any]) -> None:
    wanted, runner, previous = _plan(plan), _runner(engine), _record()
    units = runner.units()
    contents = _contents(os.path.join(work.upload, "source"), runner.generated_files(wanted))
    digest = digests.of_value({path: digests.of_bytes(data) for path, data in contents.items()})
    is_current = previous == {"engine": engine, "digest": digest} and all(
        files.read_bytes(server_path(path)) == data for path, data in contents.items()
    )
    is_new_vault = wanted.new_vault and vault.is_another(wanted.vault)
    if is_current and not is_new_vault and _starts_at_boot(units) and runner.is_running():
        _wait_until_healthy(runner)
        return
    if work.dry_run:
        host.remove_up_service(work)
    if not work.will(f"{'start' if is_current else 'build and start'} the aggregator ({engine})"):
        return
    if units and not user_units.keep_running():
        raise user_units.not_running_error()
    if previous and previous["engine"] != engine:
        take_down(work)
    # With no digest, a run that is interrupted from here on is done again.
    files.write_record(server_path("deployed.json"), {"engine": engine})
    _lay_out(contents)
    runner.build(wanted)
    host.remove_up_service(work)  # it has served the same store until now
    if units:
        user_units.write(units)
    if is_new_vault:
        runner.stop()
        vault.bring_memory(work, wanted)
    runner.prepare_folders(wanted)
    if is_new_vault:
        require(server_path("bin/fleetmem"), "rebuild", "--new-vault")
    runner.start(wanted)
    try:
        _wait_until_healthy(runner)
    except FleetmemError:
        runner.stop()  # or it would be started again and again
        raise
    if units:
        user_units.control("enable", "--now", UNIT)
    files.write_record(server_path("deployed.json"), {"engine": engine, "digest": digest})


def take_down(work: Work) -> None:
    """The store, the keys and the vault stay."""
    engine = _record().get("engine")
    if engine and work.will(f"stop and remove the aggregator ({engine})"):
        user_units.remove(UNIT)
        if _is_still_here(engine):
            _runner(engine).stop()
        shutil.rmtree(server_path())


def _plan(fields: dict[str, Any]) -> Plan:
    """With this machine's paths: in a container, ~ is somewhere else."""
    plan = Plan(**fields)
    plan = plan._replace(vault=_expanded(plan.vault or vault.in_use().get("root", vault.DEFAULT)))
    if not plan.backup_folder:
        return plan
    folder = _expanded(plan.backup_folder)
    variables = {**plan.variables, "FLEETMEM_BACKUP__FOLDER": folder}
    return plan._replace(backup_folder=folder, variables=variables)


def _expanded(path: str) -> str:
    return os.path.normpath(os.path.expanduser(path))


def _record() -> dict[str, Any]:
    return files.read_record(server_path("deployed.json"))


def _is_still_here(engine: str | None) -> bool:
    return engine in ("service", *engines.installed())


def _runner(engine: str) -> Container | Service:
    return Service() if engine == "service" else Container(engines.observe(engine))


def _choose(work: Work, engine: str) -> Container | Service:
    # An engine that is down today is no reason to move to another.
    if engine == "auto" and _is_still_here(_record().get("engine")):
        engine = _record()["engine"]
    if engine != "auto":
        return _runner(engine)
    for name in engines.installed():
        try:
            return _runner(name)
        except FleetmemError as error:
            work.warnings.append(f"Passed over: {error}")
    return Service()


def _check_backup_folder(folder: str | None) -> None:
    if folder and not (os.path.isdir(folder) and os.access(folder, os.W_OK)):
        raise FleetmemError(
            f"The backup folder {folder} is not a folder that this account can write to.",
            "Make it, mount its disk, or correct backup in the inventory.",
        )


def _check_port(listen: str) -> None:
    name, port = split_address(listen)
    family = socket.AF_INET6 if ":" in name else socket.AF_INET
    try:
        socket.create_server((name, port), family=family).close()
    except OSError as error:
        raise FleetmemError(
            f"The aggregator cannot listen on {listen}: {os.strerror(abs(error.errno or 0))}.",
            "Stop `fleetmem up` if it is running, or change sync_listen or page_listen.",
        ) from None


def _contents(source: str, generated: dict[str, str]) -> dict[str, bytes]:
    python = shlex.quote(server_path("bin/python"))
    launcher = f'#!/bin/sh\nexec {python} -m fleetmem "$@"\n'
    contents = {
        path: os.fsencode(text) for path, text in {**generated, "bin/fleetmem": launcher}.items()
    }
    for folder, _, names in os.walk(source):
        for path in (os.path.join(folder, name) for name in names):
            contents[os.path.relpath(path, source)] = files.read_bytes(path) or b""
    return contents


def _lay_out(contents: dict[str, bytes]) -> None:
    shutil.rmtree(server_path("agent"), ignore_errors=True)  # a module may have been dropped
    for path, data in contents.items():
        files.write_atomic(server_path(path), data, _mode(path), durable=False)


def _mode(path: str) -> int:
    """As in a checkout, so that a build by hand shares its layers. Settings may hold secrets."""
    if path.startswith("bin/"):
        return 0o700
    if path in (".env", "compose.override.yaml"):
        return 0o600
    return 0o755 if path.startswith("deploy/container/") else 0o644


def _starts_at_boot(units: dict[str, str]) -> bool:
    return not units or (
        user_units.are_written(units)
        and user_units.lingers()
        and all(user_units.running_and_enabled(*units))
    )


def _wait_until_healthy(runner: Container | Service) -> None:
    """Asked from inside, so that another program on the same port cannot answer for it."""
    deadline, times_down = time.monotonic() + _START_SECONDS, 0
    while True:
        if not runner.is_running():
            times_down += 1
        elif not attempt(server_path("bin/python"), "-c", _ASK_HEALTH).returncode:
            return
        if times_down > 2 or control.CANNOT_START in runner.log() or time.monotonic() > deadline:
            raise FleetmemError(f"The aggregator did not start. Its log ends:\n{runner.log()}")
        time.sleep(0.5)
