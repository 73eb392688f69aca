"""The README's blocks, pasted in order into one shell of a new account, with real systemd."""

import re
import shutil

import pytest

from tests.fleet.lab.artifacts import WHEELS
from tests.fleet.lab.cache import CHECKOUT
from tests.fleet.lab.kinds import BASE_IMAGE
from tests.fleet.lab.waiting import wait_until
from tests.fleet.rollout import STATE, add_session, copy_project, hand_over

pytestmark = [pytest.mark.timeout(900), pytest.mark.xdist_group("readme")]

UNIT = "fleetmem-up.service"
# What the lab has in place of the internet: a folder of wheels, and no model hub.
OFFLINE = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": "/opt/wheels", "HF_HUB_OFFLINE": "1"}


def script_of(page):
    """Its shell blocks as they stand. A Python block is saved as the inventory."""
    blocks = re.findall(r"^```(sh|python)\n(.*?)^```$", page.read_text(), re.M | re.S)
    saved = "cat > inventory/hosts.py <<'END'\n{}END\n"
    return "".join(text if kind == "sh" else saved.format(text) for kind, text in blocks)


@pytest.fixture(scope="module")
def desk(lab):
    """An account with a download of the project, and a laptop that `ssh laptop` reaches."""
    desk = lab.add_host("desk", "podman", shared={WHEELS.require(): "/opt/wheels"})
    laptop = lab.add_host("laptop", "systemd")
    copy_project(desk.path("download"))
    shutil.copy(lab.home / ".ssh/id_ed25519", desk.path(".ssh"))
    shutil.copy(lab.home / ".ssh/known_hosts", desk.path(".ssh"))
    desk.path(".ssh/config").write_text(f"Host laptop\n  HostName {laptop.address}\n")
    hand_over(desk)
    desk.run(["podman", "tag", BASE_IMAGE, "docker.io/library/python:3.11-slim"])
    add_session(desk, "Why does docker compose restart the container?")
    add_session(laptop, "Tidy the dotfiles.")
    return desk


def fleetmem(desk, *arguments, **options):
    return desk.run([".fleetmem/bin/fleetmem", *arguments], env=OFFLINE, **options)


def test_the_blocks_lead_from_nothing_to_a_fact_recalled_on_a_second_machine(lab, desk):
    script = f"cd download\n{script_of(CHECKOUT / 'README.md')}"
    done = desk.run(["bash", "-ec", script], env=OFFLINE, timeout=800)

    assert "Found 1 session (claude-code 1)" in done.stderr
    assert "It now runs in the background." in done.stderr
    assert "FAILED" not in done.stderr
    assert "on desk" in done.stdout.rpartition("Synced: ")[2]
    assert "bin/fleetmem" in lab.hosts["laptop"].path(".claude/settings.json").read_text()
    # Nothing is turned off, and what is stored is true.
    assert fleetmem(desk, "config", "capture").stdout == '"conversation"\n'
    facts = re.findall(r"^- [\d-]+: (.*?) \(", fleetmem(desk, "read", "memory").stdout, re.M)
    assert facts == ["The fleetmem inventory is in ~/fleet on desk"]
    # The rollout took over from the service, with its store.
    assert not desk.succeeds(f"systemctl --user cat {UNIT}")
    assert "docker compose restart" in fleetmem(desk, "search", "docker").stdout


def test_the_service_outlives_a_reboot_and_can_be_undone(lab, desk):
    desk.run("cd fleet && deploy/bin/pyinfra -y inventory/ deploy/remove.py", timeout=300)
    listen, secret = ("--web-listen", "127.0.0.1:7790"), "a-token-for-the-page"
    up = [".fleetmem/bin/fleetmem", "up", "--service", *listen]
    for _ in ("at first", "again, as after an upgrade"):
        said = desk.run(up, env={**OFFLINE, "FLEETMEM_WEB__TOKEN": secret}).stdout
        assert "The status page is http://127.0.0.1:7790/" in said
    assert "--remove-service" in fleetmem(desk, "up", check=False).stderr

    fleetmem(desk, "verify")
    desk.run(f"systemctl --user stop {UNIT}")
    assert "fleetmem up --service" in fleetmem(desk, "verify", check=False).stdout

    desk.reboot()
    add_session(desk, "After the reboot.")
    wait_until(lambda: "reboot" in fleetmem(desk, "search", "reboot").stdout, 90, "a sync")
    assert ":7790/" in fleetmem(desk, "page").stdout
    journal = desk.run("journalctl --output=cat SYSLOG_IDENTIFIER=fleetmem", user="root").stdout
    assert "Serving" in journal
    assert secret not in journal + desk.path(f".config/systemd/user/{UNIT}").read_text()

    fleetmem(desk, "up", "--remove-service")
    assert "not running" in fleetmem(desk, "page", check=False).stderr
    assert not list(desk.path(".config/systemd/user").rglob("fleetmem*"))
    assert not desk.path(f"{STATE}/service").exists()
    assert "reboot" in fleetmem(desk, "search", "reboot").stdout


def test_a_checkout_rolls_out_without_development_tools(desk):
    desk.path("download/inventory/hosts.py").write_text('aggregator = ["@local"]\n')
    done = desk.run('make -C download deploy ARGS="--dry -y"', env=OFFLINE, timeout=300)
    assert "would build and start the aggregator" in done.stderr
    programs = {path.name for path in desk.path("download/.venv/bin").iterdir()}
    assert "pyinfra" in programs
    assert programs.isdisjoint({"pytest", "mypy", "ruff", "playwright"})
