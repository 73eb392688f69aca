"""A lab with a folder to roll out from, and the commands that an admin would type there."""

import io
import json
import os
import re
import shutil
import subprocess
import tarfile
from pprint import pformat

from tests.fleet.lab.artifacts import WHEELS
from tests.fleet.lab.cache import CHECKOUT
from tests.fleet.lab.host import SYSTEM_PATH
from tests.fleet.lab.kinds import BASE_IMAGE
from tests.fleet.lab.waiting import wait_until
from tests.support.stores import AntigravityIndex, ClaudeSession

OWN_JOB = "0 3 1 1 * echo 'my own job'\n"
STATE = ".local/share/fleetmem"
PROJECT = (
    *("agent", "deploy", "inventory", "requirements", "config.py", "pyproject.toml", "Makefile"),
    *("Containerfile", "compose.yaml", ".dockerignore", "README.md", "LICENSE"),
)
# So long that whatever arrives in a test was brought by the watch.
DAILY = 86400


class Fleet:
    """`groups` maps each inventory group to {host name: its settings}. Change it, then roll out."""

    def __init__(self, lab, groups, folder=None):
        """By default it rolls out from a copy of the checkout, which a test may upgrade."""
        self.lab = lab
        self.groups = groups
        self.files_before = {}
        self.environ = {}
        self.for_the_lab = {"meaning": {"enabled": False}}  # it reaches no model hub
        self.folder = folder or lab.folder / f"checkout-{len(list(lab.folder.glob('checkout-*')))}"
        if not folder:
            copy_project(self.folder)
            shutil.rmtree(self.folder / "inventory/group_data")

    @classmethod
    def from_wheel(cls, lab, groups):
        """From a folder that `fleetmem init` made, with no checkout in sight."""
        source, wheels, venv = (lab.folder / name for name in ("source", "wheels", "venv"))
        pip = ["python", "-m", "pip", "--quiet"]
        offline = ["--no-index", f"--find-links={WHEELS.require()}"]
        copy_project(source)
        lab.run([*pip, "wheel", *offline, "--no-deps", "--wheel-dir", wheels, source])
        shutil.rmtree(source)
        lab.run(["python", "-m", "venv", "--without-pip", venv])
        package = f"{next(wheels.iterdir())}[deploy]"
        install = [f"--python={venv}/bin/python", "install", "--no-compile", *offline, package]
        lab.run([*pip, *install], timeout=300)
        fleet = cls(lab, groups, lab.folder / "fleet")
        fleet.environ = {"PATH": f"{venv}/bin:{SYSTEM_PATH}"}
        lab.run(["fleetmem", "init", fleet.folder], env=fleet.environ, cwd=lab.home)
        fleet.example = (fleet.folder / "inventory/hosts.py").read_text()
        return fleet

    @classmethod
    def from_commit(cls, lab, groups, commit):
        fleet = cls(lab, groups, lab.folder / commit)
        fleet.for_the_lab = {}
        git = ["git", "-c", "safe.directory=*", "-C", CHECKOUT, "archive", commit]
        archive = subprocess.run(git, capture_output=True, check=True).stdout
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(fleet.folder, filter="tar")
        return fleet

    def __getattr__(self, name):
        """The hosts by name: `fleet.desk`."""
        if name not in self.lab.hosts:
            raise AttributeError(name)
        return self.lab.hosts[name]

    @property
    def aggregator_host(self):
        return self.lab.hosts[next(iter(self.groups["aggregator"]))]

    @property
    def vault(self):
        return self.aggregator_host.path("fleetmem-vault")

    def pyinfra(self, *arguments, **options):
        """Takes the options of `Lab.run`."""
        for settings in self.groups["aggregator"].values():
            settings.update(self.for_the_lab | settings)
        inventory = [
            f"{group} = {pformat(list(hosts.items()))}\n" for group, hosts in self.groups.items()
        ]
        (self.folder / "inventory/hosts.py").write_text("".join(inventory))
        return self.lab.run(arguments, cwd=self.folder, env=self.environ, timeout=600, **options)

    def roll_out(self, *options, deploy="deploy/site.py", check=True):
        """With stock pyinfra. The result's `totals` counts success, no_change and error."""
        command = ("pyinfra", "--json", "-y", "inventory/hosts.py", deploy, *options)
        done = self.pyinfra(*command, check=check)
        done.totals = (json.loads(done.stdout or "{}").get("results") or {}).get("totals")
        return done

    def remove(self, *options, check=True):
        return self.roll_out(*options, deploy="deploy/remove.py", check=check)

    def fleetmem(self, host, *arguments, **options):
        """Runs the host's installed program. Takes the options of `Host.run`."""
        return host.run([f"{host.home}/{STATE}/bin/fleetmem", *arguments], **options)

    def aggregator(self, *arguments, **options):
        """Runs fleetmem inside the aggregator's container."""
        host = self.aggregator_host
        return host.run([f"{host.home}/{STATE}/server/bin/fleetmem", *arguments], **options)

    def as_aggregator(self, host, *arguments, **options):
        """Runs ssh against the host with the aggregator's key. Takes the options of `Lab.run`."""
        key = self.aggregator_host.path(f"{STATE}/aggregator/id_ed25519")
        ssh = ["ssh", "-F", "/dev/null", "-i", key, "-oIdentitiesOnly=yes", "-oBatchMode=yes"]
        return self.lab.run([*ssh, f"{host.user}@{host.address}", *arguments], **options)

    def enrolled(self):
        rows = json.loads(self.aggregator("hosts", "list", "--json").stdout)
        return {row["name"]: row for row in rows}

    def compose(self, *arguments):
        in_folder = ["sh", "-c", f'cd {STATE}/server && docker compose "$@"', "-", *arguments]
        return self.aggregator_host.run(in_folder, timeout=120)

    def wait_until_healthy(self):
        healthy = "podman exec fleetmem healthy"
        wait_until(lambda: self.aggregator_host.succeeds(healthy), 90, "a healthy aggregator")

    def in_vault(self, text):
        return any(text in note.read_text() for note in self.vault.glob("Sessions/**/*.md"))

    def wait_for_vault(self, text, timeout=60):
        wait_until(lambda: self.in_vault(text), timeout, f"{text!r} in the vault")

    def wait_until_idle(self, host):
        """Until no triggered sync is running on a systemd host."""
        state = "systemctl --user show --property=SubState --value fleetmem-sync.service"
        wait_until(lambda: host.run(state).stdout.strip() in ("dead", "failed"), 90, "no sync")


def copy_project(folder):
    folder.mkdir()
    for name in PROJECT:
        copy = shutil.copytree if (CHECKOUT / name).is_dir() else shutil.copy
        copy(CHECKOUT / name, folder / name)


def row_of(machine, done):
    """Its account, agents, sessions and trigger, from the table that a rollout ends with."""
    return re.split(r"  +", re.search(rf"^{machine}  +(.*)", done.stderr, re.M)[1])


def files_of(host):
    return {path: path.read_bytes() for path in host.path().rglob("*") if path.is_file()}


def standard_fleet(lab):
    """The aggregator's machine, two systemd hosts and a BusyBox one. Nothing is rolled out yet."""
    lab.add_host("server", "podman")
    lab.add_host("desk", "systemd")
    lab.add_host("laptop", "systemd", home="/home/dev user")
    lab.add_host("nas", "busybox")
    groups = {
        "aggregator": {"server": {"base_image": BASE_IMAGE}},
        "workstations": {
            "desk": {"sync_interval": DAILY},
            "laptop": {"sync_interval": DAILY, "often_asleep": True},
        },
        "nas": {"nas": {"sync_interval": 60}},
    }
    return Fleet(lab, groups)


def give_a_past(fleet):
    """Sessions, keys and jobs that were there before fleetmem."""
    for host in (fleet.desk, fleet.laptop, fleet.nas):
        add_session(host, f"Before the rollout, on {host.name}.")
        foreign_key = fleet.lab.make_key(fleet.lab.folder / f"foreign-{host.name}")
        with host.path(".ssh/authorized_keys").open("a") as keys:
            keys.write(f'# backups\ncommand="true",no-pty {foreign_key} backup')
        host.write(".ssh/known_hosts", f"# mine\n@cert-authority *.lab {foreign_key}\n")
        host.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", ".ssh/id_ed25519"])
        names = (".ssh/authorized_keys", ".ssh/known_hosts", ".ssh/id_ed25519")
        fleet.files_before[host.name] = {name: host.path(name).read_bytes() for name in names}
    fleet.nas.run("crontab -", input=OWN_JOB)
    AntigravityIndex(fleet.desk.path()).close()
    hand_over(fleet.desk)


def add_session(host, prompt, **options):
    """A Claude Code session, in a file that the user owns."""
    session = ClaudeSession(host.folder / "staging", **options).prompt(prompt)
    path = session.path.relative_to(host.folder / "staging")
    host.write(str(path), session.path.read_text())
    session.path = host.path(str(path))
    return session


def hand_over(host):
    """Gives the user the files that a test wrote into their home from outside."""
    for folder, _, names in os.walk(host.path()):
        for path in (folder, *(os.path.join(folder, name) for name in names)):
            try:
                if os.lstat(path).st_uid == 0:
                    os.lchown(path, host.uid, host.uid)
            except FileNotFoundError:  # a sync's temporary file
                continue
