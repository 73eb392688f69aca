"""The inventory's own probes that run on the host: systemd units, ports and files.

A probe is a dict with the fields of the aggregator's `ExtraProbe` that are not at their defaults.
"""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterator
from typing import Any

from fleetmem.core.durations import spoken
from fleetmem.core.probe_result import Result, as_optional, fail, ok, skipped
from fleetmem.core.untrusted_json import UntrustedJson
from fleetmem.host.checks.contract import Context
from fleetmem.host.checks.observe import Observation

Probe = dict[str, Any]

NO_SYSTEMD = "unknown, since no systemd answers"

_NOT_INSTALLED = "not installed"
_SECONDS_EACH = 3
_MAX_PROBES = 64


def observe(observation: Observation) -> dict[str, Any]:
    if not observation.probes:
        return {}
    from concurrent.futures import ThreadPoolExecutor

    probes = observation.probes[:_MAX_PROBES]
    with ThreadPoolExecutor(len(probes)) as pool:
        answers = list(pool.map(answer, probes))
    for probe, state in zip(probes, answers):
        if "file" in probe:
            observation.watch(os.path.expanduser(probe["file"]))
        elif state["fault"]:
            observation.do_not_reuse()
    return {"answers": answers}


def judge(observed: UntrustedJson, context: Context) -> Iterator[Result]:
    answers = {state.exact("target"): state for state in observed.records("answers")}
    for probe in context.probes:
        state = answers.get(_target(probe))
        yield context.ending_in_doctor(judge_one(probe, state, context.now, context.where))


def judge_one(probe: Probe, state: UntrustedJson | None, now: float, where: str) -> Result:
    name = name_of(probe)
    if state is None:
        result = skipped(name, "The host has not run it yet.")
    elif "unit" in probe:
        result = _judge_unit(name, probe, state.text("fault"), where)
    elif "port" in probe:
        result = _judge_port(name, probe, state.text("fault"), where)
    else:
        result = _judge_file(name, probe, state, now, where)
    return as_optional(result) if probe.get("optional") else result


def name_of(probe: Probe) -> str:
    kind = next(kind for kind in ("unit", "port", "file") if kind in probe)
    return str(probe.get("name") or f"{kind} {probe[kind]}")


def answer(probe: Probe, seconds: float = _SECONDS_EACH) -> dict[str, Any]:
    if "unit" in probe:
        state = {"fault": unit_fault(probe["unit"], bool(probe.get("user")))}
    elif "port" in probe:
        address = probe.get("address", "localhost")
        state = {"fault": port_fault(address, probe["port"], seconds)}
    else:
        state = _file_state(probe["file"])
    return {"target": _target(probe), **state}


def port_fault(address: str, port: int, seconds: float) -> str:
    """Empty if the port accepts a connection."""
    import socket

    try:
        socket.create_connection((address, port), timeout=seconds).close()
    except (OSError, UnicodeError) as error:
        return str(getattr(error, "strerror", None) or error)
    return ""


def _file_state(path: str) -> dict[str, Any]:
    try:
        return {"fault": "", "changed_at": os.stat(os.path.expanduser(path)).st_mtime}
    except OSError as error:
        return {"fault": error.strerror}


def _target(probe: Probe) -> str:
    return "|".join(
        str(probe.get(part, "")) for part in ("unit", "user", "address", "port", "file")
    )


def unit_fault(unit: str, is_users: bool) -> str:
    from fleetmem.host import programs

    command = ["systemctl", *["--user"] * is_users, "show", "-p", "LoadState,ActiveState", "--"]
    environ = {"XDG_RUNTIME_DIR": f"/run/user/{os.getuid()}", **os.environ}
    shown = programs.attempt(*command, unit, env=environ, timeout=_SECONDS_EACH).stdout
    states = dict(line.partition("=")[::2] for line in shown.split())
    if states.get("LoadState") == "not-found":
        return _NOT_INSTALLED
    state = states.get("ActiveState", NO_SYSTEMD)
    return "" if state in ("active", "reloading") else state


def _judge_unit(name: str, probe: Probe, fault: str, where: str) -> Result:
    unit = probe["unit"]
    if not fault:
        return ok(name, f"{unit} is active.")
    control = "systemctl --user" if probe.get("user") else "sudo systemctl"
    remedy = f"Run `{control} restart {shlex.quote(unit)}` {where}."
    if fault == _NOT_INSTALLED:
        remedy = f"Install and start it {where}, or correct the probe in the inventory."
    elif fault == NO_SYSTEMD:
        remedy = "In the inventory, probe its port or a file that it writes instead."
        if probe.get("user"):
            remedy += f" If there is a systemd, run `sudo loginctl enable-linger $USER` {where}."
    return fail(name, f"{unit} is {fault}.", "It is active.", remedy)


def _judge_port(name: str, probe: Probe, fault: str, where: str) -> Result:
    port = f"Port {probe['port']} of {probe.get('address', 'localhost')}"
    if not fault:
        return ok(name, f"{port} is open.")
    remedy = f"Start its service; `ss -ltn` {where} lists what is listening."
    return fail(name, f"{port} is closed: {fault}.", "It accepts a connection.", remedy)


def _judge_file(name: str, probe: Probe, state: UntrustedJson, now: float, where: str) -> Result:
    path, limit = probe["file"], probe.get("max_age")
    remedy = f"Run the job that writes it {where}."
    if fault := state.text("fault"):
        return fail(name, f"{path}: {fault}.", "It exists.", remedy)
    age = now - (state.number("changed_at") or 0)
    detail = f"{path} changed {spoken(age)} ago."
    if limit is not None and age > limit:
        return fail(name, detail, f"Within {spoken(limit)}.", remedy)
    return ok(name, detail)
