"""`fleetmem up`, and the package as it is installed."""

import signal
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from fleetmem.core.notes import properties
from tests.support import stores
from tests.support.fleet import SOURCE_ROOT, Account, files_under, modification_times, wait_until

CHECKOUT = SOURCE_ROOT.parent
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
