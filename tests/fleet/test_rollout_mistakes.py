"""A new admin's mistakes, on the example's layout. Everything comes from the wheel alone."""

import json
import os
import re

import pytest

from tests.fleet.lab.kinds import BASE_IMAGE
from tests.fleet.rollout import STATE, Fleet, add_session, files_of, row_of

pytestmark = [pytest.mark.timeout(900), pytest.mark.xdist_group("mistakes")]

SITE = ("pyinfra", "inventory/hosts.py", "deploy/site.py")
FIREWALL = "iptables {} INPUT -p tcp --dport 7722 ! -i lo -j {}"


@pytest.fixture(scope="module")
def planned(lab):
    """Machines and an inventory, and nothing rolled out yet."""
    lab.add_host("server", "podman")
    for name, kind in (("desk", "systemd"), ("nas", "busybox")):
        add_session(lab.add_host(name, kind), f"Before the rollout, on {name}.")
    groups = {
        "aggregator": {"server": {"base_image": BASE_IMAGE}},
        "workstations": {"desk": {}},
        "nas": {"nas": {}},
    }
    return Fleet.from_wheel(lab, groups)


@pytest.fixture(scope="module")
def running(planned):
    planned.first_run = planned.pyinfra("deploy/bin/pyinfra", "-y", "inventory/", "deploy/")
    return planned


def test_init_offers_the_names_of_the_ssh_config(planned):
    assert re.findall(r'^#     "(\w+)",$', planned.example, re.M) == ["server", "desk", "nas"]


def test_a_mistyped_vault_is_announced_before_the_question(planned, monkeypatch):
    monkeypatch.setitem(planned.groups["aggregator"]["server"], "vault", "~/Obsidain/Fleet")
    before = files_of(planned.desk)
    said = planned.pyinfra(*SITE, input="no\n").stderr
    announced = said.index("Will create a new vault at /home/dev/Obsidain/Fleet.")
    assert announced < said.index("Press enter to execute")
    assert said.endswith("Nothing was changed. To agree, press Enter alone, or add -y.\n")
    assert not planned.server.path("Obsidain").exists()
    assert files_of(planned.desk) == before


@pytest.mark.parametrize(
    ("engine", "said"),
    [
        ("docker", "FAILED: docker has only Compose version 1"),
        ("auto", "would build and start the aggregator (podman)"),
    ],
)
def test_debians_compose_v1_is_named_and_passed_over(planned, monkeypatch, engine, said):
    monkeypatch.setitem(planned.groups["aggregator"]["server"], "engine", engine)
    planned.server.run("mv /usr/local/bin/docker-compose /root", user="root")
    try:
        done = planned.pyinfra(*SITE, "-y", "--dry", "--limit=server", check=False)
    finally:
        planned.server.run("mv /root/docker-compose /usr/local/bin", user="root")
    assert said in done.stderr
    assert done.returncode == (engine == "docker")


def test_a_home_that_cannot_run_programs_is_refused_with_the_key_to_set(planned):
    desk = planned.desk
    desk.run("mount -o remount,bind,noexec /home", user="root")
    try:
        done = planned.pyinfra(*SITE, "-y", "--dry", check=False)
    finally:
        desk.run("mount -o remount,bind,exec /home", user="root")
    assert done.returncode == 1
    assert re.search(r"desk: FAILED: .* mounted noexec.* Set fleetmem_home in the", done.stderr)


def test_the_run_ends_with_each_machine_its_account_agents_and_sessions(running):
    assert row_of("server", running.first_run) == ["dev", "-", "-", "-"]
    assert row_of("desk", running.first_run) == ["dev", "claude-code", "1", "systemd"]
    assert row_of("nas", running.first_run) == ["dev", "claude-code", "1", "cron"]
    assert running.in_vault("Before the rollout, on nas.")
    again = running.roll_out()
    assert again.totals["success"] == 0
    assert row_of("desk", again)[2] == "0 new, 1 in all"


@pytest.mark.parametrize("dry", [("--dry",), ()])
@pytest.mark.parametrize("vault", ["/mnt/disk/vault", "~/.ssh/authorized_keys/vault"])
def test_a_vault_that_cannot_be_made_is_refused_before_any_change(running, monkeypatch, vault, dry):
    monkeypatch.setitem(running.groups["aggregator"]["server"], "vault", vault)
    started = "podman inspect -f {{.State.StartedAt}} fleetmem"
    before = running.server.run(started).stdout
    done = running.roll_out(*dry, "--limit=server", "--data=new_vault=true", check=False)
    assert done.returncode == 1
    assert re.search(r"server: FAILED: The vault \S+/vault cannot be made", done.stderr)
    assert running.server.run(started).stdout == before
    running.fleetmem(running.desk, "sync")


@pytest.fixture
def unknown_nas(running):
    """The known_hosts file, with the NAS's key taken out."""
    known_hosts, config = (running.lab.home / ".ssh" / name for name in ("known_hosts", "config"))
    texts = {path: path.read_text() for path in (known_hosts, config)}
    known_hosts.write_text(re.sub(f"{running.nas.address} .*\n", "", texts[known_hosts]))
    yield known_hosts
    for path, text in texts.items():
        path.write_text(text)


@pytest.mark.parametrize("dry", [("--dry",), ()])
def test_an_unknown_host_key_is_refused_when_ssh_would_refuse_it(running, unknown_nas, dry):
    before = unknown_nas.read_text()
    done = running.roll_out(*dry, "--limit=nas", check=False)
    assert done.returncode == 1
    assert "nas: Its host key is unknown. Check and accept it with `ssh nas true`" in done.stderr
    assert unknown_nas.read_text() == before


def test_otherwise_an_unknown_key_is_recorded_but_not_by_a_dry_run(running, unknown_nas):
    config, before = unknown_nas.with_name("config"), unknown_nas.read_text()
    config.write_text(config.read_text().replace("  StrictHostKeyChecking yes\n", ""))
    running.roll_out("--dry", "--limit=nas")
    assert unknown_nas.read_text() == before
    running.roll_out("--limit=nas")
    assert running.nas.host_key in unknown_nas.read_text().removeprefix(before)


def test_the_wrong_account_is_warned_of_before_the_question(running, monkeypatch):
    monkeypatch.setitem(running.groups["workstations"], "desk", {"ssh_user": "root"})
    said = running.pyinfra(*SITE, "--limit=desk", input="no\n").stderr
    assert said.index("No agent found for root") < said.index("Press enter to execute")
    assert "desk: warning: No agent found for root" in said
    running.groups["workstations"]["desk"]["agents"] = []
    assert "No agent found" not in running.roll_out("--dry", "--limit=desk").stderr


def test_a_wrong_ssh_user_is_named(running, monkeypatch):
    monkeypatch.setitem(running.groups["nas"], "nas", {"ssh_user": "admin"})
    done = running.roll_out("--dry", check=False)
    assert done.returncode == 1
    assert "nas: FAILED: It refused the login of admin. Correct ssh_user" in done.stderr
    assert "`ssh admin@nas true`" in done.stderr


@pytest.mark.parametrize("target", ["DROP", "REJECT"])
def test_a_firewall_on_the_sync_port_is_suspected(running, target):
    running.server.run(FIREWALL.format("-I", target), user="root")
    try:
        done = running.roll_out("--limit=nas", check=False)
    finally:
        running.server.run(FIREWALL.format("-D", target), user="root")
    assert done.returncode == 1
    assert "Allow TCP port 7722 in the firewall of server" in done.stderr
    assert "Check that it is running" not in done.stderr


def test_a_unit_probe_without_systemd_asks_for_another_kind_of_probe(running, monkeypatch):
    monkeypatch.setitem(running.groups["nas"], "nas", {"probes": [{"unit": "smbd.service"}]})
    assert "nas: warning: This machine has no systemd" in running.roll_out("--limit=nas").stderr
    probes = json.loads(running.fleetmem(running.nas, "doctor", "--json", check=False).stdout)
    (probe,) = [each for each in probes["probes"] if "smbd" in each["name"]]
    assert probe["remedy"].startswith("In the inventory, probe its port or a file")


@pytest.mark.parametrize(
    ("machine", "command", "said"),
    [
        ("server", "doctor", "Run `fleetmem verify` here"),
        ("server", "sync", "This machine runs the aggregator, and is not a host."),
        *(
            ("desk", command, "Run that command on its aggregator, 10.77.0.11.")
            for command in ("verify", "dream", "page", "backup", "hosts list", "serve")
        ),
    ],
)
def test_a_command_on_the_wrong_machine_names_the_right_one(running, machine, command, said):
    done = running.fleetmem(running.lab.hosts[machine], *command.split(), check=False)
    assert done.returncode == 1
    assert said in done.stderr


def test_paths_in_messages_are_the_machines(running):
    said = running.fleetmem(running.server, "verify", "--all", check=False).stdout
    said += running.fleetmem(running.server, "backup").stdout
    paths = re.findall(r"/\S*/aggregator\b[\w/.-]*\w|/\S*/aggregator\b", said)
    assert paths
    assert all(os.path.exists(running.server.path(path)) for path in paths), paths
    assert running.server.succeeds("podman exec fleetmem test -f /data/aggregator/store.db")


def test_the_aggregators_machine_under_a_second_name_is_not_an_earlier_one(running, monkeypatch):
    monkeypatch.setitem(running.groups["workstations"], "box", {"ssh_hostname": "server"})
    said = running.roll_out("--dry", "--limit=box").stderr
    assert "This is the same machine as server." in said
    assert "earlier aggregator" not in said
    assert "remove the aggregator" not in running.remove("--dry", "--limit=box").stderr


def test_the_aggregator_stays_up_for_a_host_that_could_not_be_removed(running, monkeypatch):
    monkeypatch.setitem(running.groups["nas"], "nas", {"ssh_user": "admin"})
    done = running.remove("--exclude=desk", check=False)
    assert done.returncode == 1
    assert "The aggregator stays up for nas" in done.stderr
    running.fleetmem(running.desk, "sync")


def test_removal_revokes_the_keys_first_and_the_next_rollout_works(running):
    add_session(running.nas, "Just before the removal.")
    removed = running.remove().stderr
    assert removed.index("revoke the key of nas") < removed.index("stop and remove the aggregator")
    assert "warning" not in removed
    assert running.in_vault("Just before the removal.")
    assert not running.desk.path(STATE).exists()
    running.roll_out()
    assert {name: row["sessions"] for name, row in running.enrolled().items()} == {
        "desk": 1,
        "nas": 2,
    }
