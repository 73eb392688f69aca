import os
import threading
import time

import pytest

from fleetmem.aggregator.backup import bundle
from fleetmem.aggregator.probes import history, observe
from fleetmem.aggregator.probes import run as probe_run
from fleetmem.aggregator.probes.of_aggregator import vault
from fleetmem.aggregator.publish import publisher
from fleetmem.core import times
from fleetmem.core.durations import HOUR
from tests.support.fleet import modification_times
from tests.support.local import events, push, session
from tests.support.probing import configure, damage_table, end_sync, enrol, faults, probe


def test_a_healthy_run_changes_nothing_in_the_vault(aggregator):
    end_sync(aggregator, enrol(aggregator))
    push(aggregator, session(), events("Hello."))
    root = aggregator.vault.root
    before = modification_times(root), root.stat().st_mtime_ns
    assert probe_run.verify(aggregator).ok
    assert (modification_times(root), root.stat().st_mtime_ns) == before


def test_an_unmounted_vault_is_named_with_its_backlog_and_left_empty(aggregator, tmp_path, clock):
    root = aggregator.vault.root
    publisher.publish_all(aggregator)
    root.rename(tmp_path / "away")
    root.mkdir()
    push(aggregator, session(), events("Hello."), publish=False)
    clock.advance(3 * HOUR)
    assert faults(probe_run.verify(aggregator)) == [
        ("aggregator", "vault"),
        ("aggregator", "notes"),
    ]
    assert "mounted" in probe(aggregator, "aggregator", "vault")["remedy"]
    root.rmdir()
    (tmp_path / "away").rename(root)
    publisher.publish_all(aggregator)
    assert probe_run.verify(aggregator).ok


def test_notes_that_wait_with_no_progress_fail_with_their_age(aggregator, clock):
    push(aggregator, session(), events("Hello."), publish=False)
    assert probe_run.verify(aggregator).ok
    clock.advance(3 * HOUR)
    found = probe(aggregator, "aggregator", "notes")
    assert found["state"] == "fail"
    assert "the oldest for 3 h" in found["detail"]


def test_a_vault_that_cannot_be_written(aggregator, monkeypatch):
    # Root may write anywhere, so the system's answer is given here.
    monkeypatch.setattr(os, "access", lambda path, mode: path != aggregator.vault.root)
    assert "cannot be written to" in probe(aggregator, "aggregator", "vault")["detail"]


def test_a_vault_that_hangs_fails_by_the_deadline_with_one_thread_left_behind(
    aggregator, monkeypatch
):
    configure(aggregator, verify={"deadline": 1})
    release, calls = threading.Event(), []
    monkeypatch.setattr(vault, "observe", lambda *_: calls.append(1) or release.wait())
    try:
        for _ in range(2):
            assert "hangs" in probe(aggregator, "aggregator", "vault")["remedy"]
    finally:
        release.set()
    assert len(calls) == 1


@pytest.mark.parametrize("is_at_work", [True, False])
def test_a_busy_store_is_waited_for_and_a_stuck_one_fails(aggregator, monkeypatch, is_at_work):
    configure(aggregator, verify={"deadline": 1})
    monkeypatch.setattr(probe_run, "_STALLED_SECONDS", 0.4)
    with aggregator.store.transaction():
        running, until = observe._start(probe_run.verify, aggregator), time.monotonic() + 4
        while not running.done() and (not is_at_work or time.monotonic() < until):
            if is_at_work:
                aggregator.store.set("work", time.monotonic())
            time.sleep(0.02)
    assert faults(running.result(60)) == ([] if is_at_work else [("aggregator", "store")])
    assert history.overview(aggregator).ok is is_at_work


def test_a_conflict_copy_is_reported_and_kept(aggregator):
    copy = aggregator.vault.root / "Meta/memory.sync-conflict-20261011-094345-ABCDEFG.md"
    copy.parent.mkdir(exist_ok=True)
    copy.write_text("- The other machine's line.\n")
    found = probe(aggregator, "aggregator", "conflicts")
    assert found["state"] == "warn"
    assert copy.name in found["detail"]
    assert copy.name not in str(history.transitions(aggregator.store))
    copy.unlink()
    assert probe(aggregator, "aggregator", "conflicts")["state"] == "ok"


@pytest.mark.parametrize("table", ["events", "probes"])
def test_a_damaged_store_turns_the_status_red_even_if_results_cannot_be_stored(aggregator, table):
    push(aggregator, session(), events("Hello."))
    assert probe_run.verify(aggregator).ok
    damage_table(aggregator, table)
    found = probe(aggregator, "aggregator", "store")
    assert found["state"] == "fail"
    assert "fleetmem restore" in found["remedy"]
    assert history.overview(aggregator).state == "failing"


@pytest.mark.parametrize(("free", "state"), [(2**33, "ok"), (2**27, "warn"), (2**20, "fail")])
def test_disk_space(aggregator, monkeypatch, free, state):
    disk = os.statvfs_result((4096, 4096, 2**30, 0, free // 4096, 0, 0, 0, 0, 255))
    monkeypatch.setattr(os, "statvfs", lambda _: disk)
    assert probe(aggregator, "aggregator", "disk")["state"] == state


def test_the_backup_passes_until_one_is_due(aggregator, clock):
    assert probe(aggregator, "aggregator", "backup")["state"] == "ok"
    clock.advance(37 * HOUR)
    assert probe(aggregator, "aggregator", "backup")["state"] == "fail"
    bundle.record_made("somewhere")
    assert probe(aggregator, "aggregator", "backup")["state"] == "ok"
    clock.advance(37 * HOUR)
    assert "37 h old" in probe(aggregator, "aggregator", "backup")["detail"]


def test_a_failed_night_is_red_until_a_good_one(aggregator):
    night = """INSERT INTO dream_cycles (number, engine, started_at, finished_at, problem, remedy)
               VALUES (?, 'claude', ?, ?, ?, 'Install it.')"""
    aggregator.store.execute(night, 1, times.now(), times.now(), "claude was not found.")
    assert "claude was not found" in probe(aggregator, "aggregator", "nightly")["detail"]
    assert history.overview(aggregator).summary == "Needs attention: aggregator (nightly)."
    aggregator.store.execute(night, 2, times.now(), times.now(), "")
    assert probe_run.verify(aggregator).ok


def test_a_broken_file_of_eval_probes_is_pointed_out(aggregator):
    (aggregator.vault.root / "Meta").mkdir(exist_ok=True)
    (aggregator.vault.root / "Meta/eval-probes.json").write_text("[{")
    found = probe(aggregator, "aggregator", "eval")
    assert found["state"] == "warn"
    assert "eval-probes.json" in found["detail"]


def test_a_failing_eval_probe_has_one_remedy(aggregator):
    (aggregator.vault.root / "Meta").mkdir(exist_ok=True)
    row = "| 2026-10-11 03:30 | 1/2 | port | - |\n"
    (aggregator.vault.root / "Meta/eval-scorecard.md").write_text(row)
    found = probe(aggregator, "aggregator", "eval")
    assert found["detail"] == "Failing at the last save: port."
    assert found["remedy"].endswith("Then run `fleetmem eval --save`.")
