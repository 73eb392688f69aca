"""`fleetmem up`, and the package as it is installed."""

import getpass
import shutil
import signal
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from fleetmem.core.notes import properties
from tests.support import stores
from tests.support.fleet import (
    CHECKOUT,
    Account,
    files_under,
    free_port,
    modification_times,
    wait_until,
)

ANY_PORTS = ("--ssh-listen", "127.0.0.1:0", "--web-listen", "127.0.0.1:0")


def test_up_backfills_says_where_the_vault_is_and_installs_no_hooks(home):
    user = Account(home)
    stores.copy_sample("claude-code", home)
    before = modification_times(home / ".claude")
    with user.start("up", *ANY_PORTS) as up:
        said = up.stdout.readline()
        wait_until(lambda: "Ctrl-C" in (line := up.stderr.readline()) or not line)
        up.send_signal(signal.SIGINT)
        up.communicate()
    vault = home / "fleetmem-vault"
    assert (said, up.returncode) == (f"The vault is {vault}\n", 0)
    assert properties.read((vault / "Meta/session-history.md").read_text())["total-sessions"] == 5
    assert modification_times(home / ".claude") == before

    stores.ClaudeSession(home).prompt("The next day")
    again = user.run("up", "--once", *ANY_PORTS)
    assert "1 session sent" in again.stderr
    assert "fleetmem install" in again.stderr
    assert len(list((vault / "Hosts").iterdir())) == 1


def test_the_demo_shows_three_hosts_and_touches_nothing_real(home, tmp_path):
    user = Account(home)
    user.environ["TMPDIR"] = str(tmp_path)
    real = stores.ClaudeSession(home).prompt("A real conversation")
    done = user.run("up", "--demo", "--once", *ANY_PORTS)
    said = done.stdout
    for told in ("Last changes to nas", "Failing on nas", "check failing since", "Also at work"):
        assert told in done.stderr
    vault = Path(said.partition("The vault is ")[2].split("\n")[0])
    assert sorted(path.stem for path in (vault / "Hosts").iterdir()) == ["desk", "laptop", "nas"]
    assert "btrfs scrub" in (vault / "Hosts/nas.md").read_text()
    assert real.id not in (vault / "Meta/session-history.md").read_text()
    assert files_under(home) == [real.path]


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_it_runs_when_installed_outside_the_checkout(home, tmp_path, source):
    pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
    offline = ["--no-deps", "--no-index", "--no-build-isolation"]
    if source == "wheel":
        subprocess.run([*pip, "wheel", *offline, "-w", tmp_path, CHECKOUT], check=True)
        (package,) = tmp_path.glob("*.whl")
    elif (CHECKOUT / ".git").exists():
        (home / ".gitconfig").write_text("[safe]\n\tdirectory = *\n")
        package = f"git+{CHECKOUT.as_uri()}"
    else:
        pytest.skip("this is not a Git checkout")
    subprocess.run([*pip, "install", *offline, "--target", tmp_path / "site", package], check=True)
    user = Account(home)
    user.environ["PYTHONPATH"] = f"{tmp_path / 'site'}:{sysconfig.get_path('purelib')}"
    stores.ClaudeSession(home).prompt("From a package")
    user.run("up", "--once", *ANY_PORTS)
    assert user.json("search", "package")
    shipped = {p.relative_to(tmp_path / "site") for p in files_under(tmp_path / "site/fleetmem")}
    assert any(path.suffix == ".sql" for path in shipped)
    user.run("init", "fleet")
    pyinfra = [sys.executable, "-m", "pyinfra", "-y", "inventory/hosts.py", "deploy/site.py"]
    options = {"cwd": home / "fleet", "env": user.environ, "capture_output": True, "text": True}
    assert "The inventory has" in subprocess.run([*pyinfra, "--limit=none"], **options).stderr


def test_the_first_sync_ends_with_what_was_found_and_learned_and_one_next_step(home):
    user, rule = Account(home), "Never push to main without running the tests."
    stores.ClaudeSession(home).prompt("Fix the build").reply("Done.").prompt(rule).reply("Noted.")
    said = user.run("up", "--once", *ANY_PORTS).stderr
    assert "Found 1 session (claude-code 1) in 1 project, the oldest from " in said
    assert rule in said.partition("Memory holds ")[2]
    assert said.count("Next, ") == 1
    assert "run `fleetmem install`" in said
    replica = files_under(user.state / "host/replica/Projects")
    assert any(rule in path.read_text() for path in replica if path.name == "memory.md")

    again = user.run("up", "--once", "--install", *ANY_PORTS).stderr
    assert "run `fleetmem up" in again.partition("Next, ")[2]
    assert user.json("dream", "status")["cycle"] == 1


def test_a_model_is_not_called_ahead_of_the_night(home):
    user = Account(home)
    user.environ["FLEETMEM_DREAM__BASE_URL"] = f"http://127.0.0.1:{free_port()}/v1"
    stores.ClaudeSession(home).prompt("Fix the build")
    assert "Nothing is in memory yet" in user.run("up", "--once", *ANY_PORTS).stderr
    assert user.json("dream", "status")["cycle"] is None


def test_an_account_without_agents_is_warned(home):
    user = Account(home)
    (home / "bin").mkdir()
    for program in ("ssh", "ssh-keygen"):
        (home / "bin" / program).symlink_to(shutil.which(program))
    user.environ["PATH"] = str(home / "bin")
    said = user.run("up", "--once", *ANY_PORTS).stderr
    assert f"warning: No agent found for {getpass.getuser()}." in said


def test_removing_a_service_that_is_not_there_changes_nothing(home):
    assert "There is no service" in Account(home).run("up", "--remove-service").stdout
    assert files_under(home) == []
