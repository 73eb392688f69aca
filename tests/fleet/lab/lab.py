"""A private network of test hosts. Run `python -m tests.fleet.lab.prepare` once first.

The `lab` fixture is an empty one for a test module. `add_host` boots a host of one kind:

- `systemd`: Debian 12 with logind, polkit, sshd, cron and Python 3.11;
- `podman`: the same, with rootless podman, `docker compose` and `podman-compose`;
- `busybox`: its init and cron, OpenSSH without SFTP, and Python 3.9 without pip.

The `fleet` fixture (`tests.fleet.rollout`) is rolled out once and shared, so a test repairs
whatever it breaks. After a failure, each host's home and `console.log` are under `hosts/NAME/` in
pytest's temporary folder.

What protects this machine: the lab and its hosts are held by descriptors and never by a process's
number, a namespace that is shared with the machine raises `LabError`, and nothing has
`CAP_SYS_BOOT`. Real agent programs run only on a host or after `confine`.
"""

import os
import pwd
import shlex
import subprocess
import sys
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from tests.fleet.lab.cache import CHECKOUT, PREPARE, LabError, cache_folder
from tests.fleet.lab.handles import Namespaces, descendant
from tests.fleet.lab.host import SYSTEM_PATH, Host
from tests.fleet.lab.kinds import KINDS
from tests.fleet.lab.process import CAPTURED, NO_REBOOT, Argv, Process, Result, finish

SUBNET = "10.77.0"
# Or root could mount the machine's disk again, or reach it through /proc/1/root.
NO_CAPABILITIES = ("setpriv", "--bounding-set=-all", "--inh-caps=-all")
SSH_ALIAS = """\
Host {host.name}
  HostName {host.address}
  User {host.user}
  IdentityFile "{key}"
  BatchMode yes
  StrictHostKeyChecking yes
"""


class Lab:
    """Namespaces with a bridge and no way out. The lab itself plays the admin's machine."""

    address = f"{SUBNET}.1"

    def __init__(self, folder: Path) -> None:
        if os.geteuid() != 0:
            raise LabError("The lab is made of namespaces and mounts. Run these tests as root.")
        self.folder = folder
        self.home = folder / "home"
        self.hosts: dict[str, Host] = {}
        self.cgroup = _cgroup_tree() / f"fleetmem-lab-{uuid.uuid4().hex[:12]}"
        (self.home / ".ssh").mkdir(parents=True)
        self._key = self.home / ".ssh/id_ed25519"
        self._limits: Argv = ()
        self._hold_namespaces()
        self.public_key = self.make_key(self._key)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Ends every process, mount, link and cgroup. The folder stays, for a post-mortem."""
        for host in self.hosts.values():
            host.release()
        self.namespaces.close()
        self._holder.communicate(timeout=60)
        if self._holder.returncode:
            raise LabError(f"A process is left in {self.cgroup}. See its cgroup.procs files.")

    def add_host(
        self,
        name: str,
        kind: str = "systemd",
        *,
        home: str = "/home/dev",
        shared: Mapping[Path, str] | None = None,
    ) -> Host:
        """Returns once sshd answers. `shared` mounts folders of this machine there, read-only."""
        address = f"{SUBNET}.{11 + len(self.hosts)}"
        host = Host(self, name, KINDS[kind], address, home, shared or {})
        host.install()
        self.hosts[name] = host
        with (self.home / ".ssh/config").open("a") as config:
            config.write(SSH_ALIAS.format(host=host, key=self._key))
        with (self.home / ".ssh/known_hosts").open("a") as known_hosts:
            known_hosts.write(f"{address} {host.host_key}\n")
        host.boot()
        host.kind.first_boot(host)
        return host

    def confine(self, *readable: Path) -> None:
        """From now on, programs have no capabilities and can change only the lab's folder.

        The homes and /tmp are empty and thrown away, but for what the tests run and `readable`.
        No host can be added afterwards.
        """
        # Not `--proc`, which would leave the machine's sysctls open to root.
        mounts: list[str | Path] = ["--ro-bind", "/", "/", "--dev", "/dev"]
        for hidden in ("/home", pwd.getpwuid(0).pw_dir, "/tmp"):
            mounts += ["--tmpfs", hidden]
        for path in (sys.base_prefix, sys.prefix, CHECKOUT, cache_folder(), *readable):
            mounts += ["--ro-bind-try", path, path]
        mounts += ["--bind", self.folder, self.folder]
        hold = ["sh", "-c", "echo ready && exec sleep infinity"]
        self._bwrap = self.popen(["bwrap", *mounts, *hold], stdout=subprocess.PIPE)
        with self._bwrap.stdout as printed:
            if printed.readline() != "ready\n":
                raise LabError(f"bwrap failed; see stderr. If it is missing, run: {PREPARE}")
        # The child of nsenter is bwrap, whose child has the new mounts.
        confined = Namespaces("The lab", descendant(self._bwrap, 2))
        self.namespaces.close()
        self.namespaces, self._limits = confined, NO_CAPABILITIES

    def popen(
        self,
        argv: Argv,
        *,
        env: Mapping[str, str] | None = None,
        cwd: Path = CHECKOUT,
        **options: Any,
    ) -> Process:
        """Starts a program of this machine, or of the tests' venv, on the lab's network."""
        environ = {
            "PATH": f"{Path(sys.executable).parent}:{SYSTEM_PATH}",
            "HOME": str(self.home),
            "FLEETMEM_HOME": str(self.home / "fleetmem"),
            "LANG": "C.UTF-8",
            "FLEETMEM_MEANING__ENABLED": "false",
            **(env or {}),
        }
        # Only `--wd` would leave the working folder in this machine's mount namespace.
        program = [*self._limits, "/usr/bin/env", f"--chdir={cwd}", *argv]
        cgroup = options.pop("cgroup", self.cgroup / "programs")
        return Process(self.namespaces, cgroup, program, env=environ, **options)

    def run(
        self,
        argv: Argv,
        *,
        env: Mapping[str, str] | None = None,
        cwd: Path = CHECKOUT,
        input: str | None = None,
        timeout: float = 120,
        check: bool = True,
    ) -> Result:
        process = self.popen(argv, env=env, cwd=cwd, **CAPTURED)
        return finish(process, shlex.join(map(str, argv)), input, timeout, check)

    def make_key(self, path: Path) -> str:
        """Writes an SSH key pair and returns its public half."""
        self.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", path])
        return self.run(["cat", f"{path}.pub"]).stdout.strip()

    def _hold_namespaces(self) -> None:
        etc = self.folder / "etc"
        etc.mkdir()
        (etc / "passwd").write_text(f"root:x:0:0::{self.home}:/bin/sh\n")
        script = Path(__file__).with_name("holder.sh")
        self._holder = subprocess.Popen(
            [*NO_REBOOT, "sh", script, "hold", self.cgroup, etc, self.address],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={"PATH": SYSTEM_PATH},
            start_new_session=True,
        )
        assert self._holder.stdout
        if self._holder.stdout.readline() != b"ready\n":
            raise LabError("The lab's namespaces could not be made. The cause is on stderr.")
        # The holder's child is unshare, whose child is the lab's PID 1.
        self.namespaces = Namespaces("The lab", descendant(self._holder, 2))


def _cgroup_tree() -> Path:
    for mount in Path("/proc/mounts").read_text().splitlines():
        _, folder, filesystem, *_ = mount.split()
        if filesystem == "cgroup2":
            return Path(folder)
    raise LabError("The hosts' systemd needs cgroup2, which is not mounted. Mount it.")
