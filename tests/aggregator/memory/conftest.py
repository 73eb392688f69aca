import pytest

from tests.support.fleet import Aggregator


@pytest.fixture(scope="module")
def _one_aggregator(tmp_path_factory):
    aggregator = Aggregator(tmp_path_factory.mktemp("fleet"))
    yield aggregator
    aggregator.stop()
    assert "Traceback" not in aggregator.log.read_text()


@pytest.fixture
def served(_one_aggregator):
    """Shared, since starting one is most of a test's cost: use hosts and words of your own."""
    return _one_aggregator if _one_aggregator.process else _one_aggregator.serve()
