"""`install` and `uninstall` as whole processes, from a copy of the host side as on a real host."""

import json
import shutil
import subprocess
import sys

import pytest

from fleetmem import __version__
from fleetmem.cli.main import main
from fleetmem.host import runtime, triggers
from fleetmem.host.integrations.agents import claude_code
from fleetmem.host.triggers import schedule

SETTINGS = '{\n    "model": "opus",\n    "hooks": {"Stop": [{"hooks": [{"command": "mine"}]}]}\n}'


def tree(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_runtime_works_without_its_source_or_an_environment_and_removes_itself(tmp_path):
    home, upload = tmp_path / "Zoë's home", tmp_path / "upload"
    (home / ".claude").mkdir(parents=True)
    for name, data in runtime.host_side_files().items():
        (upload / name).parent.mkdir(parents=True, exist_ok=True)
        (upload / name).write_bytes(data)
    assert not (upload / "fleetmem/aggregator").exists()
    install = [sys.executable, "-S", "-m", "fleetmem", "install", "--json"]
    first = json.loads(subprocess.check_output(install, cwd=upload, env={"HOME": str(home)}))
    shutil.rmtree(upload)
    program = home / ".local/share/fleetmem/bin/fleetmem"
    assert first["changed"] and first["runtime"]["path"] == str(program)

    def run(*arguments):
        return subprocess.check_output([program, *arguments], cwd="/", env={}).decode()

    assert run("--version") == f"fleetmem {__version__}\n"
    assert not json.loads(run("install", "--no-agents", "--json"))["changed"]
    (claude,) = [a for a in json.loads(run("install", "--json"))["agents"] if "claude" in str(a)]
    assert claude["changed"] == []
    kept = home / ".local/share/fleetmem/host/id_ed25519"
    assert kept.parent.stat().st_mode & 0o777 == 0o700
    kept.write_text("key")
    assert "runtime: removed" in run("uninstall")
    assert [path for path, data in tree(home).items() if data is not False] == [kept]


@pytest.fixture
def fleetmem(capsys, monkeypatch):
    """Runs a command in this process, with a runtime of one file and no agent on the PATH."""
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr(runtime, "host_side_files", lambda: {"fleetmem/__init__.py": b""})

    def run(*arguments, code=0):
        assert main([str(argument) for argument in arguments]) == code
        printed = capsys.readouterr()
        return json.loads(printed.out) if "--json" in arguments else printed.out + printed.err

    return run


@pytest.fixture
def settings(home):
    path = home / ".claude/settings.json"
    path.parent.mkdir()
    path.write_text(SETTINGS)
    return path


def test_broken_settings_fail_the_install_and_keep_their_bytes(fleetmem, settings):
    broken = SETTINGS.replace("]}\n}", "]},\n}")
    settings.write_text(broken)
    assert f"{settings}, line " in fleetmem("install", code=1)
    assert not fleetmem("install", "--json", code=1)["ok"]
    assert settings.read_text() == broken


def test_installing_twice_adds_one_hook_and_uninstall_restores_the_file(fleetmem, settings):
    assert fleetmem("install", "--json")["changed"]
    assert not fleetmem("install", "--json")["changed"]
    theirs, ours = json.loads(settings.read_text())["hooks"]["Stop"]
    assert theirs == {"hooks": [{"command": "mine"}]}
    assert runtime.program_path() in ours["hooks"][0]["command"]
    assert fleetmem("uninstall", "--json")["changed"]
    assert not fleetmem("uninstall", "--json")["changed"]
    assert settings.read_text() == SETTINGS


def test_dry_runs_list_the_files_and_change_nothing(fleetmem, settings, home):
    for command in ("install", "uninstall"):
        before = tree(home)
        assert str(settings) in fleetmem(command, "--dry-run")
        assert fleetmem(command, "--dry-run", "--json")["runtime"]["changed"]
        assert tree(home) == before
        fleetmem(command)


def test_no_agents_installs_only_the_runtime(fleetmem, settings):
    assert fleetmem("install", "--no-agents", "--json")["changed"]
    assert settings.read_text() == SETTINGS


def test_selectors_keep_the_runtime_and_none_unwires_every_workspace(fleetmem, home, tmp_path):
    kept, deleted = tmp_path / "kept", tmp_path / "deleted"
    for folder in (kept, deleted):
        folder.mkdir()
        fleetmem("install", "--agent", "claude-code", "--workspace", folder)
    shutil.rmtree(deleted)
    assert "trust the fleetmem hooks" in fleetmem("install", "--agent", "Codex")
    assert "runtime: kept" in fleetmem("uninstall", "--agent", "codex")
    assert not (home / ".codex").exists() and (kept / ".mcp.json").exists()
    fleetmem("uninstall")
    assert tree(kept) == {} and not deleted.exists()
    assert not any(tree(home).values())


def test_runtime_stays_while_an_agent_cannot_be_unwired(fleetmem, settings):
    fleetmem("install")
    settings.write_text(settings.read_text() + ",")
    assert "runtime: kept" in fleetmem("uninstall", code=1)
    assert shutil.which(runtime.program_path())


def test_triggers_go_only_with_the_runtime(fleetmem):
    fleetmem("install")
    triggers.install(schedule.Schedule("none"))
    fleetmem("uninstall", "--agent", "codex")
    fleetmem("uninstall", "--dry-run")
    assert triggers.status().kind == "none"
    fleetmem("uninstall")
    assert triggers.status().kind is None


def test_legacy_wires_antigravity_even_where_none_is_found(fleetmem, home):
    assert "No agent was found" in fleetmem("install")
    fleetmem("install", "--legacy")
    assert "fleetmem" in (home / ".gemini/antigravity/mcp_config.json").read_text()
    fleetmem("uninstall", "--legacy")
    assert not (home / ".gemini").exists()


@pytest.mark.parametrize(
    "arguments", ["--agent claude", "--workspace nowhere", "--workspace=", "--no-agents --legacy"]
)
def test_wrong_usage_changes_nothing(arguments, home):
    with pytest.raises(SystemExit, match="2"):
        main(["install", *arguments.split()])
    assert tree(home) == {}


def test_install_repairs_the_runtime_and_keeps_one_earlier_version(fleetmem, home, monkeypatch):
    versions = []
    for release in (b"a = 1", b"a = 2", b"a = 3"):
        contents = {"fleetmem/__init__.py": release}
        monkeypatch.setattr(runtime, "host_side_files", contents.copy)
        versions.append(home / "fleetmem/runtime" / runtime.version_of(contents))
        fleetmem("install")
    damaged = versions[-1] / "fleetmem/__init__.py"
    damaged.write_text("")
    assert fleetmem("install", "--json")["changed"]
    assert damaged.read_text() == "a = 3"
    assert [folder.exists() for folder in versions] == [False, True, True]


@pytest.mark.parametrize("broken", [b'{"model": ', b"\xff\xfe{\x00", b"[]"])
def test_a_broken_file_that_was_never_wired_stops_no_uninstall(fleetmem, settings, broken):
    fleetmem("install", "--no-agents")
    settings.write_bytes(broken)
    assert "runtime: removed" in fleetmem("uninstall")
    assert settings.read_bytes() == broken


def test_an_upgrade_brings_a_new_hook_to_every_wired_folder(home, tmp_path, monkeypatch):
    monkeypatch.setattr(runtime, "install", lambda dry_run: False)
    with monkeypatch.context() as older:
        older.delitem(claude_code._HOOKS, "PreToolUse")
        for where in ([], ["--workspace", str(tmp_path)]):
            assert main(["install", "--agent", "claude-code", *where]) == 0
    assert main(["install"]) == 0
    for path in (home / ".claude/settings.json", tmp_path / ".claude/settings.local.json"):
        assert "hook claude-code PreToolUse" in path.read_text()
