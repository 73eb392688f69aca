"""Each fault is made on a real host, found, named, and cleared by its remedy or a repair."""

import json
import os
import re
import sqlite3
import time
from contextlib import closing, contextmanager

import pytest

from fleetmem.host.sources.files import stamp
from tests.fleet.lab.waiting import wait_until
from tests.fleet.rollout import STATE, add_session
from tests.support.stores import ClaudeSession

TIMER, WATCH = "fleetmem-sync.timer", "fleetmem-sync.path"
HOST_KEY = "/etc/ssh/ssh_host_ed25519_key"


def verify(fleet):
    done = fleet.aggregator("verify", "--json", check=False)
    found = json.loads(done.stdout)
    assert done.returncode == (0 if found["ok"] else 1), done.stderr
    found["by_name"] = {(probe["host"], probe["name"]): probe for probe in found["probes"]}
    found["failing"] = {name: p for name, p in found["by_name"].items() if p["state"] == "fail"}
    found["states"] = {host["host"]: host["state"] for host in found["hosts"]}
    return found


def only_fault(fleet, host, name):
    found = verify(fleet)
    assert not found["ok"]
    assert list(found["failing"]) == [(host, name)], found["failing"]
    fault = found["failing"][host, name]
    assert fault["expected"]
    assert fault["remedy"]
    return fault


def assert_well(fleet):
    found = verify(fleet)
    assert found["ok"], found["failing"]
    return found


def commands_in(fault):
    return re.findall("`(.*?)`", fault["remedy"])


def follow(host, fault):
    """Runs each command of the remedy. The lab has no sudo, so root runs what follows that word."""
    for command in " && ".join(commands_in(fault)).split(" && "):
        is_roots = command.startswith("sudo ")
        host.run(command.removeprefix("sudo "), user="root" if is_roots else host.user)


def shown(fleet, host):
    """The stored state, which the page shows. Reading it starts no run of the probes."""
    query = "SELECT state FROM host_states JOIN hosts ON id = host WHERE name = ?"
    path = f"{fleet.server.home}/{STATE}/aggregator/store.db"
    read = (
        "import sqlite3, sys; db = sqlite3.connect(f'file:{sys.argv[1]}?mode=ro', uri=True); "
        "print(*db.execute(sys.argv[2], sys.argv[3:]).fetchone())"
    )
    return fleet.server.run(["python3", "-c", read, path, query, host]).stdout.strip()


def wait_until_shown_well(fleet, host):
    wait_until(lambda: shown(fleet, host) in ("ok", "idle"), 30, f"{host} shown as well")


@contextmanager
def undone_by(host, command, user="dev"):
    """The fleet is shared, so it is repaired even if the test fails."""
    try:
        yield
    finally:
        host.run(command, user=user)


@contextmanager
def extra_probes(fleet, host, *probes):
    fleet.aggregator("hosts", "set", host, "--policy", json.dumps({"probes": probes}))
    try:
        yield
    finally:
        fleet.aggregator("hosts", "set", host, "--policy", json.dumps({"probes": []}))


def test_a_healthy_fleet_passes_and_so_does_doctor_on_each_host(fleet):
    found = assert_well(fleet)
    for host in (fleet.desk, fleet.laptop, fleet.nas):
        for name in ("reachable", "sync", "freshness", "triggers", "hooks", "mcp", "clock"):
            assert found["by_name"][host.name, name]["state"] == "ok"
        assert "is in the vault" in found["by_name"][host.name, "freshness"]["detail"]
        doctor = fleet.fleetmem(host, "doctor", "--json")
        assert json.loads(doctor.stdout)["ok"]
    assert "cron starts a sync" in found["by_name"]["nas", "triggers"]["detail"]


@pytest.mark.fix("checks.triggers")
def test_a_stopped_timer(fleet):
    with undone_by(fleet.laptop, f"systemctl --user start {TIMER}"):
        fleet.laptop.run(f"systemctl --user stop {TIMER}")
        fault = only_fault(fleet, "laptop", "triggers")
        assert TIMER in fault["detail"]
        assert WATCH not in fault["detail"]
        # Its home has a space in it, and the remedy must need nothing of a login.
        fleet.laptop.run(["env", "-i", "/bin/sh", "-c", commands_in(fault)[0]])
        wait_until_shown_well(fleet, "laptop")


def test_a_failed_path_unit(fleet):
    desk, drop_in = fleet.desk, f".config/systemd/user/{WATCH}.d"
    restart = f"systemctl --user daemon-reload && systemctl --user restart {WATCH}"
    fleet.wait_until_idle(desk)
    with undone_by(desk, f"rm -rf {drop_in} && {restart}"):
        # Its condition holds for ever, so it fires until systemd gives up on it.
        spinning = "[Path]\nPathExists=/\nUnit=spin.service\nTriggerLimitIntervalSec=1h\n"
        desk.write(f"{drop_in}/spin.conf", spinning + "TriggerLimitBurst=1\n")
        desk.write(".config/systemd/user/spin.service", "[Service]\nExecStart=/bin/true\n")
        desk.run(restart, check=False)
        wait_until(lambda: desk.succeeds(f"systemctl --user is-failed {WATCH}"), what="a failure")
        desk.run(f"rm -r {drop_in} .config/systemd/user/spin.service")
        desk.run("systemctl --user daemon-reload")
        fault = only_fault(fleet, "desk", "triggers")
        assert WATCH in fault["detail"]
        desk.run(commands_in(fault)[0])
        assert_well(fleet)


def test_a_removed_cron_entry(fleet):
    before = fleet.nas.run("crontab -l").stdout
    try:
        fleet.nas.run("crontab -", input="")
        fault = only_fault(fleet, "nas", "triggers")
        fleet.nas.run(commands_in(fault)[0])
        wait_until_shown_well(fleet, "nas")
    finally:
        fleet.nas.run("crontab -", input=before)


def test_a_removed_hook(fleet):
    file = fleet.desk.path(".claude/settings.json")
    before = file.read_text()
    try:
        settings = json.loads(before)
        del settings["hooks"]["UserPromptSubmit"]
        file.write_text(json.dumps(settings))
        fault = only_fault(fleet, "desk", "hooks")
        assert "claude-code" in fault["detail"]
        fleet.desk.run(commands_in(fault)[0])
        wait_until_shown_well(fleet, "desk")
    finally:
        file.write_text(before)


@pytest.mark.fix("of_host.reachable")
def test_sshd_down_fails_a_desk_but_a_laptop_is_asleep(fleet):
    stop, start = "systemctl stop ssh", "systemctl start ssh"
    with undone_by(fleet.desk, start, "root"), undone_by(fleet.laptop, start, "root"):
        fleet.laptop.run(stop, user="root")
        assert assert_well(fleet)["states"]["laptop"] == "asleep"
        fleet.desk.run(stop, user="root")
        fault = only_fault(fleet, "desk", "reachable")
        assert "cannot be reached" in fault["detail"]
        follow(fleet.desk, fault)
        wait_until_shown_well(fleet, "desk")
        assert_well(fleet)
    assert assert_well(fleet)["states"]["laptop"] != "asleep"


def test_a_changed_host_key_fails_even_a_laptop(fleet):
    back = f"mv {HOST_KEY}.old {HOST_KEY} && mv {HOST_KEY}.pub.old {HOST_KEY}.pub"
    away = f"mv {HOST_KEY} {HOST_KEY}.old && mv {HOST_KEY}.pub {HOST_KEY}.pub.old"
    new = f"ssh-keygen -q -t ed25519 -N '' -f {HOST_KEY}"
    fleet.laptop.run(f"{away} && {new} && systemctl restart ssh", user="root")
    with undone_by(fleet.laptop, f"{back} && systemctl restart ssh", "root"):
        fault = only_fault(fleet, "laptop", "reachable")
        assert "host key of laptop" in fault["detail"]
        pin = commands_in(fault)[0].split()[1:-1]
        old, new = (fleet.laptop.run(f"cat {HOST_KEY}.pub{end}").stdout for end in (".old", ""))
        try:
            fleet.aggregator(*pin, new.strip())
            assert_well(fleet)
        finally:
            fleet.aggregator(*pin, old.strip())
    assert_well(fleet)


def test_a_host_that_accepts_and_then_hangs(fleet):
    signal = "systemctl kill --kill-whom=main --signal={} ssh"
    with undone_by(fleet.desk, signal.format("CONT"), "root"):
        fleet.desk.run(signal.format("STOP"), user="root")
        fault = only_fault(fleet, "desk", "reachable")
        assert "accepted the connection but did not answer" in fault["detail"]
    assert_well(fleet)


def test_a_store_in_an_unknown_format(fleet):
    path = str(ClaudeSession("").path.with_suffix(".pb"))
    with undone_by(fleet.desk, ["rm", "-f", path]):
        fleet.desk.write(path, "\x08\x01 the next release's format")
        fault = only_fault(fleet, "desk", "formats")
        assert "claude-code" in fault["detail"]
        assert "not in a known format" in fault["detail"]
        follow(fleet.desk, fault)
        wait_until_shown_well(fleet, "desk")
        fleet.desk.run(["rm", os.path.basename(path)])
    assert_well(fleet)


def test_a_collector_that_runs_and_delivers_nothing(fleet):
    desk = fleet.desk
    with undone_by(desk, f"systemctl --user start {WATCH}"):
        desk.run(f"systemctl --user stop {WATCH}")
        fleet.wait_until_idle(desk)
        session = add_session(desk, "The collector believes that it has read this.")
        inside = os.path.join(desk.home, session.path.relative_to(desk.path()))
        with closing(sqlite3.connect(desk.path(f"{STATE}/host/collector.db"))) as records, records:
            row = ("claude-code", inside.encode(), stamp(str(session.path)))
            records.execute("INSERT INTO units VALUES (?, ?, ?, NULL, '{}')", row)
    time.sleep(1)
    fleet.fleetmem(desk, "sync")
    fault = only_fault(fleet, "desk", "freshness")
    assert session.id in fault["detail"]
    sync, remove = commands_in(fault)
    desk.run(f"{remove} && {sync}")
    assert_well(fleet)
    assert fleet.in_vault("believes that it has read this")


def test_the_inventorys_probes_and_a_closed_port(fleet):
    desk, serve = fleet.desk, "systemd-run --user --collect --unit=web python3 -m http.server 8096"
    is_open = ["python3", "-c", "import socket; socket.create_connection(('localhost', 8096))"]
    omnisearch = {"name": "omnisearch", "port": 51361, "seen_from": "host", "optional": True}
    probes = [
        omnisearch,
        {"port": 8096},
        {
            "name": "page",
            "url": f"http://{desk.address}:8096/",
            "contains": ".ssh",
            "optional": True,
        },
        {"name": "web", "unit": "web.service", "user": True, "optional": True},
        {"unit": "ssh.service"},
        {"file": "~/.ssh/authorized_keys", "max_age": "1d"},
    ]
    with extra_probes(fleet, "desk", *probes), undone_by(desk, "systemctl --user stop web || :"):
        assert "refused" in only_fault(fleet, "desk", "port 8096")["detail"]
        desk.run(serve)
        wait_until(lambda: desk.succeeds(is_open), what="the web server")
        found = assert_well(fleet)["by_name"]
        assert found["desk", "omnisearch"]["state"] == "down"
        for name in ("port 8096", "page", "web", "unit ssh.service", "file ~/.ssh/authorized_keys"):
            assert found["desk", name]["state"] == "ok"


@pytest.mark.fix("checks.extras")
def test_a_stopped_unit(fleet):
    unit, start = {"unit": "cron.service"}, "systemctl start cron"
    with extra_probes(fleet, "desk", unit), undone_by(fleet.desk, start, "root"):
        fleet.desk.run("systemctl stop cron", user="root")
        follow(fleet.desk, only_fault(fleet, "desk", "unit cron.service"))
        wait_until_shown_well(fleet, "desk")


def test_lingering_that_is_off(fleet):
    desk = fleet.desk
    with undone_by(desk, f"loginctl enable-linger {desk.user}", "root"):
        desk.run(["rm", f"/var/lib/systemd/linger/{desk.user}"], user="root")
        follow(desk, only_fault(fleet, "desk", "triggers"))
        wait_until_shown_well(fleet, "desk")


@pytest.mark.parametrize("path", [".claude/projects", f"{STATE}/host/collector.db"])
def test_files_that_a_run_under_sudo_left_to_root(fleet, path):
    nas, path = fleet.nas, f"{fleet.nas.home}/{path}"
    with undone_by(nas, ["chown", "-R", nas.user, path], "root"):
        nas.run(f"chown -R root {path} && chmod go= {path}", user="root")
        fleet.fleetmem(nas, "sync", check=False)
        wait_until(lambda: shown(fleet, "nas") == "failing", 30, "the fault shown")
        fault = only_fault(fleet, "nas", "access")
        assert path in fault["detail"]
        follow(nas, fault)
        wait_until_shown_well(fleet, "nas")


@pytest.mark.fix("of_aggregator.mounts")
def test_a_vault_that_was_moved_from_under_the_container(fleet):
    with undone_by(fleet.server, "[ ! -d moved ] || mv moved fleetmem-vault"):
        fleet.server.run("mv fleetmem-vault moved")
        fault = only_fault(fleet, "aggregator", "mounts")
    fleet.server.run(commands_in(fault)[0], timeout=120)
    fleet.wait_until_healthy()
    assert_well(fleet)


def test_an_unmounted_vault(fleet):
    """The container keeps its mount, so the folder is emptied, as a mount point would be."""
    swap = 'mkdir -p "$2" && find "$1" -mindepth 1 -maxdepth 1 -exec mv -t "$2" {} +'
    fleet.server.run(["sh", "-c", swap, "-", "fleetmem-vault", "unmounted"])
    with undone_by(fleet.server, ["sh", "-c", swap, "-", "unmounted", "fleetmem-vault"]):
        assert "mounted" in only_fault(fleet, "aggregator", "vault")["remedy"]
        assert not list(fleet.vault.iterdir())
    assert_well(fleet)


@pytest.mark.fix("of_host.clock")
@pytest.mark.parametrize(("offset", "words"), [("+1d", "24 h ahead"), ("-1d", "24 h behind")])
def test_a_clock_that_is_a_day_off(fleet, offset, words):
    """Namespaces share the real clock, so libfaketime moves it for what sshd starts."""
    desk, config = fleet.desk, "/etc/ssh/sshd_config.d/clock.conf"
    library = desk.run("ls /usr/lib/*/faketime/libfaketime.so.1").stdout.strip()
    faked = f"SetEnv LD_PRELOAD={library} FAKETIME={offset} NO_FAKE_STAT=1\n"
    with undone_by(desk, f"rm {config} && systemctl reload ssh", "root"):
        desk.write(config, faked, user="root")
        desk.run("systemctl reload ssh", user="root")
        wait_until(lambda: desk.ssh("echo $FAKETIME", check=False).stdout.strip(), what="sshd")
        assert words in only_fault(fleet, "desk", "clock")["detail"]
    wait_until(lambda: desk.ssh('[ -z "$FAKETIME" ]', check=False).returncode == 0, what="sshd")
    assert_well(fleet)
