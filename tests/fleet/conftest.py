"""A lab for each test module. A host boots when a test first asks for it, and keeps its state."""

import pytest

from tests.fleet.lab.lab import Lab


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with Lab(tmp_path_factory.mktemp("lab")) as lab:
        yield lab


@pytest.fixture(scope="module")
def desk(lab):
    return lab.add_host("desk", "systemd")


@pytest.fixture(scope="module")
def laptop(lab):
    return lab.add_host("laptop", "systemd", home="/home/dev user")


@pytest.fixture(scope="module")
def nas(lab):
    return lab.add_host("nas", "busybox")


@pytest.fixture(scope="module")
def server(lab):
    return lab.add_host("server", "podman")
