"""One machine that is aggregator and host, from each of the ways that a person may have begun."""

import json
import sysconfig
from pathlib import Path

import pytest

from tests.fleet.lab.kinds import BASE_IMAGE
from tests.fleet.rollout import STATE, Fleet, add_session

pytestmark = [pytest.mark.timeout(900), pytest.mark.xdist_group("one machine")]

HOME = "/home/dev user"
VAULT = "My $notes"
MEANING = "FLEETMEM_MEANING__ENABLED"


@pytest.fixture(scope="module")
def alone(lab):
    fleet = Fleet(lab, {})
    shared = {fleet.folder: "/opt/checkout", Path(sysconfig.get_path("purelib")): "/opt/libs"}
    box = lab.add_host("box", "podman", home=HOME, shared=shared)
    # The base image's wheels stand in for a package index.
    box.run("tar -xf /opt/base-image/image.tar -C / ./wheelhouse ./etc/pip.conf", user="root")
    fleet.groups.update(aggregator={"box": {"base_image": BASE_IMAGE}}, workstations={"box": {}})
    return fleet


def test_podman_compose_works_by_hand_and_the_rollout_keeps_its_volume(alone):
    box = alone.box
    box.run("cp -r /opt/checkout checkout && mkdir fleetmem-vault")
    variables = f"FLEETMEM_UID={box.uid}\nFLEETMEM_GID={box.uid}\nFLEETMEM_USERNS=keep-id\n"
    box.write("checkout/.env", f"{variables}BASE_IMAGE={BASE_IMAGE}\n{MEANING}=false\n")
    box.ssh("cd checkout && podman-compose up --detach", timeout=600)
    alone.wait_until_healthy()
    key = box.run("podman exec fleetmem fleetmem hosts server-key").stdout
    add_session(box, "Into the named volume.")
    alone.groups["aggregator"]["box"]["engine"] = "podman"
    try:
        alone.roll_out()
        assert alone.aggregator("hosts", "server-key").stdout == key
        assert alone.in_vault("Into the named volume.")
        assert "box" in alone.fleetmem(box, "hosts", "list").stdout
    finally:
        alone.remove()
        kept = box.run("podman volume rm fleetmem_state && rm -r fleetmem-vault .claude").stdout
    assert kept == "fleetmem_state\n"


def test_whoever_began_with_up_keeps_store_vault_and_identity(alone):
    box, settings = alone.box, alone.groups["aggregator"]["box"]
    session = add_session(box, "Collected by up.")
    from_checkout = {"PYTHONPATH": "/opt/checkout/agent:/opt/libs", MEANING: "false"}
    box.run(["python3", "-m", "fleetmem", "up", "--once", "--vault", VAULT], env=from_checkout)
    session.path.unlink()
    key = box.path(f"{STATE}/host/id_ed25519").read_bytes()
    settings.update(redact_patterns=['it\'s \\$[0-9]+ "net"$'])
    alone.groups["workstations"]["box"]["name"] = "study"

    for count, engine in enumerate(("service", "podman"), start=2):
        settings["engine"] = engine
        add_session(box, f"Collected with {engine}.")
        assert f"The aggregator is running ({engine})." in alone.roll_out().stderr
        ((name, row),) = alone.enrolled().items()
        assert (name, row["sessions"]) == ("study", count)
        assert row["policy"]["address"]
        assert alone.roll_out().totals["success"] == 0
        show = "import os; print(os.environ['FLEETMEM_REDACT_PATTERNS'])"
        seen = box.run([f"{STATE}/server/bin/python", "-c", show]).stdout
        assert json.loads(seen) == settings["redact_patterns"]
    assert box.path(f"{STATE}/host/id_ed25519").read_bytes() == key

    alone.remove("--data", "only=host")
    notes = {path: path.read_bytes() for path in box.path(VAULT).rglob("*.md")}
    assert any(b"Collected by up." in note for note in notes.values())
    assert any(b"Collected with podman." in note for note in notes.values())
    alone.remove()
    assert box.run("podman ps --all --quiet").stdout == ""
    assert not list(box.path(".config/systemd/user").rglob("fleetmem*"))
    assert {path: path.read_bytes() for path in box.path(VAULT).rglob("*.md")} == notes
    assert box.path(f"{STATE}/aggregator/store.db").exists()
