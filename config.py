"""Read by pyinfra before it connects, when it is run from this folder."""

import runpy
from pathlib import Path

runpy.run_path(str(Path(__file__).parent / "deploy/paths.py"))

from deploy.rollout import early_exit, logins  # noqa: E402

logins.watch()
early_exit.explain_at_exit()
