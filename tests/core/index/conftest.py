import pytest

from fleetmem.core.index import NoteIndex


@pytest.fixture
def index(tmp_path):
    with NoteIndex(tmp_path / "index.db") as opened:
        yield opened
