"""Takes fleetmem off machines: `pyinfra inventory/hosts.py deploy/remove.py --limit NAME`.

The store, the vault and every file that is not ours stay. See docs/fleet.md.
"""

import sys
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(CHECKOUT), str(CHECKOUT / "agent")]

from deploy.rollout import removal  # noqa: E402

removal.declare_operations()
