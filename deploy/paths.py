"""Lets pyinfra import fleetmem and its rollout. Each entry file runs this first.

In a checkout they are beside this file. In a folder made by `fleetmem init` they come from the
installed package, so that upgrading the package upgrades the fleet.
"""

import subprocess
import sys
from importlib import util
from pathlib import Path

_DEPLOY = Path(__file__).resolve().parent
_SOURCE = _DEPLOY.parent / "agent"


def _is_importable() -> bool:
    spec = util.find_spec("fleetmem")
    return bool(spec and spec.origin)  # a mere folder of that name has none


def _import_from_its_own_python() -> None:
    """pyinfra was installed apart. Only fleetmem is taken, as its libraries may not fit here."""
    try:
        python = (_DEPLOY / "python").read_text().strip()
        ask = [python, "-c", "import fleetmem; print(fleetmem.__file__)"]
        origin = subprocess.run(ask, cwd="/", capture_output=True, text=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        print(f"fleetmem was not found. Run `fleetmem init {_DEPLOY.parent}`.", file=sys.stderr)
        sys.exit(1)
    spec = util.spec_from_file_location("fleetmem", origin.strip())
    assert spec and spec.loader
    sys.modules["fleetmem"] = util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["fleetmem"])


if "deploy.rollout" not in sys.modules:
    if (_SOURCE / "fleetmem").is_dir():
        sys.path.insert(0, str(_SOURCE))
    elif not _is_importable():
        _import_from_its_own_python()

    from fleetmem.cli import kit

    sys.path.insert(0, str(kit.folder()))
