"""A fleet that the first release rolled out is upgraded from the wheel, all but one host."""

import json
import shutil

import pytest

from fleetmem import __version__
from tests.fleet.lab.kinds import BASE_IMAGE
from tests.fleet.rollout import Fleet, add_session

pytestmark = [pytest.mark.timeout(900), pytest.mark.xdist_group("from release")]

RELEASE, RELEASED_VERSION = "bebeac5", "0.1.0"


def test_it_is_upgraded_in_place_and_the_old_host_goes_on(lab):
    lab.add_host("server", "podman")
    desk, nas = lab.add_host("desk", "systemd"), lab.add_host("nas", "busybox")
    for host in (desk, nas):
        add_session(host, f"Under the release, on {host.name}.")
    groups = {
        "aggregator": {"server": {"base_image": BASE_IMAGE}},
        "workstations": {"desk": {}},
        "nas": {"nas": {}},
    }
    old = Fleet.from_commit(lab, groups, RELEASE)
    old.roll_out()
    old.fleetmem(nas, "add-note", "The printer wants A5 paper.")
    before = old.enrolled()
    assert {row["version"] for row in before.values()} == {RELEASED_VERSION}
    shutil.rmtree(old.folder)

    fleet = Fleet.from_wheel(lab, groups)
    fleet.roll_out("--exclude=nas")

    assert fleet.aggregator("--version").stdout == f"fleetmem {__version__}\n"
    add_session(nas, "From the host that was left behind.")
    fleet.fleetmem(desk, "add-note", "The router reboots on Sundays.", "--cue", "wifi is down")
    fleet.fleetmem(nas, "sync")
    after = fleet.enrolled()
    assert (after["desk"]["version"], after["nas"]["version"]) == (__version__, RELEASED_VERSION)
    assert [row["key"] for row in after.values()] == [row["key"] for row in before.values()]
    assert (after["desk"]["sessions"], after["nas"]["sessions"]) == (1, 2)
    assert fleet.in_vault("Under the release, on desk.")
    assert fleet.in_vault("From the host that was left behind.")
    assert "Sundays" in fleet.fleetmem(nas, "search", "router").stdout
    prompt = json.dumps({"session_id": "s", "prompt": "what paper does the printer want?"})
    recalled = fleet.fleetmem(desk, "hook", "claude-code", "UserPromptSubmit", input=prompt)
    assert "A5 paper" in recalled.stdout
    fleet.fleetmem(fleet.server, "verify")
