import shutil
import subprocess
import sys

import pytest

from tests.support.fleet import CHECKOUT, free_port


def roll_out(folder, *options, name="server", keys=None, more=""):
    """Every name leads to a closed port on loopback."""
    (folder / "hosts.py").write_text(f"aggregator = [{(name, keys or {})!r}]\n{more}\n")
    closed = ("--data", "ssh_hostname=127.0.0.1", "--ssh-port", str(free_port()))
    command = [sys.executable, "-m", "pyinfra", *closed, *options, folder / "hosts.py"]
    done = subprocess.run(
        [*command, "deploy/site.py"], cwd=CHECKOUT, input="no\n", capture_output=True, text=True
    )
    assert done.returncode == 1
    return done.stderr


@pytest.mark.parametrize(
    ("name", "keys", "said"),
    [
        ("server.invalid", {"time_zone": "UTC"}, "there is no key 'time_zone'"),
        ("server.invalid", {}, "Replace the example's .invalid names"),
        ("server", {"ssh_user": "dev"}, "@127.0.0.1 true`"),
    ],
)
def test_when_no_machine_answers_the_mistake_or_a_remedy_is_named(tmp_path, name, keys, said):
    assert roll_out(tmp_path, "-y", name=name, keys=keys).count(said) == 1


def test_the_machines_that_did_not_answer_are_named_when_the_run_is_given_up(tmp_path):
    said = roll_out(tmp_path, more='workstations = ["@local"]')
    assert "server: It could not be reached." in said
    assert "Nothing was changed. With -y, the others go on." in said


def test_a_limit_that_matches_nothing_fails(tmp_path):
    assert "The inventory has server." in roll_out(tmp_path, "-y", "--limit", "sever")


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ('capture = "summary"', "capture is a setting. Put it in group_data/all.py"),
        ('exclude_folders = ["~/work"]', "exclude_folders is a setting"),
        ('nas = ["nas"', "hosts.py, line 2: '[' was never closed."),
        ("nas = []", "No machine could be"),
        ('capure = "summary"', "capure is not a group. Did you mean 'capture'?"),
        ('workstations = "desk"', "workstations must be a list"),
        ('workstations = ["desk", {"capture": "summary"}]', "workstations must be a list"),
        ('workstations = ("pi", {"often_asleep": True})', "workstations must be a list"),
        ('_domain = "lan"\nnas = ([f"nas.{_domain}"], {"gets": "memory"})', "No machine could be"),
    ],
)
@pytest.mark.parametrize("has_group_data", [False, True])
def test_what_pyinfra_passes_over_in_the_inventory_is_named(tmp_path, line, said, has_group_data):
    if has_group_data:
        shutil.copytree(CHECKOUT / "inventory/group_data", tmp_path / "group_data")
    assert said in roll_out(tmp_path, "-y", more=line)
