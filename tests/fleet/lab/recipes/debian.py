"""Debian root file systems."""

import os
import tempfile
from pathlib import Path

from tests.fleet.lab.cache import LabError
from tests.fleet.lab.recipes.tools import call, unpack_debs

RELEASE = "bookworm"
DPKG_OPTIONS = (
    "force-unsafe-io",
    "path-exclude=/usr/share/doc/*",
    "path-exclude=/usr/share/locale/*",
    "path-exclude=/usr/share/man/*",
)


def bootstrap(root: Path, *packages: str) -> None:
    with tempfile.TemporaryDirectory() as tools:
        unpack_debs(Path(tools), "mmdebstrap")
        call(
            "env",
            f"PATH={tools}/usr/bin:{os.environ['PATH']}",
            "mmdebstrap",
            "--mode=root",
            "--variant=apt",
            f"--include={','.join(packages)}",
            *(f"--dpkgopt={option}" for option in DPKG_OPTIONS),
            *(f"--aptopt={option}" for option in _download_settings()),
            RELEASE,
            root,
            _mirror(),
        )
    # Each host gets an identity of its own.
    for key in root.glob("etc/ssh/ssh_host_*"):
        key.unlink()
    for name in ("hostname", "machine-id", "resolv.conf"):
        (root / "etc" / name).unlink(missing_ok=True)
        (root / "etc" / name).touch()


def _download_settings() -> list[str]:
    """mmdebstrap does not read this machine's apt settings, which say how to reach its mirror."""
    settings = call("apt-config", "dump", "--no-empty", "Acquire").splitlines()
    return [line for line in settings if "::Proxy" in line or "::Check-" in line]


def _mirror() -> str:
    listing = call("apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian")
    if not listing.split():
        raise LabError("apt knows no Debian mirror. Add one to its sources and run apt-get update.")
    return listing.split()[0]
