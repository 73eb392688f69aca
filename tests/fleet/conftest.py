"""`fleet` is rolled out once for all tests; `lab` is an empty network for one test module."""

import pytest

from tests.fleet.lab.lab import Lab
from tests.fleet.rollout import give_a_past, standard_fleet


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with Lab(tmp_path_factory.mktemp("lab")) as lab:
        yield lab


@pytest.fixture(scope="session")
def fleet(tmp_path_factory):
    """A `rollout.Fleet` of server, desk, laptop and nas. A test repairs whatever it breaks."""
    with Lab(tmp_path_factory.mktemp("fleet")) as lab:
        fleet = standard_fleet(lab)
        give_a_past(fleet)
        fleet.first_run = fleet.pyinfra("deploy/bin/pyinfra", "-y", "inventory/", "deploy/")
        yield fleet


def pytest_collection_modifyitems(items):
    """Whichever test comes first waits for the rollout, and so for the image's build."""
    for item in items:
        if "fleet" in item.fixturenames and not item.get_closest_marker("timeout"):
            item.add_marker(pytest.mark.timeout(900))
