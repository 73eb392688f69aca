"""Every test runs with a scratch home and none of the caller's agent or model variables."""

import os

import pytest
from hypothesis import HealthCheck, settings

# An allow-list, so that a variable of an agent we have never heard of cannot leak in either.
KEPT_VARIABLES = ("PATH", "LANG", "TMPDIR", "CI", "PYENV_ROOT")
KEPT_PREFIXES = ("FLEETMEM_TEST_", "PYTEST_")
CALLER_ENVIRON = dict(os.environ)

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
# To fuzz, give the number of random examples to try in each property test.
if examples := os.environ.get("FLEETMEM_TEST_FUZZ"):
    settings.register_profile("fuzz", settings(), derandomize=False, max_examples=int(examples))
    settings.load_profile("fuzz")


@pytest.fixture(scope="session")
def caller_environ():
    """The environment that pytest started in, for package tools that need its proxy settings."""
    return CALLER_ENVIRON


@pytest.fixture(scope="session", autouse=True)
def _isolated_session(tmp_path_factory):
    """Covers fixtures of a wider scope than one test."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name not in KEPT_VARIABLES and not name.startswith(KEPT_PREFIXES):
                patch.delenv(name)
        home = tmp_path_factory.mktemp("session-home")
        patch.setenv("HOME", str(home))
        patch.setenv("FLEETMEM_HOME", str(home / "fleetmem"))
        patch.setenv("FLEETMEM_MEANING__ENABLED", "false")  # or it would fetch its model
        yield


@pytest.fixture(autouse=True)
def home(_isolated_session, tmp_path_factory, monkeypatch):
    """This test's own empty home."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("FLEETMEM_HOME", str(folder / "fleetmem"))
    return folder


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Under `--dist loadgroup`, one worker gets the fleet, so that it is rolled out once."""
    for item in items:
        if "fleet" in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group("fleet"))
