"""From the stores to the outbox, with no aggregator."""

import json
import os
from contextlib import closing
from pathlib import Path

import pytest

from fleetmem.cli.main import main
from fleetmem.core.errors import FleetmemError
from fleetmem.core.home import fleetmem_home, host_path
from fleetmem.host import settings
from fleetmem.host.collector import redacting_sink
from fleetmem.host.collector.collect import Collector
from fleetmem.host.collector.outbox import Outbox
from fleetmem.host.collector.policy import CapturePolicy
from fleetmem.host.collector.state import State
from fleetmem.host.sources import jsonl
from tests.support import stores
from tests.support.fleet import files_holding, modification_times


def collect():
    policy = CapturePolicy(settings.load())
    with closing(State(host_path("collector.db"))) as state:
        Collector(state, policy, Outbox(policy)).run(lambda *_: None)


def queued(drop=False):
    outbox, records = Outbox(CapturePolicy(settings.load())), []
    for name in outbox.waiting():
        records += map(json.loads, outbox.read(name).records.splitlines())
        if drop:
            outbox.drop(name)
    return records


def test_only_what_changed_is_queued_and_the_state_holds_no_text(home):
    session = stores.ClaudeSession(home).prompt("The zebrafinch plan").reply("Agreed")
    collect()
    assert len(queued(drop=True)[0]["events"]) == 2
    assert not files_holding("zebrafinch", fleetmem_home())
    session.path.write_bytes(session.path.read_bytes())
    collect()
    assert queued() == []
    session.prompt("One more thing")
    collect()
    (record,) = queued()
    assert [event["text"] for event in record["events"]] == ["One more thing"]
    assert record["session"]["steps"] == 3


def test_a_session_dated_last_year_is_collected(home):
    collect()
    os.utime(stores.ClaudeSession(home).prompt("Restored").path, (1e9, 1e9))
    collect()
    assert len(queued()) == 1


def test_the_summary_level_also_strips_what_was_already_queued(home):
    stores.ClaudeSession(home).prompt("word " * 40 + "zebrafinch").reply("zebrafinch")
    collect()
    assert main(["config", "capture", "summary"]) == 0
    (record,) = queued()
    assert (record["events"], record["session"]["steps"]) == ([], 2)
    assert len(record["session"]["preview"]) <= 130
    assert not files_holding("zebrafinch", fleetmem_home())


@pytest.mark.parametrize("before_collecting", [True, False])
@pytest.mark.parametrize(
    "exclusion",
    [
        ("exclude_folders", "/srv/tax"),
        ("exclude_folders", "*/tax"),
        ("exclude_projects", "Year-2026"),
    ],
)
def test_exclusions_hold_for_new_and_for_queued_sessions(home, exclusion, before_collecting):
    stores.ClaudeSession(home, cwd="/srv/tax/year_2026").prompt("zebrafinch")
    stores.ClaudeSession(home, cwd="/srv/taxi").prompt("Public")
    if not before_collecting:
        collect()
    assert main(["config", *exclusion]) == 0
    collect()
    assert {record["session"]["cwd"] for record in queued()} == {"/srv/taxi"}
    assert not files_holding("zebrafinch", fleetmem_home())


def test_our_own_output_and_model_calls_are_not_collected(home):
    stores.ClaudeSession(home).prompt("<fleetmem>\nrecalled\n</fleetmem>\nFix it")
    stores.ClaudeSession(home, cwd="/tmp/fleetmem-model-x1").prompt("Summarise")
    collect()
    assert [event["text"] for record in queued() for event in record["events"]] == ["Fix it"]


def test_scan_changes_nothing_and_applies_the_users_patterns(home, capsys):
    stores.ClaudeSession(home).prompt("The gate code is Q-4471")
    settings.save(settings.Settings(redact_patterns=(r"Q-\d+",)))
    before = modification_times(home)
    assert main(["scan", "--json"]) == 0
    printed = capsys.readouterr().out
    assert "The gate code is" in printed
    assert "4471" not in printed
    assert modification_times(home) == before


def test_settings_that_cannot_be_read_stop_collection(home):
    Path(host_path()).mkdir(parents=True)
    Path(settings.path()).write_bytes(b'\xef\xbb\xbf{\r\n\t"Capture": "Summary"\r\n}\r\n')
    assert settings.load().capture == "summary"
    Path(settings.path()).write_text('{"exclude_folder": ["/srv"]}')
    with pytest.raises(FleetmemError, match="no setting named 'exclude_folder'"):
        collect()


@pytest.mark.parametrize(("module", "step"), [(jsonl, "_parse"), (redacting_sink, "clean_event")])
def test_a_fault_costs_neither_what_came_before_it_nor_another_session(
    home, monkeypatch, module, step
):
    works = getattr(module, step)

    def failing(given, *others):
        if "zebrafinch" in str(given):
            raise ValueError
        return works(given, *others)

    stores.ClaudeSession(home).prompt("Before").reply("zebrafinch").prompt("After")
    stores.ClaudeSession(home).prompt("Another")
    with monkeypatch.context() as patch:
        patch.setattr(module, step, failing)
        collect()
    assert sorted(e["text"] for r in queued(drop=True) for e in r["events"]) == [
        "Another",
        "Before",
    ]
    collect()
    assert [e["text"] for r in queued() for e in r["events"]] == ["zebrafinch", "After"]
