"""Public data that may not be redistributed lives in a `shared` folder beside the checkout."""

from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[2]


def shared_path(relative):
    path = CHECKOUT.parent / "shared" / relative
    if not path.exists():
        pytest.skip(f"../shared/{relative} is absent: its licence keeps it out of this repository")
    return path
