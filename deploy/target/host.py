"""The steps that make an account a host, and those that undo it."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
from typing import Any

from deploy.target.work import Work, attempt
from fleetmem.core import control, files
from fleetmem.core.errors import FleetmemError
from fleetmem.core.home import fleetmem_home, host_path
from fleetmem.host import connection, enrolment, runtime, settings, triggers, up_service
from fleetmem.host.programs import last_lines
from fleetmem.host.triggers import launchd, schedule
from fleetmem.host.triggers.schedule import Schedule


def install_runtime(work: Work) -> None:
    if runtime.install(work.dry_run):
        work.will(f"install runtime {runtime.version_of(runtime.host_side_files())}")


def link_program(work: Work) -> None:
    """A file of the user's by that name stays."""
    link = runtime.link_path()
    if not os.path.lexists(link) and work.will(f"link {link}"):
        os.makedirs(os.path.dirname(link), exist_ok=True)
        os.symlink(runtime.program_path(), link)


def configure(work: Work, chosen: dict[str, Any]) -> None:
    """What the inventory has never named is the user's own, set with `fleetmem config`."""
    record = host_path("rollout.json")
    named_before = files.read_record(record).get("settings", [])
    current = settings.load()
    own = {name: value for name, value in current._asdict().items() if name not in named_before}
    wanted = settings.parse({**own, **chosen})
    changed = [name for name in wanted._fields if getattr(wanted, name) != getattr(current, name)]
    dropped = [name for name in changed if name not in chosen]
    if dropped:
        work.warnings.append(
            f"No longer in the inventory, so at its default: {', '.join(dropped)}."
        )
    if changed and work.will(f"set {', '.join(changed)}"):
        from fleetmem.host.sync import apply_settings

        settings.save(wanted)
        apply_settings()
    if sorted(chosen) != named_before:
        work.put(record, json.dumps({"settings": sorted(chosen)}).encode())


def remove_up_service(work: Work) -> None:
    if control.has_up_service() and work.will("remove the service of `fleetmem up`"):
        up_service.remove()


def join(work: Work, addresses: list[str], server_key: str) -> None:
    remove_up_service(work)  # it would join this host to itself again
    pinned = files.read_bytes(host_path("known_hosts")) or b""
    is_current = (
        files.read_record(host_path("enrolment.json"))
        == enrolment.Enrolment(addresses, server_key)._asdict()
        and server_key.encode() in pinned
        and own_key(work)
    )
    if not is_current and work.will(f"pin the aggregator at {', '.join(addresses)}"):
        enrolment.join(addresses, server_key)


def own_key(work: Work) -> str | None:
    """The public half. The private one never leaves this machine."""
    printed = attempt("ssh-keygen", "-y", "-P", "", "-f", host_path("id_ed25519")).stdout
    return " ".join(printed.split()[:2]) or None


def wire_agents(work: Work, agents: list[str] | None) -> None:
    """None wires every agent that is found. A list wires those, and unwires the others."""
    if agents is None:
        _wiring(work, "install")
        return
    from fleetmem.host.integrations.install_record import InstallRecord

    wired = {agent for agent, workspace in InstallRecord(host_path()).wired if not workspace}
    for command, names in (("uninstall", sorted(wired - set(agents))), ("install", agents)):
        if names:
            _wiring(work, command, *(f"--agent={name}" for name in names))


def schedule_syncs(work: Work, choice: str, interval: int, environment: dict[str, str]) -> None:
    wanted = Schedule(choice, interval, {**schedule.agent_variables(), **environment})
    if not triggers.is_current(wanted) and work.will(f"schedule a sync every {interval} s"):
        triggers.install(wanted)
    if warning := triggers.fell_back():
        work.warnings.append(warning)


def sync(work: Work, if_unreachable: str) -> str | None:
    """Through the launcher and with an empty environment, as a timer would. Returns the trigger."""
    environ = schedule.load().environment
    own = {name: os.path.expanduser(value) for name, value in environ.items() if name != "PATH"}
    done = attempt(runtime.program_path(), "sync", env=own)
    unanswered = [line for line in done.stderr.splitlines() if connection.UNREACHABLE in line]
    if done.returncode and unanswered:
        raise FleetmemError(unanswered[0].removeprefix("fleetmem: "), if_unreachable)
    if done.returncode:
        raise FleetmemError(f"The sync failed:\n{last_lines(done)}")
    status = triggers.status()
    if status.problem:
        raise FleetmemError(status.problem, f"Run `{status.remedy}` there.")
    if "warning: " in done.stderr:
        work.warnings.append(done.stderr.partition("warning: ")[2].strip())
    if status.kind == "launchd":
        launchd.require_sync()
    return status.kind


def send_what_is_left(work: Work, force: bool) -> None:
    if work.dry_run or not enrolment.is_joined():
        return
    from fleetmem.host.collector import outbox

    done = _fleetmem("sync")
    if done.returncode and outbox.backlog().batches and not force:
        raise FleetmemError(
            f"This host holds sessions that it cannot send:\n{last_lines(done)}\n",
            "Bring the aggregator up, or pass `--data force=true` to discard them.",
        )


def stop(work: Work) -> None:
    if schedule.load().kind and work.will("remove the triggers"):
        triggers.remove()
    _wiring(work, "uninstall")


def remove_idle_runtime(work: Work) -> None:
    """On the aggregator's machine, unless that is a host too."""
    if not enrolment.is_joined() and runtime.uninstall(work.dry_run):
        work.will("remove the runtime")


def erase(work: Work) -> None:
    """The settings stay, so that exclusions hold if this host ever joins again."""
    names = [name for name in files.list_folder(host_path()) if name != "settings.json"]
    if not names or not work.will(f"delete the key, the outbox and the replica in {host_path()}"):
        return
    with files.Lock(host_path("sync.lock")):  # a sync that a hook began may still be writing
        for name in files.list_folder(host_path()):
            if os.path.isdir(host_path(name)) and not os.path.islink(host_path(name)):
                shutil.rmtree(host_path(name))
            elif name != "settings.json":
                files.remove(host_path(name))
    for folder in (host_path(), os.path.dirname(runtime.program_path()), fleetmem_home()):
        if os.path.isdir(folder) and not os.listdir(folder):
            os.rmdir(folder)


def _wiring(work: Work, *arguments: str) -> None:
    done = _fleetmem(*arguments, "--json", *(["--dry-run"] if work.dry_run else []))
    if not done.stdout.startswith("{"):
        raise FleetmemError(f"`fleetmem {arguments[0]}` failed:\n{last_lines(done)}")
    report = json.loads(done.stdout)
    verb = "wire" if arguments[0] == "install" else "unwire"
    if verb == "unwire" and report["runtime"]["changed"]:
        work.will("remove the runtime")
    for agent in report["agents"]:
        if agent["changed"]:
            work.will(f"{verb} {agent['agent']}")
            work.warnings += [f"{agent['agent']}: {step}" for step in agent["steps"]]
    errors = [f"{agent['agent']}: {agent['error']}" for agent in report["agents"] if agent["error"]]
    if errors:
        raise FleetmemError("\n".join(errors))


def _fleetmem(*arguments: str) -> subprocess.CompletedProcess[str]:
    """The version being rolled out, which in a dry run may not be installed yet."""
    source = os.path.dirname(os.path.dirname(os.path.dirname(runtime.__file__)))
    return attempt(sys.executable, "-E", "-B", "-m", "fleetmem", *arguments, cwd=source)
