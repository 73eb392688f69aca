import pytest

from fleetmem.aggregator import service, settings
from tests.support.fleet import Aggregator


@pytest.fixture
def stopped(tmp_path):
    """An aggregator process that is not started yet: set it up, then call `serve()`."""
    aggregator = Aggregator(tmp_path)
    yield aggregator
    aggregator.stop()
    assert not aggregator.log.exists() or "Traceback" not in aggregator.log.read_text()


@pytest.fixture
def served(stopped):
    """A running `fleetmem serve`; `served.add_host("desk")` gives a host that syncs over ssh."""
    return stopped.serve()


@pytest.fixture
def aggregator(tmp_path):
    """An aggregator in this process. Fill it with `tests.support.local.push`."""
    with service.opened(settings.load({"vault": tmp_path / "vault"})) as opened:
        opened.open_vault()
        yield opened
