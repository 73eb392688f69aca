"""The commands as processes, with hosts that sync over ssh."""

import json
import sqlite3
from contextlib import closing
from datetime import date, timedelta

import pytest

from tests.support.dreaming import LESSON, LESSONS, MEMORY, fix_something
from tests.support.fleet import files_holding, wait_until
from tests.support.stores import ClaudeSession

KEY = "made-up-" + "key-for-tests"


def injected(host, prompt):
    payload = {"session_id": "morning", "cwd": str(host.home), "prompt": prompt}
    return host.run("hook", "claude-code", "UserPromptSubmit", stdin=json.dumps(payload)).stdout


@pytest.mark.parametrize("engine", ["openai", "anthropic"])
def test_a_lesson_from_one_host_is_injected_on_another_the_next_morning(served, model, engine):
    desk, laptop = served.add_host("desk"), served.add_host("laptop")
    fix_something(desk.home)
    desk.sync()
    served.environ |= {
        "FLEETMEM_DREAM__BASE_URL": f"{model.url}/v1",
        "FLEETMEM_DREAM__MODEL": "scripted",
        "FLEETMEM_DREAM__API_KEY": KEY,
    }
    assert LESSON in served.run("dream", "--engine", engine).stdout
    laptop.sync()
    (note,) = served.session_notes()
    given = injected(laptop, "Restart the stack with docker-compose")
    assert "the old program is not installed" in given and f"{note.stem}]]" in given
    served.stop()
    served.run("dream", "--engine", engine)
    assert len(model.requests) == 2  # the session, and the second opinion
    assert files_holding(KEY, served.folder) == []


def test_a_continued_session_is_replayed_with_each_shared_message_once(served, model):
    desk = served.add_host("desk")
    original = ClaudeSession(desk.home).prompt("First about egrets.").reply("They wade.")
    desk.sync()
    continued = ClaudeSession(desk.home, start=original.clock + 60)
    continued.path.write_text(original.path.read_text().replace(original.id, continued.id))
    continued.last_uuid = original.last_uuid
    continued.prompt("Then about herons.")
    desk.sync()
    for session in (original, continued):
        session.path.write_text(session.path.read_text())
    desk.sync()
    served.call("dream.run", overrides={"base_url": model.url, "model": "m"}, dry_run=False)
    asked = "".join(request.text for request in model.requests)
    assert (asked.count("egrets"), asked.count("herons")) == (1, 1)


def test_the_scheduler_catches_up_once_after_downtime(served):
    desk = served.add_host("desk")
    fix_something(desk.home)
    desk.sync()
    served.stop()
    assert served.query("SELECT * FROM dream_cycles") == []
    with closing(sqlite3.connect(served.state / "aggregator/store.db")) as store, store:
        night = json.dumps([str(date.today() - timedelta(4)), 0])
        store.execute("UPDATE meta SET value = ? WHERE name = 'dream_night'", (night,))
    served.serve()
    wait_until(lambda: (now := served.call("dream.standing"))["cycle"] and not now["running"])
    status = served.json("dream", "status")
    assert (status["cycle"], status["pending"], status["engine"]) == (1, 0, "heuristic")
    assert served.query("SELECT value FROM meta WHERE name = 'dream_night'") != [(night,)]
    assert "docker compose up -d" in served.note(LESSONS)
    assert "1 item removed" in served.run("dream", "undo").stdout


def test_a_failed_dream_exits_1_with_its_remedy_and_review_lists_and_approves(served):
    desk = served.add_host("desk")
    fix_something(desk.home)
    desk.sync()
    assert "FLEETMEM_DREAM__BASE_URL" in served.run("dream", "--engine", "openai", expect=1).stderr
    served.call("dream.run", overrides={"review": True}, dry_run=False)
    assert served.run("review").stdout.startswith("1. New lesson")
    served.run("review", "approve", "--all")
    assert "docker compose up -d" in served.note(LESSONS)


def test_eval_reports_a_regression_once_and_runs_on_a_replica(stopped, model):
    hook = model.url.replace("http", "json") + "/messages"  # the scripted model notes any post
    model.script = lambda _: "Received."
    stopped.environ["FLEETMEM_ALERTS__URLS"] = hook
    served = stopped.serve()
    desk = served.add_host("desk")
    served.run("add-note", "Jellyfin listens on port 8920.")
    added = served.run("eval", "add", "jellyfin port", "--expect", "8920", "--prohibit", "8096")
    assert "pass  jellyfin-port" in added.stdout
    served.run("eval", "--save")
    assert json.loads(served.run("eval", "--replay", "--json").stdout)["items"]["too_new"] == 1

    (served.vault / MEMORY).write_text(served.note(MEMORY).replace("8920", "8096"))
    desk.sync()
    assert "REGRESSED: jellyfin-port\n" in desk.run("eval", expect=1).stdout
    assert "no aggregator" in desk.run("eval", "--save", expect=1).stderr
    first = served.run("eval", "--save", expect=1).stdout
    assert "REGRESSED: jellyfin-port\n" in first and "undo" not in first
    assert served.call("evaluation.run", save=True)["regressed"] == []
    assert served.note("Meta/agent-log.md").count("REGRESSED: jellyfin-port") == 1
    assert served.note("Meta/eval-scorecard.md").count("\n| 20") == 3
    wait_until(lambda: [r for r in model.requests if "REGRESSED: jellyfin-port" in r.text])
