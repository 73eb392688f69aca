import pytest

from fleetmem.aggregator.dream.engines import web_api
from tests.support.dreaming import Nights, sensible
from tests.support.scripted_model import ScriptedModel


@pytest.fixture
def model():
    with ScriptedModel(sensible) as model:
        yield model


@pytest.fixture
def nights(aggregator, model, monkeypatch):
    monkeypatch.setattr(web_api, "WAITS_SECONDS", (0, 0))
    nights = Nights(aggregator, model)
    nights.configure()
    return nights
