"""What the rollout leaves behind, and what happens when it is run again."""

import json
import re

import pytest

from tests.fleet.lab.waiting import wait_until
from tests.fleet.rollout import OWN_JOB, STATE, add_session, row_of

HOSTS = ("desk", "laptop", "nas")
INSTALLED = (".ssh", ".config", ".claude/settings.json", f"{STATE}/bin", f"{STATE}/runtime")
BROWSE = """\
import sys, urllib.request as web
print(web.build_opener(web.HTTPCookieProcessor()).open(sys.argv[1]).read().decode())
"""


def stamps(host, names):
    roots = [host.path(name) for name in names]
    paths = [path for root in roots for path in (root, *root.rglob("*")) if path.is_file()]
    return {path: (path.stat().st_ino, path.stat().st_mtime_ns) for path in paths}


def container(fleet):
    return json.loads(fleet.server.run("podman inspect fleetmem").stdout)[0]


def test_every_host_has_synced_by_the_end_of_the_first_run(fleet):
    for name in HOSTS:
        assert row_of(name, fleet.first_run)[2] == "1"
        assert fleet.in_vault(f"Before the rollout, on {name}.")


def test_the_printed_link_signs_in_to_the_status_page(fleet):
    link = re.search(r"Status page: (\S+)", fleet.first_run.stderr)[1]
    assert "ssh -NL 7780:127.0.0.1:7780 server" in fleet.first_run.stderr
    assert "laptop" in fleet.server.run(["python3", "-c", BROWSE, link]).stdout
    unsigned = fleet.server.run(["python3", "-c", BROWSE, link.partition("?")[0]], check=False)
    assert "laptop" not in unsigned.stdout


def test_a_second_run_changes_nothing(fleet):
    for host in (fleet.desk, fleet.laptop):
        fleet.wait_until_idle(host)
    before = [stamps(fleet.lab.hosts[name], INSTALLED) for name in HOSTS], container(fleet)["Id"]
    totals = fleet.roll_out().totals
    assert (totals["success"], totals["error"]) == (0, 0)
    assert totals["no_change"] > 20
    after = [stamps(fleet.lab.hosts[name], INSTALLED) for name in HOSTS], container(fleet)["Id"]
    assert after == before


@pytest.mark.parametrize("name", HOSTS)
def test_the_users_own_keys_and_known_hosts_are_kept(fleet, name):
    host, before = fleet.lab.hosts[name], dict(fleet.files_before[name])
    keys = host.path(".ssh/authorized_keys").read_bytes()
    added = keys.removeprefix(before.pop(".ssh/authorized_keys") + b"\n")
    assert added.startswith(b'restrict,command="')
    assert added.count(b"\n") == 1
    assert {path: host.path(path).read_bytes() for path in before} == before


def test_the_nas_keeps_its_own_job_and_runs_compiled_code(fleet):
    assert fleet.nas.run("crontab -l").stdout.startswith(OWN_JOB)
    assert list(fleet.nas.path(f"{STATE}/runtime").glob("*/fleetmem/host/*/sync.cpython-39.pyc"))


def test_the_agents_that_were_found_are_wired(fleet):
    assert "bin/fleetmem" in fleet.laptop.path(".claude/settings.json").read_text()
    assert not fleet.laptop.path(".codex").exists()


def test_hosts_listen_on_no_new_port(fleet):
    for name in HOSTS:
        sockets = fleet.lab.run(["ss", "--net", name, "-Hltun"]).stdout.splitlines()
        assert {line.split()[4].rpartition(":")[2] for line in sockets} == {"22"}


def test_the_container_is_confined_and_the_vault_is_the_users(fleet):
    server = fleet.server
    assert server.run("podman exec fleetmem id -u").stdout == f"{server.uid}\n"
    assert container(fleet)["HostConfig"]["ReadonlyRootfs"]
    status = server.run("podman exec fleetmem cat /proc/1/status").stdout
    assert "CapEff:\t0000000000000000" in status
    assert {path.stat().st_uid for path in fleet.vault.rglob("*")} == {server.uid}
    server.run("podman healthcheck run fleetmem")
    listening = fleet.lab.run(["ss", "--net", "server", "-Hltn"]).stdout
    assert "127.0.0.1:7780" in listening
    assert listening.count(":7780") == 1


def test_commands_on_the_aggregators_machine_reach_the_container(fleet):
    listed = json.loads(fleet.fleetmem(fleet.server, "hosts", "list", "--json").stdout)
    policies = {row["name"]: row["policy"] for row in listed}
    assert policies["laptop"]["often_asleep"]
    for name in HOSTS:
        assert policies[name]["address"] == f"{fleet.lab.hosts[name].address}:22"
        assert policies[name]["host_key"] == fleet.lab.hosts[name].host_key


def test_the_container_stops_cleanly_and_loses_nothing_when_recreated(fleet):
    key, before = fleet.aggregator("hosts", "server-key").stdout, fleet.enrolled()
    fleet.compose("stop")
    stopped = container(fleet)
    fleet.compose("up", "--detach", "--force-recreate")
    fleet.wait_until_healthy()
    assert stopped["State"]["ExitCode"] == 0
    assert container(fleet)["Id"] != stopped["Id"]
    assert fleet.aggregator("hosts", "server-key").stdout == key
    for name, row in fleet.enrolled().items():
        assert row["key"] == before[name]["key"]
        assert row["sessions"] >= before[name]["sessions"] > 0
    assert "sending again" not in fleet.fleetmem(fleet.desk, "sync").stderr


def test_the_aggregator_comes_back_after_a_reboot(fleet):
    fleet.server.reboot()
    fleet.wait_until_healthy()
    fleet.fleetmem(fleet.nas, "sync")


def test_an_upgrade_keeps_keys_outbox_and_store(fleet):
    before, laptop = fleet.enrolled(), fleet.laptop
    fleet.compose("stop")
    session = add_session(laptop, "Only the outbox holds this.")
    wait_until(lambda: list(laptop.path(f"{STATE}/host/outbox").glob("[!.]*")))
    fleet.wait_until_idle(laptop)
    session.path.unlink()
    with (fleet.folder / "agent/fleetmem/__init__.py").open("a") as package:
        package.write('__version__ += ".post1"\n')
    fleet.groups["aggregator"]["server"]["timezone"] = "Asia/Tokyo"

    fleet.roll_out()

    assert fleet.aggregator("--version").stdout.endswith(".post1\n")
    assert fleet.server.run("podman exec fleetmem printenv TZ").stdout == "Asia/Tokyo\n"
    assert fleet.in_vault("Only the outbox holds this.")
    for name, row in fleet.enrolled().items():
        assert row["version"].endswith(".post1")
        assert row["key"] == before[name]["key"]
        assert row["sessions"] >= before[name]["sessions"]


def test_a_mistake_in_the_inventory_stops_the_run_before_any_change(fleet, monkeypatch):
    monkeypatch.setitem(fleet.groups["workstations"]["desk"], "capture", "summary")
    monkeypatch.setitem(fleet.groups["nas"]["nas"], "exclude_folder", ["~/private"])
    done = fleet.roll_out(check=False)
    assert done.returncode == 1
    assert "nas: there is no key 'exclude_folder'. Did you mean 'exclude_folders'?" in done.stderr
    assert fleet.fleetmem(fleet.desk, "config", "capture").stdout == '"conversation"\n'


def test_settings_follow_the_inventory_and_leave_the_users_own_alone(fleet):
    nas, settings = fleet.nas, fleet.groups["nas"]["nas"]
    fleet.fleetmem(nas, "config", "exclude_folders", "~/tax")
    settings.update(recall="off", write_memory=False)
    fleet.roll_out("--limit", "nas")
    assert fleet.fleetmem(nas, "config", "recall").stdout == '"off"\n'
    assert not fleet.enrolled()["nas"]["policy"]["write_memory"]
    del settings["recall"], settings["write_memory"]
    fleet.roll_out("--limit", "nas")
    shown = json.loads(fleet.fleetmem(nas, "config").stdout)
    assert (shown["recall"], shown["exclude_folders"]) == ("direct", ["~/tax"])
    assert fleet.enrolled()["nas"]["policy"]["write_memory"]
