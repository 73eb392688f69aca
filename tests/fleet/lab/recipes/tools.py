"""How recipes call this machine's package tools, with the sources that those are set up for."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.fleet.lab.cache import LabError

# A step's mounts and children end with it, and it ends with prepare, however that is stopped.
CONTAINED = ["setpriv", "--pdeathsig=KILL", "unshare", "--pid", "--mount-proc", "--kill-child"]


def call(*argv: str | Path, cwd: Path | None = None) -> str:
    done = subprocess.run(
        [*CONTAINED, *argv], cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    if done.returncode:
        command = " ".join(map(str, argv))
        raise LabError(f"`{command}` failed:\n{done.stdout[-3000:]}{done.stderr[-3000:]}")
    return done.stdout


def unpack_debs(folder: Path, *packages: str) -> None:
    """Unpacks packages without installing them."""
    with tempfile.TemporaryDirectory() as downloads:
        call("apt-get", "download", *packages, cwd=Path(downloads))
        for deb in Path(downloads).glob("*.deb"):
            call("dpkg", "--extract", deb, folder)


def conda_create(prefix: Path, *packages: str) -> None:
    if not shutil.which("micromamba"):
        raise LabError("micromamba is not on PATH. Install it, for Python 3.9 and Compose.")
    options = ["--yes", "--always-copy", "--channel", "conda-forge"]
    call("micromamba", "create", *options, "--prefix", prefix, *packages)


def pip(*arguments: str | Path) -> None:
    call(sys.executable, "-m", "pip", "--disable-pip-version-check", *arguments)
