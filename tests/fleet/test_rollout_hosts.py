"""Hosts that come and go, and hosts that lack something. Each is added to the running fleet."""

import json
import shutil

import pytest

from tests.fleet.rollout import OWN_JOB, STATE, add_session, files_of, row_of


@pytest.fixture
def admit(fleet):
    """Boots a host and lists it in the inventory for the length of one test."""
    admitted = []

    def admit(name, kind, **settings):
        admitted.append(fleet.lab.add_host(name, kind))
        fleet.groups["workstations"][name] = settings
        return admitted[-1]

    yield admit
    for host in admitted:
        del fleet.groups["workstations"][host.name]
        if host.path(STATE).exists():
            fleet.fleetmem(fleet.server, "hosts", "remove", host.name, check=False)
            host.power_off()


def test_a_host_is_added_reinstalled_and_removed(fleet, admit):
    spare = admit("spare", "systemd", agents=["claude-code"])
    add_session(spare, "The spare's history.")
    spare.write(".claude/settings.json", '{"theme": "dark"}\n')
    untouched, limit = files_of(spare), ("--limit", "spare")

    dry = fleet.pyinfra("deploy/bin/pyinfra", "inventory/", "deploy/", "--dry", "-y", *limit)
    assert "would enrol as spare" in dry.stderr
    assert files_of(spare) == untouched
    assert "spare" not in fleet.enrolled()

    fleet.roll_out(*limit)
    assert fleet.in_vault("The spare's history.")

    first_life = spare.path("first-life")
    spare.run(f"mkdir -p first-life/host && cd {STATE}/host && mv id_* ~/first-life/host")
    spare.run(f"cd {STATE}/host && mv enrolment.json known_hosts ~/first-life/host")
    refused = fleet.roll_out(*limit, check=False)
    assert refused.returncode == 1
    assert "--data replace=true" in refused.stderr
    fleet.roll_out(*limit, "--data", "replace=true")
    assert fleet.enrolled()["spare"]["sessions"] == 1
    assert "refused this host's key" in sync_from(spare, "first-life").stderr
    shutil.rmtree(first_life)

    spare.run(f"mkdir copy && cp -r {STATE}/host {STATE}/runtime copy")
    fleet.remove(*limit)
    assert "refused this host's key" in sync_from(spare, "copy", "copy").stderr
    shutil.rmtree(spare.path("copy"))
    assert files_of(spare).keys() - untouched.keys() == set()
    assert {path: files_of(spare)[path] for path in untouched} == untouched
    assert "fleetmem" not in spare.run("systemctl --user list-units --all").stdout
    assert fleet.in_vault("The spare's history.")
    assert fleet.remove(*limit).totals["success"] == 0


def sync_from(host, state, runtime=STATE):
    command = f"FLEETMEM_HOME=~/{state} python3 {runtime}/runtime/*/main.py sync"
    return host.run(command, check=False)


def test_without_leave_to_linger_cron_is_used_or_the_remedy_is_given(fleet, admit):
    strict = admit("strict", "systemd", trigger="systemd")
    strict.run("systemctl mask --now polkit", user="root")
    strict.run("crontab -", input=OWN_JOB)
    remedy, limit = "sudo loginctl enable-linger dev", ("--limit", "strict")

    refused = fleet.roll_out(*limit, check=False)
    assert refused.returncode == 1
    assert remedy in refused.stderr

    del fleet.groups["workstations"]["strict"]["trigger"]
    fallen_back = fleet.roll_out(*limit).stderr
    assert "Cron is used instead" in fallen_back
    assert remedy in fallen_back
    assert "triggers run" in strict.run("crontab -l").stdout

    strict.run(remedy.removeprefix("sudo "), user="root")
    assert row_of("strict", fleet.roll_out(*limit))[-1] == "systemd"
    assert strict.run("crontab -l").stdout == OWN_JOB


def test_hosts_that_cannot_work_are_named_and_the_rest_finish(fleet, admit):
    no_python, no_ssh, no_cron = (admit(name, "busybox") for name in ("nopy", "nossh", "nocron"))
    no_python.run("rm /usr/bin/python3", user="root")
    no_ssh.run("rm /usr/bin/ssh", user="root")
    no_cron.run("rm /usr/bin/crontab", user="root")
    admit("asleep", "busybox").disconnect()
    # Known only by an alias, through a jump host, and given a dead address before the live one.
    addresses = [f"{fleet.desk.address}:1", fleet.server.address]
    remote = admit("remote", "busybox", aggregator_addresses=addresses, ssh_hostname="behind")
    with (fleet.lab.home / ".ssh/config").open("a") as config:
        config.write(f"Host behind\n HostName {remote.address}\n User dev\n ProxyJump desk\n")
    fleet.lab.run(["ip", "route", "add", "unreachable", remote.address])
    known_hosts = fleet.lab.home / ".ssh/known_hosts"
    fleet.lab.run(["ssh-keygen", "-R", remote.address, "-f", known_hosts])
    fleet.lab.run(["ssh-keygen", "-H", "-f", known_hosts])
    known_before = "# lab machines\n" + known_hosts.read_text()
    known_hosts.write_text(known_before)
    add_session(remote, "From behind the jump host.")
    miswired = admit("miswired", "busybox")
    add_session(miswired, "Collected though not wired.")
    miswired.write(".claude/settings.json", '{"theme": ')
    lacking = {host: files_of(host) for host in (no_python, no_ssh, no_cron)}

    done = fleet.roll_out(
        *(f"--exclude={n}" for n in ("desk", "laptop", "nas", "server")), check=False
    )

    assert done.returncode == 1
    assert "nopy: FAILED: No python3 here is Python 3.9" in done.stderr
    assert "nossh: FAILED: This machine has no ssh." in done.stderr
    assert "nocron: FAILED: No systemd, launchd or cron is running" in done.stderr
    assert "asleep: FAILED: It could not be reached." in done.stderr
    assert "miswired: FAILED: It syncs, but an agent is not wired. claude-code" in done.stderr
    assert row_of("remote", done)[2] == "1"
    assert fleet.in_vault("Collected though not wired.")
    assert {host: files_of(host) for host in lacking} == lacking
    assert fleet.in_vault("From behind the jump host.")
    assert known_hosts.read_text().startswith(known_before)
    enrolment = json.loads(remote.path(f"{STATE}/host/enrolment.json").read_text())
    assert enrolment["addresses"] == [addresses[0], f"{fleet.server.address}:7722"]
