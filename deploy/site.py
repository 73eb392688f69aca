"""Rolls out the fleet: `pyinfra inventory/hosts.py deploy/site.py`. See docs/fleet.md."""

import sys
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(CHECKOUT), str(CHECKOUT / "agent")]

from deploy.rollout import install  # noqa: E402

install.declare_operations()
