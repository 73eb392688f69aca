"""Everything in the cache."""

from tests.fleet.lab.cache import CHECKOUT, Artifact
from tests.fleet.lab.recipes.containers import build_base_image, build_compose_layer
from tests.fleet.lab.recipes.debian import bootstrap
from tests.fleet.lab.recipes.nas import build_nas
from tests.fleet.lab.recipes.tools import unpack_debs
from tests.fleet.lab.recipes.wheels import download_wheels

WORKSTATION_PACKAGES = (
    *("systemd", "systemd-sysv", "libpam-systemd", "dbus", "dbus-user-session", "polkitd"),
    *("openssh-server", "openssh-client", "python3", "git", "cron"),
    *("procps", "iproute2", "libfaketime"),
)
PODMAN_PACKAGES = (
    *("podman", "runc", "netavark", "aardvark-dns", "iptables", "catatonit"),
    *("uidmap", "slirp4netns", "make"),
    "docker-compose",  # version 1, hidden behind the compose layer's until a test wants it
)
RUNTIME_PINS = (CHECKOUT / "requirements/runtime.txt").read_text()
DEPLOY_PINS = (CHECKOUT / "requirements/deploy.txt").read_text()

# Unpacked, because installing systemd-container would upgrade this machine's own systemd.
NSPAWN = Artifact("nspawn", unpack_debs, ("systemd-container", "libsystemd-shared"))
SYSTEMD_ROOT = Artifact("systemd", bootstrap, WORKSTATION_PACKAGES)
PODMAN_ROOT = Artifact("podman", bootstrap, WORKSTATION_PACKAGES + PODMAN_PACKAGES)
PYTHON_ROOT = Artifact("python", bootstrap, ("python3", "python3-pip", "python3-venv", "passwd"))
COMPOSE_LAYER = Artifact("compose", build_compose_layer)
WHEELS = Artifact("wheels", download_wheels, (DEPLOY_PINS,))
NAS_ROOT = Artifact("nas", build_nas, (SYSTEMD_ROOT,))
BASE_IMAGE_TAR = Artifact("image", build_base_image, (PYTHON_ROOT, RUNTIME_PINS))

# A stage needs only the stages before it.
STAGES = (
    (SYSTEMD_ROOT, PODMAN_ROOT, PYTHON_ROOT, COMPOSE_LAYER, NSPAWN, WHEELS),
    (NAS_ROOT, BASE_IMAGE_TAR),
)
