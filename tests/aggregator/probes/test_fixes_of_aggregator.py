"""The aggregator has each fault, and its Fix must clear it by the next run."""

import json
import shutil
import threading
from contextlib import closing

import pytest

from fleetmem.aggregator import app, jobs, settings
from fleetmem.aggregator.api import control_socket
from fleetmem.aggregator.dream import progress
from fleetmem.aggregator.health import alerts, heartbeat
from fleetmem.aggregator.meaning.worker import Worker
from fleetmem.aggregator.memory import user_edits
from fleetmem.aggregator.probes.of_aggregator import vault
from fleetmem.aggregator.publish import publisher
from fleetmem.cli.main import main
from fleetmem.core import times
from fleetmem.core.durations import HOUR
from fleetmem.host.checks import disk
from tests.support import embedding
from tests.support.fixes import Owner, commands_in, run, run_bound_by_modes
from tests.support.local import events, note_of, push, session
from tests.support.probing import configure, damage_table, enrol
from tests.support.scripted_model import Raw, ScriptedModel


@pytest.fixture
def owner(aggregator):
    aggregator.health.is_serving = True
    (aggregator.vault.root / "Meta").mkdir(exist_ok=True)
    return Owner(aggregator)


@pytest.fixture
def commands(aggregator):
    with control_socket.serving(aggregator):
        yield


def found_by_verify(printed, name):
    (fault,) = [p for p in json.loads(printed)["probes"] if p["name"] == name]
    return fault


@pytest.mark.fix("of_aggregator.backup")
def test_an_old_backup(owner, commands, clock):
    publisher.publish_all(owner.aggregator)
    clock.advance(37 * HOUR)
    owner.follows(owner.sees("backup"))


@pytest.mark.fix("of_aggregator.conflicts")
def test_a_conflict_copy(owner):
    copy = owner.aggregator.vault.root / "Meta/memory.sync-conflict-20261011-094345-ABCDEFG.md"
    copy.write_text("- The other machine's line.\n")
    assert "delete it" in owner.sees("conflicts", "warn").remedy
    copy.unlink()
    assert not owner.troubles()


@pytest.mark.fix("of_aggregator.delivery")
def test_an_alert_and_a_heartbeat_that_were_not_delivered(owner, commands, inbox):
    aggregator, inbox.status = owner.aggregator, 500
    chosen = {"urls": [f"json://{inbox.address}"], "heartbeat_url": f"http://{inbox.address}/ping"}
    configure(aggregator, alerts=chosen)
    alerts.announce(aggregator.health, aggregator.settings.alerts, "Title", "Body")
    fault, inbox.status = owner.sees("alerts", "warn"), 200
    owner.follows(fault)

    aggregator.health.saved.heartbeat_fault = "The last heartbeat was answered with status 500."
    assert "next good night" in owner.sees("alerts", "warn").remedy
    heartbeat.ping(aggregator.health, aggregator.settings.alerts, aggregator.stopping)
    assert not owner.troubles()


@pytest.mark.fix("of_aggregator.evaluation")
def test_an_eval_probe_that_failed_at_the_last_save(owner, commands):
    meta = owner.aggregator.vault.root / "Meta"
    (meta / "memory.md").write_text("- Jellyfin listens on port 8920.\n")
    (meta / "eval-scorecard.md").write_text("| 2026-10-11 03:30 | 1/2 | port | - |\n")
    owner.follows(owner.sees("eval", "warn"))


@pytest.mark.fix("of_aggregator.memory")
@pytest.mark.parametrize("other_choice", ["--lost", "--dismiss"])
def test_memory_that_went_missing(owner, commands, other_choice):
    note = owner.aggregator.vault.root / "Meta/memory.md"
    note.write_text("".join(f"- Disk {n} of the NAS is in bay {n}.\n" for n in range(9)))
    user_edits.apply_user_edits(owner.aggregator)
    note.unlink()
    user_edits.apply_user_edits(owner.aggregator)
    owner.follows(owner.sees("memory", "warn"), leaving_out=other_choice)


@pytest.mark.fix("of_aggregator.meaning")
@pytest.mark.fix("of_aggregator.meaning")
def test_an_embedding_server_that_fails_and_a_backlog_that_stands(tmp_path, monkeypatch, clock):
    with ScriptedModel(lambda _: Raw(500, "")) as server:
        for name, value in embedding.with_server(server).items():
            monkeypatch.setenv(name, value)
        chosen = settings.load({"vault": tmp_path / "vault"})
        with app.opened(chosen) as aggregator:
            publisher.open_vault(aggregator)
            push(aggregator, session(), events("The fans are loud."))
            aggregator.catalog.refresh()
            assert "Check its log" in Owner(aggregator).sees("meaning", "warn").remedy
            server.script = embedding.by_subject
            assert "meaning" not in Owner(aggregator).troubles()
            clock.advance(HOUR)
            assert "restart the aggregator" in Owner(aggregator).sees("meaning", "warn").remedy
        with app.opened(chosen) as restarted:
            with closing(
                Worker(restarted.meaning, restarted.catalog, restarted.stopping)
            ) as worker:
                worker.catch_up()
            clock.advance(HOUR)
            assert "meaning" not in Owner(restarted).troubles()


@pytest.mark.fix("of_aggregator.nightly")
@pytest.mark.fix("of_aggregator.nightly")
def test_a_night_that_was_cut_short_and_a_session_that_was_set_aside(owner, commands):
    aggregator, store = owner.aggregator, owner.aggregator.store
    cut_short = "INSERT INTO dream_cycles (number, engine, started_at) VALUES (1, 'heuristic', ?)"
    store.execute(cut_short, times.now())
    owner.follows(owner.sees("nightly"))

    push(aggregator, session(), events("Hello."))
    identity = store.value("SELECT identity FROM sessions")
    progress.Progress(store, "claude").fail(identity, "It timed out.", "model")
    store.execute("UPDATE dream_progress SET strikes = ?", progress.MOST_STRIKES)
    owner.follows(owner.sees("nightly", "warn"))


@pytest.mark.fix("of_aggregator.notes")
def test_notes_that_wait(owner, commands, clock):
    push(owner.aggregator, session(), events("Hello."), publish=False)
    clock.advance(HOUR)
    owner.follows(owner.sees("notes"))


@pytest.mark.fix("of_aggregator.notes")
def test_a_note_that_cannot_be_written(owner):
    aggregator, header = owner.aggregator, session()
    push(aggregator, header, events("Hello."))
    folder = note_of(aggregator, header).parent
    shutil.rmtree(folder)
    folder.write_text("A file where the folder was.")
    push(aggregator, header, events("Again.", first=1), publish=False)
    aggregator.publish_queue.release_all()
    jobs.catch_up(aggregator)
    assert folder.name in owner.sees("notes").detail
    folder.unlink()
    jobs.catch_up(aggregator)
    assert not owner.troubles()


@pytest.mark.fix("of_aggregator.vault")
def test_a_vault_that_is_gone_for_good(owner, commands):
    shutil.rmtree(owner.aggregator.vault.root)
    owner.follows(owner.sees("vault"))


@pytest.mark.fix("probes.checked_facts")
def test_a_check_that_no_host_can_make(owner):
    enrol(owner.aggregator)
    note = owner.aggregator.vault.root / "Meta/memory.md"
    fact = "- Jellyfin listens on port 8920.\n  - machine: desk\n  - check: `{}`\n"
    note.write_text(fact.format("port:jellyfin"))
    user_edits.apply_user_edits(owner.aggregator)
    assert "port:8920" in owner.sees("facts", "warn").remedy
    note.write_text(fact.format("port:8920"))
    user_edits.apply_user_edits(owner.aggregator)
    assert not owner.troubles()


@pytest.mark.fix("probes.custom")
def test_a_web_address_that_fails(owner, inbox):
    configure(
        owner.aggregator, verify={"probes": [{"name": "web", "url": f"http://{inbox.address}/"}]}
    )
    inbox.status = 503
    fault, inbox.status = owner.sees("web"), 200
    owner.follows(fault)


@pytest.mark.fix("probes.observe")
@pytest.mark.fix("probes.observe")
def test_a_disk_that_hangs_fails_or_is_full(owner, monkeypatch):
    """Only their end can be tried: the Fix is to mend the disk."""
    configure(owner.aggregator, verify={"deadline": 1})
    is_back, observe = threading.Event(), vault.observe
    with monkeypatch.context() as hanging:
        hanging.setattr(vault, "observe", lambda *given: is_back.wait() and observe(*given))
        hanging.setattr("fleetmem.aggregator.probes.observe._WINDING_UP_SECONDS", 0)
        assert "hangs" in owner.sees("vault").remedy
        is_back.set()
    with monkeypatch.context() as failing:
        failing.setattr(disk, "free_bytes", lambda folder: open(f"{folder}/gone").close())
        assert "its disk" in owner.sees("disk").remedy
        failing.setattr(disk, "free_bytes", lambda _: 0)
        assert "Free some space" in owner.sees("disk").remedy
    assert not owner.troubles()


@pytest.mark.fix("of_aggregator.listener")
@pytest.mark.fix("of_aggregator.vault")
@pytest.mark.fix("of_aggregator.store")
@pytest.mark.fix("probes.run")
@pytest.mark.fix("commands.verify")
def test_an_aggregator_that_is_down_read_only_and_then_damaged(stopped, monkeypatch, capsys):
    monkeypatch.setenv("FLEETMEM_HOME", str(stopped.state))
    with app.opened(settings.load({"vault": stopped.vault})) as aggregator:
        publisher.open_vault(aggregator)
    backup = stopped.folder / "backup"
    run(f"fleetmem backup {backup}")

    stopped.vault.chmod(0o500)
    printed = run_bound_by_modes("verify", "--json").stdout
    run(commands_in(found_by_verify(printed, "vault")["remedy"])[0])
    assert found_by_verify(run_bound_by_modes("verify", "--json").stdout, "vault")["state"] == "ok"

    for table in ("events", "probes", None):
        if table:
            with app.opened(settings.load({"vault": stopped.vault})) as aggregator:
                damage_table(aggregator, table)
        else:
            (stopped.state / "aggregator/store.db").write_bytes(b"not a database" * 500)
        capsys.readouterr()
        assert main(["verify", "--json"]) == 1
        (restore,) = commands_in(found_by_verify(capsys.readouterr().out, "store")["remedy"])
        run(restore, FILE=str(backup))
        run("fleetmem verify")

    assert "fleetmem serve" in commands_in(found_by_verify(printed, "listener")["remedy"])
    assert {probe["state"] for probe in stopped.serve().call("verify.verify")["probes"]} == {"ok"}
