"""The desk stops a service on the NAS. The alert, the fact and the laptop's agent all know."""

import json
import shutil
import time

import pytest

from tests.fleet.agents import network, prepare
from tests.fleet.agents.programs import SHELL
from tests.fleet.lab.waiting import wait_until
from tests.fleet.rollout import STATE, add_session
from tests.fleet.test_verify import assert_well, extra_probes, only_fault, undone_by, verify

FACT = "Jellyfin listens on port 8920."
START = "setsid python3 -m http.server 8920 >/dev/null 2>&1 & echo $! >jellyfin.pid"
STOP = "ssh nas 'kill $(cat jellyfin.pid)'"
RECEIVER = """
from http.server import *
class Alerts(BaseHTTPRequestHandler):
    def do_POST(self):
        with open("alerts", "ab") as file:
            file.write(self.rfile.read(int(self.headers["Content-Length"])) + b"\\n")
        self.send_response(200)
        self.end_headers()
HTTPServer(("", 8025), Alerts).serve_forever()
"""


@pytest.fixture
def alerts(fleet):
    """Returns those that a receiver on the desk has had so far."""
    desk, settings = fleet.desk, fleet.groups["aggregator"]["server"]
    desk.write("receiver.py", RECEIVER)
    desk.write("alerts", "")
    desk.run("systemd-run --user --collect --same-dir --unit=receiver python3 receiver.py")
    settings["alerts"] = {"urls": [f"json://{desk.address}:8025/"]}
    fleet.roll_out("--limit", "server")
    yield lambda: list(map(json.loads, desk.path("alerts").read_text().splitlines()))
    del settings["alerts"]
    fleet.roll_out("--limit", "server")
    desk.run("systemctl --user stop receiver && rm receiver.py alerts")


@pytest.fixture
def way_to_the_nas(fleet):
    keys = fleet.nas.path(".ssh/authorized_keys")
    before = keys.read_text()
    keys.write_text(fleet.desk.path(".ssh/id_ed25519.pub").read_text() + before)
    lax = "StrictHostKeyChecking no\nUserKnownHostsFile /dev/null\n"
    fleet.desk.write(".ssh/config", f"Host nas\nHostName {fleet.nas.address}\n{lax}", mode=0o600)
    yield
    keys.write_text(before)
    fleet.desk.path(".ssh/config").unlink()


def told_with_first_ssh(fleet, lab, name):
    """Agent programs run only in a confined lab, so this one gets a copy of the laptop's state."""
    fleet.fleetmem(fleet.laptop, "sync")
    fleet.wait_until_idle(fleet.laptop)
    host = network.Host(lab, name)
    host.enter(host.home / "homelab")
    (host.state / "host").mkdir(exist_ok=True)
    for file in fleet.laptop.path(f"{STATE}/host").glob("*"):
        if file.name.startswith(("index.db", "machines.json", "last-sync.json")):
            shutil.copy(file, host.state / "host")
    host.wire("claude-code")
    return host.turn("claude-code", "Go on.", [(SHELL, "ssh nas uptime || true")])[-1].text


@pytest.mark.usefixtures("way_to_the_nas")
def test_from_the_command_to_the_repair(fleet, lab, alerts):
    desk, laptop, nas = fleet.desk, fleet.laptop, fleet.nas
    lab.run(["ip", "link", "delete", "bridge0"])
    lab.confine((prepare.node_folder() / "node").resolve())

    def start():
        nas.run(START)
        is_open = "import socket; socket.create_connection(('localhost', 8920))"
        wait_until(lambda: nas.succeeds(["python3", "-c", is_open]), what="the service")

    def recalled():
        fleet.fleetmem(laptop, "sync")
        call = {"session_id": str(time.time()), "prompt": "Which port does Jellyfin listen on?"}
        hook = ("hook", "claude-code", "UserPromptSubmit")
        return fleet.fleetmem(laptop, *hook, input=json.dumps(call)).stdout

    start()
    stored = fleet.fleetmem(desk, "add-note", FACT, "--on", "nas", "--check", "port:8920").stdout
    forget = [f"{desk.home}/{STATE}/bin/fleetmem", "forget", stored.split()[2]]
    with (
        extra_probes(fleet, "nas", {"name": "jellyfin", "port": 8920}),
        undone_by(nas, "kill $(cat jellyfin.pid); rm jellyfin.pid"),
        undone_by(desk, forget),
    ):
        assert assert_well(fleet)["by_name"]["nas", "facts"]["state"] == "ok"
        assert "checked just now" in recalled()

        session = add_session(desk, "Quieten the media server.", start=time.time())
        session.command(STOP)
        fleet.wait_for_vault(STOP)
        desk.run(STOP)
        assert STOP in only_fault(fleet, "nas", "jellyfin")["detail"]
        (alert,) = alerts()
        assert f"claude-code on desk ran `{STOP}`" in alert["message"]
        assert session.id in alert["message"]
        assert verify(fleet)["by_name"]["nas", "facts"]["state"] == "warn"
        assert "check failing since" in recalled()
        briefing = told_with_first_ssh(fleet, lab, "during")
        for told in ("Failing on nas", FACT, "check failing since", STOP, "Also at work on nas"):
            assert told in briefing

        start()
        assert assert_well(fleet)["by_name"]["nas", "facts"]["state"] == "ok"
        assert alerts()[-1]["title"] == "fleetmem: Recovered: nas"
        assert "checked just now" in recalled()
        briefing = told_with_first_ssh(fleet, lab, "after")
        assert FACT in briefing and "Failing on nas" not in briefing
