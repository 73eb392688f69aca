import pytest

from fleetmem.core.project import identify
from fleetmem.host import background


@pytest.fixture(autouse=True)
def syncs(monkeypatch):
    """An entry for each sync that a hook in this process asked for."""
    started = []
    monkeypatch.setattr(background, "start_sync", lambda: started.append(True))
    return started


@pytest.fixture
def workspace(tmp_path):
    folder = tmp_path / "homelab"
    folder.mkdir()
    return str(folder)


@pytest.fixture
def project(workspace):
    return identify(workspace)
