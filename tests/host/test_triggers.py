"""What the schedulers are given. tests/fleet runs it under real systemd and cron."""

import os
import plistlib
import subprocess
import sys

import pytest

import fleetmem
from fleetmem.core.errors import FleetmemError
from fleetmem.host import runtime, triggers
from fleetmem.host.triggers import cron, launchd, schedule, systemd, watched
from tests.support.stores import AntigravityIndex, ClaudeSession

CRONTAB = """#!/bin/sh
if [ "$1" = - ]; then cat >"$HOME/table"
elif [ -e "$HOME/denied" ]; then echo "not allowed" >&2; exit 1
elif [ -e "$HOME/table" ]; then cat "$HOME/table"
else echo "no crontab for dev" >&2; exit 1
fi
"""


def write_program(path, text):
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "w") as file:
        file.write(text)
    os.chmod(path, 0o755)


@pytest.fixture
def table(home, monkeypatch):
    """A scripted crontab, since the real one is the caller's own."""
    write_program(f"{home}/bin/crontab", CRONTAB)
    monkeypatch.setenv("PATH", f"{home}/bin:{os.environ['PATH']}")
    return home / "table"


def remote(verb, stdin=""):
    source = os.path.dirname(os.path.dirname(fleetmem.__file__))
    environ = {**os.environ, "PYTHONPATH": source, "SSH_ORIGINAL_COMMAND": verb}
    command = [sys.executable, "-m", "fleetmem", "remote"]
    return subprocess.run(command, env=environ, input=stdin, capture_output=True, text=True)


def test_a_database_is_watched_through_its_log(home):
    with AntigravityIndex(home) as index:
        assert f"PathModified={index.path}-wal\n" in systemd.units(300)[systemd.WATCH]


def test_only_the_latest_projects_are_watched(home):
    folders = [ClaudeSession(home, cwd=f"/p{n}").prompt("Hi").path.parent for n in range(200)]
    for age, folder in enumerate(folders):
        os.utime(folder, (1e9 - age, 1e9 - age))
    latest = map(str, folders[: watched.MAX_PROJECT_FOLDERS])
    assert set(watched.paths()) == {*latest, f"{home}/.claude/projects", runtime.program_path()}


def test_a_folders_name_cannot_add_to_the_unit(home):
    for name in ("a\nUnit=other.service", "ends in\\", "100%h"):
        (home / ".claude/projects" / name).mkdir(parents=True)
    unit = systemd.units(300)[systemd.WATCH]
    assert "other.service" not in unit
    assert "\\\n" not in unit
    assert "/100%%h\n" in unit


@pytest.mark.parametrize(
    ("interval", "calendar", "times"),
    [
        (10, "*:*:0/10", "*/1 * * * *"),
        (90, "*:0/1", "*/1 * * * *"),
        (300, "*:0/5", "*/5 * * * *"),
        (7200, "0/2:00", "0 */2 * * *"),
        (86400, "daily", "0 0 * * *"),
    ],
)
def test_an_interval_is_rounded_down_to_the_calendar(interval, calendar, times):
    assert f"OnCalendar={calendar}\n" in systemd.units(interval)[systemd.TIMER]
    assert cron.line(interval).startswith(f"{times} ")


@pytest.mark.parametrize("unescapes", [True, False], ids=["vixie", "busybox"])
def test_the_cron_line_runs_with_no_environment_from_any_folder(home, monkeypatch, unescapes):
    state = home / "it's 100% $mine"
    monkeypatch.setenv("FLEETMEM_HOME", str(state))
    (state / "host").mkdir(parents=True)
    write_program(runtime.program_path(), '#!/bin/sh\necho "$@"\n')
    command = cron.line(60).split(maxsplit=5)[5]
    assert "%" not in command.replace("\\%", "")
    command = command.replace("\\%", "%") if unescapes else command
    subprocess.run(["/bin/sh", "-c", command], env={}, check=True)
    assert (state / "host/last-trigger.log").read_text() == "triggers run\n"


@pytest.mark.parametrize("own", [b"", b"MAILTO=me\n\n# caf\xe9\r\n@reboot true # fleetmem\n"])
def test_the_users_own_jobs_stay(table, own):
    if own:
        table.write_bytes(own)
    cron.install(60)
    cron.install(300)
    assert table.read_bytes() == own + f"{cron.line(300)}\n".encode()
    assert cron.is_current(300)
    assert not cron.is_current(60)
    cron.remove()
    assert table.read_bytes() == own


def test_a_crontab_that_cannot_be_read_is_not_overwritten(home, table):
    table.write_text("@daily backup\n")
    (home / "denied").touch()
    with pytest.raises(FleetmemError, match="not allowed"):
        cron.install(60)
    assert table.read_text() == "@daily backup\n"


def test_a_line_that_was_commented_out_is_reported(table):
    schedule.save(schedule.Schedule(kind="cron"))
    table.write_text(f"#{cron.line(300)}\n")
    status = triggers.status()
    assert not status.parts["entry"]
    assert status.remedy.endswith("triggers install")


def test_no_triggers_is_a_problem_unless_it_was_chosen():
    assert triggers.status().problem
    triggers.install(schedule.Schedule(choice="none"))
    assert triggers.status()[::3] == ("none", "")


def test_the_launch_agent_has_a_timer_and_a_watch(home):
    session = ClaudeSession(home).prompt("Hi")
    job = plistlib.loads(launchd.job(120))
    assert job["ProgramArguments"] == [runtime.program_path(), "triggers", "run"]
    assert job["StartInterval"] == 120
    assert str(session.path.parent) in job["WatchPaths"]


def test_unattended_runs_get_the_agents_variables_and_the_users_programs(home, monkeypatch):
    monkeypatch.setattr(os, "environ", {"HOME": str(home), "PATH": "/usr/bin"})
    schedule.enter_environment({"CLAUDE_CONFIG_DIR": "~/work", "PATH": "~/node/bin:~/go/bin"})
    assert os.environ["CLAUDE_CONFIG_DIR"] == f"{home}/work"
    first = [f"{home}/node/bin", f"{home}/go/bin", "/usr/bin", f"{home}/.local/bin"]
    assert os.environ["PATH"].split(":")[:4] == first


@pytest.mark.parametrize("verb", ["", "sh", "report ", "report; id", "REPORT", "sync --quiet"])
def test_the_forced_command_takes_only_its_own_verbs(verb):
    done = remote(verb)
    assert (done.returncode, done.stdout) == (1, "")
    assert "report, sync, model" in done.stderr


@pytest.mark.parametrize("stdin", ["[]", "{", "[" * 100_000], ids=["list", "cut", "deep"])
def test_a_request_must_be_a_json_object(stdin):
    done = remote("report", stdin)
    assert done.returncode == 1
    assert "not a JSON object" in done.stderr
