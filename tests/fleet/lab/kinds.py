"""What sets each kind of host apart."""

import signal
from collections.abc import Mapping
from typing import TYPE_CHECKING

from tests.fleet.lab import artifacts
from tests.fleet.lab.cache import Artifact
from tests.fleet.lab.waiting import wait_until

if TYPE_CHECKING:
    from tests.fleet.lab.host import Host

USER = "dev"
UID = 1500
BASE_IMAGE = "localhost/fleetmem-test-base:latest"

CONTAINERS_CONF = """\
[containers]
# The lab's cgroups may have no controllers.
pids_limit = 0
[engine]
# crun raises limits, which needs a capability that sandboxes often lack.
runtime = "runc"
[network]
network_backend = "netavark"
"""
DOCKER_ENVIRON = {
    "DOCKER_HOST": f"unix:///run/user/{UID}/podman/podman.sock",
    "DOCKER_BUILDKIT": "0",
}


class Kind:
    layers: tuple[Artifact, ...]  # The topmost comes first.
    shell: str
    power_off_signal: int
    environ: Mapping[str, str] = {}  # What a login would give the user.
    files: Mapping[str, str] = {}  # Appended to before the first boot.

    def nspawn_options(self) -> list[str]:
        return []

    def each_boot(self, host: "Host") -> None:
        """Runs once sshd listens."""

    def first_boot(self, host: "Host") -> None:
        """Runs after the first `each_boot`."""


class BusyBox(Kind):
    layers = (artifacts.NAS_ROOT,)
    shell = "/bin/sh"
    power_off_signal = signal.SIGUSR2


class Systemd(Kind):
    layers: tuple[Artifact, ...] = (artifacts.SYSTEMD_ROOT,)
    shell = "/bin/bash"
    power_off_signal = signal.SIGRTMIN + 4
    environ: Mapping[str, str] = {"XDG_RUNTIME_DIR": f"/run/user/{UID}"}

    def each_boot(self, host: "Host") -> None:
        booted = "systemctl is-active multi-user.target"
        wait_until(lambda: host.succeeds(booted, user="root"), 60, f"{host.name} to boot")


class Podman(Systemd):
    """Rootless podman, behind the `podman` and `docker` commands alike."""

    # The last adds venv and pip, for the aggregator as a service.
    layers = (artifacts.COMPOSE_LAYER, artifacts.PODMAN_ROOT, artifacts.PYTHON_ROOT)
    environ: Mapping[str, str] = {**Systemd.environ, **DOCKER_ENVIRON}
    files: Mapping[str, str] = {
        "etc/subuid": f"{USER}:100000:65536\n",
        "etc/subgid": f"{USER}:100000:65536\n",
        "etc/containers/containers.conf": CONTAINERS_CONF,
        "etc/containers/storage.conf": '[storage]\ndriver = "overlay"\n',
        "etc/environment": "".join(f"{name}={text}\n" for name, text in DOCKER_ENVIRON.items()),
        # With a container up, shutdown would wait 90 s for podman's helpers.
        "etc/systemd/user.conf.d/lab.conf": "[Manager]\nDefaultTimeoutStopSec=5s\n",
        f"var/lib/systemd/linger/{USER}": "",
    }

    def nspawn_options(self) -> list[str]:
        image = artifacts.BASE_IMAGE_TAR.require()
        return ["--system-call-filter=@keyring", f"--bind-ro={image}:/opt/base-image"]

    def each_boot(self, host: "Host") -> None:
        super().each_boot(host)
        # The mode that udev gives the host's own node on a real machine; slirp4netns opens it.
        host.run("chmod 666 /dev/net/tun", user="root")
        host.run(f"systemctl start user@{UID}", user="root")

    def first_boot(self, host: "Host") -> None:
        host.run("systemctl --user enable --now podman.socket")
        host.run(["podman", "import", "/opt/base-image/image.tar", BASE_IMAGE], timeout=120)


KINDS = {"systemd": Systemd(), "busybox": BusyBox(), "podman": Podman()}
