"""macOS cannot run here, so `launchctl` is a script that keeps its jobs in a folder."""

import os
import plistlib
import subprocess
import sys

import pytest

from fleetmem.core import control, files
from fleetmem.core.errors import FleetmemError
from fleetmem.core.home import host_path
from fleetmem.host import up_service
from fleetmem.host.triggers import launchd

LAUNCHCTL = """#!/bin/sh
case $1 in
bootstrap) cp "$3" "$HOME/loaded/" ;;
bootout) rm "$HOME/loaded/${2##*/}.plist" ;;
print) test -e "$HOME/loaded/${2##*/}.plist" ;;
kickstart) cp "$HOME/next-sync.json" "$FLEETMEM_HOME/host/last-sync.json" ;;
esac
"""


@pytest.fixture(autouse=True)
def loaded(home, monkeypatch):
    files.write_atomic(f"{home}/bin/launchctl", LAUNCHCTL.encode(), 0o755)
    monkeypatch.setenv("PATH", f"{home}/bin:{os.environ['PATH']}")
    monkeypatch.setattr(sys, "platform", "darwin")
    (home / "loaded").mkdir()
    return home / "loaded"


def test_the_service_starts_up_with_its_flags_and_variables_and_is_removed(
    home, loaded, monkeypatch
):
    python = home / "my venv/python"
    files.write_atomic(str(python), b'#!/bin/sh\necho "$@"; env\n', 0o755)
    monkeypatch.setattr(sys, "executable", str(python))
    monkeypatch.setenv("FLEETMEM_DREAM__API_KEY", "it's $secret")
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", "/work/claude")
    monkeypatch.setenv("GITHUB_TOKEN", "not ours")
    up_service.require_manager()
    up_service.install(["--vault=/my notes"])

    plist = (loaded / "fleetmem.up.plist").read_bytes()
    job = plistlib.loads(plist)
    assert job["RunAtLoad"] and job["KeepAlive"]
    assert b"secret" not in plist
    assert os.stat(job["ProgramArguments"][0]).st_mode & 0o077 == 0
    ran = subprocess.check_output(job["ProgramArguments"], env={}, text=True).splitlines()
    assert ran[0] == "-P -m fleetmem up --vault=/my notes"
    assert {"FLEETMEM_DREAM__API_KEY=it's $secret", "CLAUDE_CONFIG_DIR=/work/claude"} <= set(ran)
    assert "GITHUB_TOKEN=not ours" not in ran

    up_service.remove()
    assert not control.has_up_service()
    assert [*loaded.iterdir(), *(home / "Library/LaunchAgents").iterdir()] == []


def test_the_service_of_another_home_is_not_replaced(home, monkeypatch):
    up_service.install([])
    monkeypatch.setenv("FLEETMEM_HOME", str(home / "other"))
    with pytest.raises(FleetmemError, match="another FLEETMEM_HOME"):
        up_service.require_manager()


def test_a_sync_that_fails_only_under_launchd_names_the_privacy_setting(home):
    def sync_under_launchd(error):
        files.write_record(host_path("last-sync.json"), {"error": None})
        os.utime(host_path("last-sync.json"), (0, 0))
        files.write_record(f"{home}/next-sync.json", {"error": error})
        launchd.require_sync()

    sync_under_launchd(None)
    with pytest.raises(FleetmemError, match=r"No route to host.*Local Network"):
        sync_under_launchd("No route to host")
