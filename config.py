"""Read by pyinfra before it connects, when it is run from the checkout."""

import sys
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent
sys.path[:0] = [str(CHECKOUT), str(CHECKOUT / "agent")]

from deploy.rollout import early_exit  # noqa: E402

early_exit.explain_at_exit()
