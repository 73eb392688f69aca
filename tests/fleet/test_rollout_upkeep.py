"""Living with a rolled-out aggregator: files, downtime, another vault, another machine."""

import json
import re

import pytest

from tests.fleet.lab.kinds import BASE_IMAGE
from tests.fleet.rollout import STATE, Fleet, add_session

pytestmark = [pytest.mark.timeout(900), pytest.mark.xdist_group("upkeep")]

FACT = "The pool is named tank"


@pytest.fixture(scope="module")
def pair(lab):
    lab.add_host("old", "podman").run("mkdir 'other disk'")
    add_session(lab.add_host("desk", "systemd"), "From the first day.")
    settings = {"base_image": BASE_IMAGE, "backup": {"folder": "~/other disk"}}
    fleet = Fleet(lab, {"aggregator": {"old": settings}, "workstations": {"desk": {}}})
    fleet.first_run = fleet.roll_out()
    fleet.fleetmem(fleet.desk, "add-note", FACT)
    return fleet


def test_a_login_finds_the_program_and_the_summary_names_the_vault(pair):
    for host in (pair.old, pair.desk):
        host.run("cp /etc/skel/.profile .")
        assert host.ssh("bash -lc 'fleetmem --version'").stdout.startswith("fleetmem ")
    assert "Its vault is /home/dev/fleetmem-vault." in pair.first_run.stderr


def test_files_that_are_named_are_those_of_the_machine(pair):
    old = pair.old
    assert pair.fleetmem(old, "backup").stdout.startswith("/home/dev/other disk/fleetmem-")
    assert len(list(old.path("other disk").iterdir())) == 1
    pair.fleetmem(old, "export", "sessions", "-o", "all.jsonl")
    assert "From the first day." in old.path("all.jsonl").read_text()
    pair.fleetmem(old, "export", "notebooklm", "-o", "packs")
    assert any(FACT in pack.read_text() for pack in old.path("packs").iterdir())
    for place in ("/tmp/", "here.tar.gz"):
        assert "inside the container" in pair.aggregator("backup", place, check=False).stderr


@pytest.mark.parametrize(("engine", "down"), [("docker", "stop"), ("podman", "down")])
def test_commands_work_while_the_container_is_down(pair, engine, down):
    old = pair.old
    pair.groups["aggregator"]["old"]["engine"] = engine
    pair.roll_out("--limit", "old")
    compose = "docker compose" if engine == "docker" else "podman-compose"
    old.ssh(f"cd {STATE}/server && {compose} {down}")
    verified = pair.fleetmem(old, "verify", check=False)
    assert verified.returncode == 1
    assert re.search(r"FAIL +listener.*\n.*\n.*Start its container", verified.stdout)
    pair.fleetmem(old, "backup", f"{engine}.tar.gz")
    assert pair.fleetmem(old, "export", "sessions", "--project=x", check=False).returncode == 1
    assert "Restored 1 session" in pair.fleetmem(old, "restore", f"{engine}.tar.gz").stdout
    pair.wait_until_healthy()
    assert old.run("podman ps --all --format {{.Names}}").stdout == "fleetmem\n"


def test_a_folder_that_is_moved_from_under_the_container_is_named(pair):
    old = pair.old
    pair.fleetmem(old, "verify", check=False)
    old.run("mv 'other disk' elsewhere")
    assert "other disk was moved or deleted" in pair.fleetmem(old, "verify", check=False).stdout
    old.run("podman stop fleetmem")
    assert "needs /home/dev/other disk" in pair.fleetmem(old, "verify", check=False).stdout
    assert not old.path("other disk").exists()
    old.run("mv elsewhere 'other disk'")


def fail_a_start_and_mend_it(pair, host):
    settings = f"{STATE}/aggregator/settings.toml"
    host.write(settings, "no toml")
    pair.groups["aggregator"][host.name]["timezone"] = "Asia/Tokyo"
    failed = pair.roll_out("--limit", host.name, check=False)
    assert "is not valid TOML" in failed.stderr
    host.path(settings).unlink()
    pair.roll_out()


def test_a_start_that_fails_says_why_and_the_next_rollout_mends_it(pair):
    fail_a_start_and_mend_it(pair, pair.old)


def test_another_vault_is_refused_until_it_is_asked_for(pair):
    pair.old.write("Mine/Projects/diary.md", "My own.")
    pair.groups["aggregator"]["old"].update(vault="~/Mine", subfolder="Agents")
    assert "--data new_vault=true" in pair.roll_out(check=False).stderr
    pair.fleetmem(pair.desk, "sync")

    pair.roll_out("--data", "new_vault=true")
    pair.fleetmem(pair.desk, "sync")
    replica = pair.desk.path(f"{STATE}/host/replica")
    assert sorted(path.name for path in replica.iterdir()) == ["Agents", "Meta"]
    assert FACT in pair.fleetmem(pair.desk, "read", "memory").stdout


def test_the_aggregator_moves_to_another_machine(pair):
    old, desk, new = pair.old, pair.desk, pair.lab.add_host("new", "podman")
    new.run("tar -xf /opt/base-image/image.tar -C / ./wheelhouse ./etc/pip.conf", user="root")
    pair.fleetmem(old, "backup", "move.tar.gz")
    pair.groups = {
        "aggregator": {"new": {"engine": "service", "vault": "~/Mine"}},
        "workstations": {"desk": {}, "old": {}},
    }
    copy = "ssh old tar -c Mine move.tar.gz | ssh new tar -x"
    pair.lab.run(["sh", "-c", copy])
    too_early = pair.roll_out("--exclude", "old", check=False)
    assert "desk: FAILED: This host belongs to another aggregator." in too_early.stderr

    pair.fleetmem(new, "restore", "move.tar.gz")
    assert "An earlier aggregator is still here" in pair.roll_out().stderr
    pair.remove("--limit", "old", "--data", "only=aggregator")
    assert old.run("podman ps --all --quiet").stdout == ""
    assert FACT in pair.fleetmem(desk, "read", "memory").stdout
    assert json.loads(pair.fleetmem(desk, "doctor", "--json").stdout)["ok"]

    del pair.groups["workstations"]["old"]
    assert "Enrolled, but not in the inventory: old." in pair.roll_out().stderr


def test_a_service_that_fails_to_start_says_why_too(pair):
    fail_a_start_and_mend_it(pair, pair.new)
