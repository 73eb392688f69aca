"""A host that is never dialled has each fault. Its Fix alone must turn what is shown to well."""

import compileall
import json
import os
import shutil
import socket
import time
from pathlib import Path

import pytest

from fleetmem.aggregator import identity
from fleetmem.aggregator.api import control_socket
from fleetmem.aggregator.probes import host_facts
from fleetmem.aggregator.probes import run as probe_run
from fleetmem.cli.main import main
from fleetmem.core import mounts
from fleetmem.core.durations import DAY, HOUR
from fleetmem.core.home import host_path
from fleetmem.core.index import NoteIndex
from fleetmem.host import checks, doctor, enrolment, report, runtime, settings
from fleetmem.host.checks import disk, observe
from fleetmem.host.collector.collect import Collector
from fleetmem.host.recall import health
from fleetmem.host.replica.store import set_aside_root
from tests.support.fixes import Owner, commands_in, run, run_bound_by_modes
from tests.support.local import note_of
from tests.support.probing import new_key
from tests.support.stores import ClaudeSession

SYNC, DOCTOR = "fleetmem sync", "fleetmem doctor"


@pytest.fixture
def owner(aggregator, desk, monkeypatch):
    monkeypatch.setenv("PATH", os.environ["PATH"])  # commands add to it
    monkeypatch.setattr(compileall, "compile_dir", lambda *_, **__: None)  # slow, and not needed
    run(SYNC)
    owner = Owner(aggregator, desk)
    assert not owner.troubles()
    return owner


def set_probes(owner, *probes):
    policy = owner.host.policy.changed({"probes": probes})
    owner.aggregator.hosts.set_policy(owner.host, policy)
    run(SYNC)


def write(path, text=""):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)
    return Path(path)


def test_a_sync_that_changes_nothing_starts_no_run(owner, monkeypatch):
    write(host_path("outbox", "0000000001.refused"))
    report.send_after_change()
    owner.sees("backlog", "warn")
    monkeypatch.setattr(probe_run, "verify", lambda *_, **__: pytest.fail("It ran."))
    run(SYNC)
    owner.sees("backlog", "warn")


@pytest.mark.fix("checks.agents")
def test_removed_hooks_of_several_agents_and_places(owner, home):
    (home / "my work").mkdir()
    run("fleetmem install --agent claude-code --agent gemini-cli")
    run(f"fleetmem install --agent qwen-code --workspace '{home}/my work'")
    run("fleetmem install --legacy --agent antigravity")
    wired = Path(host_path("integrations.json")).read_text()
    for entry in (piece for each in json.loads(wired)["wired"] for piece in each["pieces"]):
        if entry["role"] in ("hooks", "mcp"):
            write(entry["path"], "{}")
    write(home / ".claude/settings.json", "{ oops")
    run(SYNC)
    fault = owner.sees("hooks")
    assert fault.remedy.startswith("Correct that file")
    write(home / ".claude/settings.json", "{}")
    owner.follows(fault, leaving_out="^(un)?install$")
    assert (
        json.loads(Path(host_path("integrations.json")).read_text())["wired"]
        == (json.loads(wired)["wired"])
    )

    write(home / ".gemini/settings.json", "{}")
    run(SYNC)
    run(commands_in(owner.sees("mcp").remedy)[0].replace(" install ", " uninstall "))
    assert not owner.troubles()


@pytest.mark.fix("checks.agents")
@pytest.mark.fix("checks.agents")
def test_hooks_that_are_switched_off_and_a_short_retention(owner, home):
    file = write(
        home / ".claude/settings.json", '{"disableAllHooks": true, "cleanupPeriodDays": 1}'
    )
    run("fleetmem install --agent claude-code")
    step, retention = owner.sees("hooks"), owner.sees("retention", "warn")
    assert f'Remove "disableAllHooks" from {file}' in step.remedy
    assert f'Set "cleanupPeriodDays": 3650 in {file}' in retention.remedy
    changed = json.loads(file.read_text()) | {"cleanupPeriodDays": 3650}
    del changed["disableAllHooks"]
    file.write_text(json.dumps(changed))
    owner.follows(step)
    owner.follows(retention)


@pytest.mark.fix("checks.agents")
@pytest.mark.parametrize(
    ("agent", "file", "text", "state"),
    [
        ("gemini-cli", ".gemini/settings.json", '{"hooksConfig": {"enabled": false}}', "fail"),
        ("opencode", ".config/opencode/opencode.json", '{"plugins": ["-*"]}', "fail"),
        ("pi", ".pi/agent/settings.json", '{"extensions": ["-extensions/fleetmem.js"]}', "fail"),
        ("pi", ".pi/agent/settings.json", '{"sessionDir": "here"}', "warn"),
    ],
)
def test_a_switch_fails_and_another_step_warns(owner, home, agent, file, text, state):
    file = write(home / file, text)
    run(f"fleetmem install --agent {agent}")
    step = owner.sees("hooks", state)
    kept = {k: v for k, v in json.loads(file.read_text()).items() if k not in json.loads(text)}
    file.write_text(json.dumps(kept))
    owner.follows(step, leaving_out="^pi ")


@pytest.mark.fix("checks.firing")
@pytest.mark.fix("checks.firing")
def test_hooks_that_are_silent_or_end_in_errors(owner, home):
    run("fleetmem install --agent claude-code")
    os.utime(host_path("integrations.json"), (time.time() - 2 * DAY,) * 2)
    ClaudeSession(home, start=time.time() - HOUR).prompt("Hello.")
    for error, state in ((None, "fail"), ("No index.", "warn")):
        if error:
            health.record("claude-code", "UserPromptSubmit", error)
        run(SYNC)
        first, last = commands_in(owner.sees("firing", state).remedy)
        run(first)
        health.record("claude-code", "UserPromptSubmit", None)  # as the next prompt does
        run(last)
        assert not owner.troubles()


@pytest.mark.fix("checks.access")
@pytest.mark.fix("checks.access")
@pytest.mark.parametrize(
    "closed",
    [".claude", "SESSION", "fleetmem/host/collector.db", "fleetmem/host/settings.json"],
)
def test_files_that_the_account_may_not_read(owner, home, closed):
    settings.save(settings.Settings())
    session = ClaudeSession(home).prompt("Hello.")
    path = session.path if closed == "SESSION" else home / closed
    path.chmod(0)
    run_bound_by_modes("sync")
    fault = owner.sees("access")
    assert str(path) in fault.detail
    assert set(owner.troubles()) <= {"access", "sync"}
    mend, _, sync = commands_in(fault.remedy)[0].rpartition(" && ")
    run(mend)
    assert run_bound_by_modes(*sync.split()[1:]).returncode == 0
    assert not owner.troubles()
    assert owner.aggregator.archive.with_id(session.id)


def test_a_host_that_cannot_even_connect_names_the_command_itself(owner):
    os.chmod(host_path(), 0)
    said = run_bound_by_modes("sync").stderr
    assert commands_in(said)[0] in run_bound_by_modes("doctor").stdout
    run(commands_in(said)[0])
    assert run_bound_by_modes("sync").returncode == 0


def test_a_closed_file_is_not_named_where_folders_are_excluded(owner, home):
    settings.save(settings.Settings(exclude_folders=("/work/acme",)))
    ClaudeSession(home, cwd="/work/acme").prompt("Hello.").path.chmod(0)
    run_bound_by_modes("sync")
    assert f"{home}/.claude/projects" in owner.sees("access").remedy
    assert "acme" not in json.dumps(owner.aggregator.hosts.contact(owner.host).report)


@pytest.mark.fix("checks.installation")
@pytest.mark.fix("checks.last_sync")
def test_a_sync_that_fails_says_why(owner):
    file = write(settings.path(), "{ oops")
    assert main(["sync"]) == 1
    assert str(file) in owner.sees("sync", "warn").detail
    fault = owner.sees("installation")
    assert commands_in(fault.remedy) == commands_in(owner.sees("sync", "warn").remedy)
    file.write_text("{}")
    owner.follows(fault)


def test_a_damaged_key_is_not_taken_for_one_that_is_not_enrolled(owner, capsys):
    key = write(host_path("id_ed25519"), "")
    assert main(["sync"]) == 1
    assert f"{key}, is damaged" in capsys.readouterr().err


@pytest.mark.fix("checks.installation")
@pytest.mark.parametrize("name", ["known_hosts", "id_ed25519"])
def test_a_missing_key(owner, name, capsys):
    os.remove(host_path(name))
    fault = next(result for result in doctor.run_probes() if result.name == "installation")
    join, *others = commands_in(fault.remedy)
    capsys.readouterr()
    run(join)
    key = capsys.readouterr().out.strip()
    with control_socket.serving(owner.aggregator):
        for command in others:
            run(command, NAME="desk", KEY=key)
    run(DOCTOR)
    assert not owner.troubles()


@pytest.mark.fix("checks.installation")
def test_a_damaged_program(owner, home):
    run("fleetmem install --no-agents")
    next(home.glob("fleetmem/runtime/*/fleetmem/host/sync.py")).unlink()
    report.send_after_change()
    owner.follows(owner.sees("installation"))


@pytest.mark.fix("checks.judge")
def test_a_check_that_cannot_run(owner, monkeypatch):
    write(host_path("guards.json"), "{ oops")
    report.send_after_change()
    owner.follows(owner.sees("guards"))
    with monkeypatch.context() as old_version:
        old_version.setattr(checks.load("disk"), "observe", lambda _: {}["bug"])
        report.send_after_change()
    owner.follows(owner.sees("disk"))


@pytest.mark.parametrize("damage", [b"{ oops", b"\xff\xfe\x00"])
def test_a_damaged_record_of_the_wiring(owner, damage):
    run("fleetmem install --agent claude-code")
    record = Path(host_path("integrations.json"))
    record.write_bytes(damage)
    report.send_after_change()
    fault = owner.sees("agents")
    assert str(record) in fault.detail and "On desk: Delete it" in fault.remedy
    record.unlink()
    owner.follows(fault)


@pytest.mark.fix("checks.last_sync")
@pytest.mark.fix("checks.backlog")
@pytest.mark.fix("checks.changes")
@pytest.mark.fix("checks.replica")
def test_work_that_waits_for_a_sync(owner, home, clock):
    ClaudeSession(home).prompt("Hello.")
    known = enrolment.load()
    enrolment.join(known.addresses, new_key())
    assert main(["sync"]) == 1
    run("fleetmem add-note 'The NAS has four disks.'")
    enrolment.join(*known)
    clock.advance(2 * DAY)
    report.send_after_change()
    found = [owner.sees(name) for name in ("sync", "backlog", "changes")]
    found.append(owner.sees("replica", "warn"))
    assert {commands_in(fault.remedy)[-1] for fault in found} == {SYNC}
    owner.follows(found[1])


@pytest.mark.fix("checks.last_sync")
def test_a_host_that_has_never_synced(aggregator, desk):
    owner = Owner(aggregator, desk)
    owner.follows(owner.sees("sync"))


@pytest.mark.fix("checks.backlog")
@pytest.mark.fix("checks.changes")
def test_what_was_refused_or_set_aside(owner):
    write(host_path("outbox", "0000000001.refused"))
    write(host_path("changes", "0000000001-a.refused"))
    write(f"{set_aside_root()}/Meta/memory.md")
    report.send_after_change()
    run(commands_in(owner.sees("backlog", "warn").remedy)[0])
    owner.follows(owner.sees("changes", "warn"))


@pytest.mark.fix("checks.replica")
@pytest.mark.parametrize("name", ["index.db", "replica"])
def test_a_damaged_replica(owner, name):
    shutil.rmtree(host_path(name)) if name == "replica" else write(host_path(name), "oops" * 999)
    report.send_after_change()
    owner.follows(owner.sees("replica"))


@pytest.mark.fix("checks.replica")
def test_a_python_without_fts5(owner, monkeypatch):
    with monkeypatch.context() as old_python:
        old_python.setattr("fleetmem.core.index.database.has_fts5", lambda: False)
        os.remove(host_path("index.db"))
        run(SYNC)
        report.send_after_change()
    owner.follows(owner.sees("replica", "warn"))
    with NoteIndex(host_path("index.db"), readonly=True) as index:
        assert index.searchable


@pytest.mark.fix("checks.disk")
def test_a_disk_that_is_nearly_full(owner, monkeypatch):
    with monkeypatch.context() as full:
        full.setattr(disk, "free_bytes", lambda _: 100 * disk.MIB)
        report.send_after_change()
    owner.follows(owner.sees("disk", "warn"))


@pytest.mark.fix("checks.disk")
def test_state_on_a_network_share(owner, home, monkeypatch):
    share, local = home / "share", home / "local"
    share.mkdir()
    os.rename(host_path(), share / "host")
    monkeypatch.setenv("FLEETMEM_HOME", str(share))
    table = write(home / "mounts", f"/dev/sda / ext4 rw 0 0\nnas:/home {share} nfs4 rw 0 0\n")
    monkeypatch.setattr(mounts, "MOUNT_TABLE", str(table))
    report.send_after_change()
    fault = owner.sees("disk")
    share.rename(local)
    monkeypatch.setenv("FLEETMEM_HOME", str(local))
    owner.follows(fault, leaving_out="triggers")


@pytest.mark.fix("checks.extras")
@pytest.mark.fix("checks.extras")
def test_a_file_that_is_missing_and_then_old(owner, home):
    set_probes(owner, {"name": "dump", "file": "~/dump", "max_age": "1h"})
    for _ in range(2):
        fault = owner.sees("dump")
        (home / "dump").touch()
        owner.follows(fault)
        os.utime(home / "dump", (0, 0))
        run(SYNC)


@pytest.mark.fix("checks.extras")
@pytest.mark.parametrize("seen_from", ["host", "aggregator"])
def test_a_closed_port(owner, seen_from):
    with socket.socket() as service:
        service.bind(("127.0.0.1", 0))
        port = {"name": "web", "port": service.getsockname()[1], "address": "127.0.0.1"}
        set_probes(owner, {**port, "seen_from": seen_from})
        report.send_after_change()
        fault = owner.sees("web")
        service.listen()
        owner.follows(fault, leaving_out="^ss ")


@pytest.mark.fix("checks.sessions")
@pytest.mark.fix("checks.sessions")
def test_a_file_or_a_record_that_is_not_understood(owner, home):
    unknown = write(ClaudeSession(home).path.with_suffix(".pb"), "\x08\x01")
    run(SYNC)
    fault = owner.sees("formats")
    assert str(unknown) in fault.detail
    owner.follows(fault)

    session = ClaudeSession(home).prompt("Hello.")
    session.path.write_text(session.path.read_text() + "a broken line\n")
    run(SYNC)
    fault = owner.sees("formats", "warn")
    session.path.rename(home / "damaged")
    owner.follows(fault)


@pytest.mark.fix("checks.sessions")
def test_a_store_that_a_variable_has_moved(owner, home, monkeypatch):
    session = ClaudeSession(home / "elsewhere").prompt("Hello.")
    for has_ended in (False, True):
        health.record(
            "claude-code", "Stop", None, health.Turn(session.id, str(session.path), has_ended)
        )
    run(SYNC)
    fault = owner.sees("formats")
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / "elsewhere/.claude"))
    owner.follows(fault)
    assert owner.aggregator.archive.with_id(session.id)


@pytest.mark.fix("checks.guards")
def test_a_guard_that_is_invalid(owner):
    lesson = "- Never destroy a pool.\n  - guard: `{}`\n"
    note = write(owner.aggregator.vault.root / "Meta/lessons.md", lesson.format("*"))
    run(SYNC)
    fault = owner.sees("guards", "warn")
    note.write_text(lesson.format(commands_in(fault.remedy)[0]))
    owner.follows(fault, leaving_out="^zfs")


@pytest.mark.fix("probes.checked_facts")
def test_a_fact_whose_check_fails(owner, home):
    fact = f"- Dumps go to the home.\n  - machine: desk\n  - check: `file:{home}/dump`\n"
    write(owner.aggregator.vault.root / "Meta/memory.md", fact)
    run(SYNC)
    fault = owner.sees("facts", "warn")
    (home / "dump").touch()
    with control_socket.serving(owner.aggregator):
        owner.follows(fault)


@pytest.mark.fix("of_host.freshness")
def test_a_collector_that_believes_it_has_read_a_session(owner, home, clock, monkeypatch):
    ClaudeSession(home).prompt("Hello.")
    clock.advance(observe.REUSE_SECONDS)
    with monkeypatch.context() as broken:
        broken.setattr(Collector, "_deliver", lambda *_: None)
        run(SYNC)
    sync, remove = commands_in(owner.sees("freshness").remedy)
    run(f"{remove} && {sync}")
    assert not owner.troubles()


@pytest.mark.fix("of_host.freshness")
@pytest.mark.parametrize("other_choice", ["forget", "rebuild"])
def test_a_deleted_note(owner, home, other_choice):
    session = ClaudeSession(home).prompt("Hello.")
    run(SYNC)
    note_of(owner.aggregator, {"id": session.id}).unlink()
    probe_run.verify(owner.aggregator)
    (command,) = [
        c for c in commands_in(owner.sees("freshness", "warn").remedy) if other_choice not in c
    ]
    with control_socket.serving(owner.aggregator):
        run(command)
    probe_run.verify(owner.aggregator)
    assert not owner.troubles()


@pytest.mark.fix("of_host.key")
def test_a_cloned_machine(owner, home, monkeypatch, capsys):
    original, clone = home / "fleetmem", home / "clone"
    shutil.copytree(original / "host", clone / "host")

    def on(machine, command, **placeholders):
        monkeypatch.setenv("FLEETMEM_HOME", str(machine))
        capsys.readouterr()
        run(command.replace(str(original), str(machine)), **placeholders)
        return capsys.readouterr().out.strip()

    for machine in (original, clone, original):
        on(machine, SYNC)
    rekey, replace, add, sync = commands_in(owner.sees("key").remedy)
    keys = [on(machine, rekey) for machine in (clone, original)]
    with control_socket.serving(owner.aggregator):
        on(original, add, NAME="clone", KEY=keys[0])
        on(original, replace, KEY=keys[1])
    for machine in (clone, original):
        on(machine, sync)
    assert not owner.troubles()


@pytest.mark.fix("of_host.version")
def test_an_older_version(owner, monkeypatch):
    with monkeypatch.context() as older:
        older.setattr(report, "__version__", "0.0.1")
        run(SYNC)
    owner.follows(owner.sees("version", "warn"))
    assert os.path.exists(runtime.program_path())


@pytest.mark.fix("host.doctor")
def test_an_aggregator_with_another_key(owner):
    addresses = enrolment.load().addresses
    enrolment.join(addresses, new_key())
    fault = doctor.run_probes()[0]
    join, _ = commands_in(fault.remedy)
    run(f"{join} {addresses[0]} --server-key KEY", KEY=identity.public_line(owner.aggregator.key))
    run(DOCTOR)


@pytest.mark.fix("probes.judge")
def test_a_host_that_cannot_be_judged(owner, monkeypatch):
    def hangs(*_):
        raise OSError(5, "Input/output error", "/vault")

    with monkeypatch.context() as broken:
        broken.setattr(host_facts, "facts_of", hangs)
        run(SYNC)
        assert "its disk" in owner.sees("probes").remedy
    run(SYNC)
    assert not owner.troubles()
