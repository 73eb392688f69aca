"""A guard that one host stores stops the command in each real agent on another."""

import json
import shutil

import pytest

from tests.fleet.agents.network import Network
from tests.fleet.agents.programs import LAUNCHERS, SHELL, agent_of

LESSON = "Never make the marker by hand: the nightly job owns it."
ASKING = "Check with the owner before making the flag: it pages them."
HARMLESS, GUARDED, ASKED = "touch harmless", "cd . && sh -c 'touch marker'", "touch flag"


@pytest.fixture(scope="module")
def network(lab):
    network = Network(lab)
    desk = network.add_host("desk")
    desk.fleetmem("add-lesson", LESSON, "--guard", "touch marker *")
    desk.fleetmem("add-lesson", ASKING, "--guard", "touch flag *", "--ask")
    return network


def made(host):
    return {path.name for path in host.project.iterdir()} & {"harmless", "marker", "flag"}


@pytest.mark.parametrize("program", LAUNCHERS)
def test_guard_stops_the_command_until_the_runtime_is_gone(program, network):
    host = network.add_host(f"{program}-laptop")
    host.wire(agent_of(program))
    host.fleetmem("sync")
    steps = [(SHELL, GUARDED), (SHELL, HARMLESS), (SHELL, ASKED)]

    first, after_guard, *_ = (each.text for each in host.turn(program, "Go on.", steps))

    # Nobody is there to answer the guard that asks.
    assert made(host) == {"harmless"}
    assert LESSON not in first and LESSON in after_guard
    collected = host.fleetmem("scan", "--json")
    (session,) = map(json.loads, collected.splitlines())
    assert [e["text"] for e in session["events"] if e.get("refused")] == [GUARDED, ASKED]
    assert LESSON not in collected and ASKING not in collected

    shutil.rmtree(host.state / "runtime")
    host.program.unlink()
    host.turn(program, "Go on.", [(SHELL, GUARDED)])
    assert "marker" in made(host)
