import pytest

pytest.register_assert_rewrite("tests.fleet.faults.scene")

from tests.fleet.faults.scene import Scene  # noqa: E402


@pytest.fixture
def scene(tmp_path):
    scene = Scene(tmp_path)
    yield scene
    scene.aggregator.stop()
