"""Each real agent is told about a machine with its first command to it, and only then."""

import pytest

from tests.fleet.agents.network import Network
from tests.fleet.agents.programs import LAUNCHERS, SHELL, agent_of

FACT = "Its second shelf spins down after an hour."
# Whether the machine answers makes no difference, and the lab has no way out.
REACHES = "ssh -o BatchMode=yes nas uptime || true"


@pytest.fixture(scope="module")
def network(lab):
    network = Network(lab)
    network.add_host("desk").fleetmem("add-note", FACT, "--on", "nas")
    return network


@pytest.mark.parametrize("program", LAUNCHERS)
def test_the_briefing_comes_with_the_first_command_to_a_machine(program, network):
    host = network.add_host(f"{program}-laptop")
    host.wire(agent_of(program))
    host.fleetmem("sync")
    steps = [(SHELL, "true"), (SHELL, REACHES), (SHELL, f"{REACHES}; true")]

    *_, before, first, second = (each.text for each in host.turn(program, "Go on.", steps))

    assert [text.count(FACT) for text in (before, first, second)] == [0, 1, 1]
    assert FACT not in host.fleetmem("scan", "--json")
