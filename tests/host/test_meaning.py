"""Asking an aggregator that does not answer."""

import socket

import pytest

from fleetmem.core import files
from fleetmem.core.home import host_path
from fleetmem.host import enrolment, meaning
from fleetmem.host.connection import Unreachable
from tests.support.recalling import join_nobody, mark_synced


def test_a_silent_aggregator_is_not_waited_for_again_until_a_sync_gets_through(monkeypatch):
    monkeypatch.setattr(meaning, "SHORT_SECONDS", 0.2)
    monkeypatch.setattr(meaning, "_QUICK_SECONDS", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        join_nobody()
        there = enrolment.load()._replace(addresses=[f"127.0.0.1:{silent.getsockname()[1]}"])
        files.write_record(host_path("enrolment.json"), there._asdict())
        for synced_at in ("2026-10-11T09:00:00Z", "2026-10-11T09:01:00Z"):
            mark_synced(synced_at)
            with pytest.raises(Unreachable, match="was silent for"):
                meaning.nearest_if_quick("which drive")
            with pytest.raises(Unreachable, match="a moment ago"):
                meaning.nearest_if_quick("which drive")
        monkeypatch.setattr(meaning, "PAUSE_SECONDS", 0)
        with pytest.raises(Unreachable, match="was silent for"):
            meaning.nearest_if_quick("which drive")
