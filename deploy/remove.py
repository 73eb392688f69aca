"""Takes fleetmem off machines: `pyinfra inventory/hosts.py deploy/remove.py --limit NAME`.

The store, the vault and every file that is not ours stay. See docs/fleet.md.
"""

import runpy
from pathlib import Path

runpy.run_path(str(Path(__file__).with_name("paths.py")))

from deploy.rollout import removal  # noqa: E402

removal.declare_operations()
