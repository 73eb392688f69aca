"""Rolls out the fleet: `pyinfra inventory/hosts.py deploy/site.py`. See docs/fleet.md."""

import runpy
from pathlib import Path

runpy.run_path(str(Path(__file__).with_name("paths.py")))

from deploy.rollout import install  # noqa: E402

install.declare_operations()
