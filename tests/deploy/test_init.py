"""`fleetmem init`. tests/fleet rolls out from what it writes."""

import os
import runpy
import subprocess
import sys
import sysconfig

import pytest

from tests.support.fleet import CHECKOUT, Account, files_under

SSH_CONFIG = """\
Host nas storage
  HostName 10.0.0.2
Host github.com
  User git
Host *.lan !old
  User me
Include more
"""


@pytest.fixture
def user(home):
    return Account(home)


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_the_inventory_is_the_example_with_the_ssh_names_as_comments(user, home, ending):
    (home / ".ssh").mkdir()
    (home / ".ssh/config").write_bytes(SSH_CONFIG.replace("\n", ending).encode("utf-8-sig"))
    (home / ".ssh/more").write_text("host=büro\nHOST nas\n")
    user.run("init", "my fleet")
    example = (CHECKOUT / "inventory/hosts.py").read_text()
    written = home / "my fleet/inventory/hosts.py"
    assert written.read_text().removeprefix(example).splitlines()[2:] == [
        '#     "nas",',
        '#     "büro",',
    ]
    assert runpy.run_path(str(written))["aggregator"] == ["server.invalid"]
    assert (home / "my fleet/inventory/group_data/all.py").exists()


def test_an_inventory_that_is_there_stays_and_gains_no_settings(user, home):
    own = home / "fleet/inventory/hosts.py"
    own.parent.mkdir(parents=True)
    own.write_text('aggregator = ["mine"]\n')
    for _ in range(2):
        assert user.run("init", "fleet").stdout.startswith("Kept ")
    assert files_under(own.parent) == [own]
    assert own.read_text() == 'aggregator = ["mine"]\n'


def test_another_pyinfra_project_is_not_written_into(user, home):
    own = home / "infra/config.py"
    own.parent.mkdir()
    own.write_text("SUDO = True\n")
    assert "already has its own config.py" in user.run("init", "infra", expect=1).stderr
    assert files_under(own.parent) == [own]


def test_a_file_and_a_checkout_are_refused(user, home):
    (home / "file").touch()
    assert "is not a folder" in user.run("init", "file", expect=1).stderr
    assert "make deploy" in user.run("init", CHECKOUT, expect=1).stderr


def test_a_hosts_runtime_says_which_fleetmem_to_use(user, home):
    user.run("install", "--no-agents")
    command = [user.state / "bin/fleetmem", "init", home / "fleet"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1
    assert "installed with pip" in done.stderr


def test_a_pyinfra_installed_apart_finds_fleetmem_or_names_the_remedy(user, home):
    user.run("init", "fleet")
    # -S leaves out the file through which this Python finds the checkout.
    command = [sys.executable, "-S", "-m", "pyinfra", "-y", "--limit=nothing"]
    command += ["inventory/hosts.py", "deploy/site.py"]
    environ = {**os.environ, "PYTHONPATH": sysconfig.get_path("purelib")}

    def said():
        options = {"cwd": home / "fleet", "env": environ, "capture_output": True, "text": True}
        return subprocess.run(command, **options).stderr

    assert "The inventory has server.invalid, desk.invalid" in said()
    (home / "fleet/deploy/python").write_text("/gone/python\n")
    assert f"Run `fleetmem init {home}/fleet`" in said()
