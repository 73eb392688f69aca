"""Each engine's protocol. The real `claude` and llama.cpp are in tests/fleet/test_dream.py."""

import json
import re
import sys

import pytest
import yaml

from fleetmem.aggregator.dream.answer import SCHEMA
from fleetmem.aggregator.dream.budget import Budget
from fleetmem.aggregator.dream.model_client import Model
from fleetmem.aggregator.sessions.ingest import ingest
from fleetmem.aggregator.settings.dream import DreamSettings
from fleetmem.aggregator.settings.model_servers import endpoint
from fleetmem.core.errors import FleetmemError
from tests.support.dreaming import FIXED, JOURNAL, LESSON, answer, lesson, sensible
from tests.support.fleet import files_holding, free_port
from tests.support.local import events, session
from tests.support.scripted_model import Raw
from tests.support.stores import SAMPLES

KEY = "made-up-" + "key-for-tests"
GOOD = answer(lessons=[lesson()])


def refusal(status, message):
    return Raw(status, json.dumps({"error": {"message": message}}))


def completion(**fields):
    return Raw(200, json.dumps({"choices": [{"message": {"content": GOOD}}], **fields}))


@pytest.fixture(autouse=True)
def _a_session(nights):
    nights.add(*FIXED)


@pytest.fixture
def program(tmp_path):
    """Makes a stand-in that prints a text, and notes in `program.seen` how it was called."""

    def make(prints, code=0, then=""):
        path = tmp_path / "stand-in"
        path.write_text(
            f"#!{sys.executable} -S\nimport json, os, sys, time\n"
            "held = {f'{d}/{n}': open(f'{d}/{n}').read() for d, _, s in os.walk('.') for n in s}\n"
            "seen = [sys.argv, sys.stdin.read(), os.getcwd(), held, dict(os.environ)]\n"
            f"json.dump(seen, open({str(make.seen)!r}, 'w'))\n"
            f"print({prints!r})\n{then}\nsys.exit({code})\n"
        )
        path.chmod(0o755)
        return str(path)

    make.seen = tmp_path / "seen.json"
    return make


def test_openai_asks_for_the_schema_with_its_key(nights, model):
    nights.run(api_key=KEY)
    asked, _ = model.requests
    assert (asked.path, asked.headers["authorization"]) == ("/v1/chat/completions", f"Bearer {KEY}")
    assert asked.body["response_format"]["json_schema"]["schema"] == SCHEMA
    assert len(asked.text) < 3 * (4096 - asked.body["max_tokens"])


def test_anthropic_asks_for_the_schema_and_prices_the_tokens(nights, model):
    nights.run(engine="anthropic", base_url=model.url, api_key=KEY, model="claude-opus-5-5")
    asked, _ = model.requests
    assert (asked.path, asked.headers["x-api-key"]) == ("/v1/messages", KEY)
    assert asked.body["output_config"]["format"] == {"type": "json_schema", "schema": SCHEMA}
    assert (nights.texts, nights.status.tokens, nights.status.cost) == ([LESSON], 30, 350e-6)


@pytest.mark.parametrize(
    ("engine", "unknown"),
    [
        ("openai", '"json_schema"'),
        ("openai", '"response_format"'),
        ("openai", '"max_tokens"'),
        ("openai", '"reasoning_effort"'),
        ("anthropic", '"output_config"'),
    ],
)
def test_a_parameter_that_the_server_refuses_is_left_out_from_then_on(nights, engine, unknown):
    nights.add("Another session.", day=1)
    taken = []

    def picky(request):
        taken.append(unknown not in json.dumps(request.body))
        return sensible(request) if taken[-1] else refusal(400, f"{unknown} is not supported")

    assert nights.run(picky, engine=engine, api_key=KEY)["faults"] == []
    assert (nights.texts, taken[-2:]) == ([LESSON], [True, True])


@pytest.mark.parametrize("status", [429, 503, 529])
def test_a_busy_server_is_tried_again(nights, status):
    answers = [GOOD, refusal(status, "Busy"), refusal(status, "Busy")]
    assert (nights.run(lambda _: answers.pop())["faults"], nights.texts) == ([], [LESSON])


def test_a_refused_key_ends_the_run_at_once_and_is_not_kept(nights, model, home, aggregator):
    nights.add("Another session.")
    report = nights.run(refusal(401, f"Incorrect key: {KEY}"), api_key=KEY)
    assert (len(model.requests), report["faults"][0][1]) == (1, "Check dream.api_key.")
    assert KEY not in str(report) and files_holding(KEY, home, aggregator.vault.root) == []


def test_a_server_that_is_down_is_named(nights):
    nights.run(base_url=f"http://127.0.0.1:{free_port()}")
    assert ("cannot be reached" in nights.status.problem, nights.status.pending) == (True, 1)


def test_a_smaller_context_than_was_set_gives_smaller_chunks(nights, model):
    nights.add(*(f"marker{n}x " + "word " * 300 for n in range(12)), day=20)
    read = []

    def small(request):
        if len(request.text) > 12_000:
            return refusal(400, "the request exceeds the available context size")
        read.append(request.text)
        return sensible(request)

    assert nights.run(small, context_tokens=32_000)["faults"] == []
    assert all(f"marker{n}x" in "".join(read) for n in range(12))


def test_tokens_are_the_evidence_that_a_model_ran(nights):
    nights.run(completion(usage={"prompt_tokens": 0, "completion_tokens": 0}))
    assert ("no tokens" in nights.status.problem, nights.texts) == (True, [])
    nights.run(completion())
    assert (nights.status.tokens > 0, "estimated" in nights.note(JOURNAL)) == (True, True)


@pytest.mark.parametrize("typed", ["", "/", "/v1", "/v1/", "/v1/chat/completions"])
def test_a_base_url_is_taken_as_people_write_it(typed):
    assert (
        endpoint(f"http://gpu:1{typed}", "chat/completions") == "http://gpu:1/v1/chat/completions"
    )


def test_a_stored_key_stays_with_its_own_server_and_engine():
    stored = DreamSettings(engine="openai", base_url="https://one.example", api_key=KEY)
    assert stored.overridden({"engine": "OpenAI", "model": "m"}).api_key == stored.api_key
    assert stored.overridden({"base_url": "https://two.example"}).api_key is None
    assert stored.overridden({"engine": "anthropic"}).api_key is None


@pytest.mark.parametrize(
    "wrong", [{"at": "25:00"}, {"zone": "Mars"}, {"base_url": "gpu:1"}, {"max_token": "1"}], ids=str
)
def test_a_wrong_setting_is_named(wrong):
    with pytest.raises(FleetmemError, match=next(iter(wrong))):
        DreamSettings().overridden(wrong)


def recorded(name):
    return (SAMPLES / "claude-code/oneshot" / f"{name}.json").read_text()


@pytest.mark.parametrize(
    ("prints", "code", "reason"),
    [
        (recorded("not-logged-in"), 1, "Not logged in"),
        (recorded("no-structured-output"), 0, "not the JSON object"),
        ("Please run /login", 0, "/login"),
        ("", 0, "nothing"),
    ],
    ids=["logged out", "no structured output", "a bare notice", "silence"],
)
def test_claudes_failures_are_not_taken_for_answers(nights, program, prints, code, reason):
    nights.run(engine="claude", program=program(prints, code))
    assert (reason in nights.status.problem, nights.status.pending) == (True, 1)


def test_claude_runs_apart_from_our_secrets_and_reports_its_cost(nights, program, monkeypatch):
    monkeypatch.setenv("FLEETMEM_WEB__TOKEN", KEY)
    monkeypatch.setenv("FLEETMEM_DREAM", json.dumps({"api_key": KEY}))
    result = json.loads(recorded("success")) | {"structured_output": json.loads(GOOD)}
    nights.run(engine="claude", program=program(json.dumps(result)))
    assert (nights.texts, nights.status.tokens) == ([LESSON], 2 * 1580)
    assert nights.status.cost == 2 * result["total_cost_usd"]
    assert KEY not in program.seen.read_text()


def test_a_program_that_hangs_is_ended(nights, program):
    nights.run(engine="claude", program=program("", then="time.sleep(600)"), timeout_seconds=0.3)
    assert "did not answer within" in nights.status.problem


@pytest.mark.parametrize("engine", ["claude", "agy"])
def test_a_missing_program_is_red_even_on_a_quiet_night(nights, tmp_path, engine):
    nights.run()
    nights.run(engine=engine, program=str(tmp_path / "gone"))
    assert "gone was not found" in nights.status.problem


def test_only_a_host_that_is_opted_in_is_asked(nights):
    nights.run(engine="claude", host="desk")
    assert "desk is not opted in" in nights.status.problem


def test_agy_runs_sandboxed_without_tools_and_stays_out_of_the_archive(nights, program):
    conversation = session(agent="antigravity", cwd=None)
    result = {
        "conversation_id": conversation["id"],
        "status": "SUCCESS",
        "structured_output": json.loads(GOOD),
        "usage": {"input_tokens": 900, "output_tokens": 50, "total_tokens": 950},
    }
    printed = [{"event": "init", "init": {}}, {"event": "result", "result": result}]
    report = nights.run(engine="agy", program=program("\n".join(map(json.dumps, printed))))
    assert (nights.texts, nights.status.tokens) == ([LESSON], 2 * 950)
    assert "without tools" in report["warning"]
    arguments, stdin, folder, held, _ = json.loads(program.seen.read_text())
    assert ("--sandbox" in arguments, "/fleetmem-model-" in folder) == (True, True)
    name, added = (arguments[arguments.index(flag) + 1] for flag in ("--agent", "--add-dir"))
    assert (list(held), added) == ([f"./.agents/agents/{name}/agent.md"], folder)
    definition = yaml.safe_load(next(iter(held.values())).split("---")[1])
    assert (definition["tools"], definition["excludeDefaultComponents"]) == (["finish"], True)
    assert definition["inheritMcp"] is definition["inheritCustomizations"] is False
    assert "media stack" in json.loads(stdin)["message"]["content"]

    chunk = json.dumps({"session": conversation, "events": events("Hello")}).encode()
    ingest(nights.aggregator, nights.aggregator.hosts.record("desk"), chunk, rules=None)
    assert nights.aggregator.archive.with_id(conversation["id"]) == []


def agy_result(status="ERROR", **fields):
    return json.dumps({"event": "result", "result": {"status": status, "response": "", **fields}})


def claude_result(**fields):
    return json.dumps({"is_error": True, "subtype": "success", **fields})


def chat(ending, **message):
    return Raw(200, json.dumps({"choices": [{"message": message, "finish_reason": ending}]}))


def message(ending, *blocks, **fields):
    return Raw(200, json.dumps({"content": blocks, "stop_reason": ending, **fields}))


def ask(nights, system="Judge it.", schema=SCHEMA, **settings):
    chosen = DreamSettings(**nights.settings | {"api_key": KEY} | settings)
    return Model(nights.aggregator, chosen, Budget(chosen)).ask(system, "Text", schema, json.loads)


def test_each_way_that_a_call_fails_is_told_apart(nights, model, program):
    text, thought = {"type": "text", "text": GOOD}, {"type": "thinking", "thinking": "Hm"}
    quota, late = "RESOURCE_EXHAUSTED (code 429): Quota reached", "[agy] print timeout after 9s"
    says_late = f"print({late!r}, file=sys.stderr)"
    tool = json.dumps({"event": "step_update", "step_update": {"tool_name": "view_file"}})
    for engine, says, kind, words in [
        ("openai", chat("length", content="", reasoning="Hm"), "OutOfRoom", "thinking"),
        ("openai", chat("length", content="<think>Hm"), "OutOfRoom", "thinking"),
        ("openai", chat("length", content=GOOD), "BadAnswer", "cut off"),
        ("openai", chat("stop", refusal="No."), "BadAnswer", "refused"),
        ("openai", chat("content_filter", content=GOOD), "BadAnswer", "refused"),
        ("openai", refusal(400, "content_filter was triggered"), "BadAnswer", "refused"),
        ("openai", refusal(400, "Too many tokens per day"), "Unavailable", "quota"),
        ("anthropic", refusal(400, "Your credit balance is too low"), "Unavailable", "quota"),
        ("anthropic", message("refusal", stop_details={"category": "bio"}), "BadAnswer", r"\(bio"),
        ("anthropic", message("schema_enforcement_failed", text), "BadAnswer", "schema"),
        ("anthropic", message("max_tokens", thought), "OutOfRoom", "thinking"),
        ("anthropic", message("model_context_window_exceeded", text), "TooLong", "context"),
        ("claude", [claude_result(stop_reason="refusal"), 1], "BadAnswer", "refused"),
        ("claude", [claude_result(result="You've hit your limit"), 1], "Unavailable", "quota"),
        ("agy", [agy_result(error="authentication required"), 1], "Unavailable", "authentication"),
        ("agy", [agy_result(error=quota), 3], "Unavailable", "renewed"),
        ("agy", [agy_result(error=quota), 0, says_late], "Unavailable", "renewed"),
        ("agy", [agy_result(error="API error: 503"), 3], "Unavailable", "503"),
        ("agy", [agy_result(error=late), 3], "BadAnswer", "within"),
        ("agy", [agy_result("SUCCESS", response=GOOD), 0, says_late], "BadAnswer", "within"),
        ("agy", [agy_result("SUCCESS", finished_reason="print_timeout")], "BadAnswer", "within"),
        ("agy", [f"{tool}\n{agy_result('SUCCESS', response=GOOD)}"], "Unavailable", "view_file"),
    ]:
        model.script = lambda _, says=says: says
        stand_in = program(*says) if isinstance(says, list) else None
        with pytest.raises(FleetmemError) as caught:
            ask(nights, engine=engine, program=stand_in)
        assert (caught.typename, bool(re.search(words, str(caught.value)))) == (kind, True), says


@pytest.mark.parametrize(
    ("says", "others_are_answered", "strikes"),
    [
        (chat("length", content="", reasoning="Hm"), True, 0),
        (chat("length", content='{"summary'), False, 0),
        (chat("stop", refusal="No."), False, 0),
        (chat("stop", refusal="No."), True, 1),
        (refusal(429, "You exceeded your quota"), True, 0),
    ],
    ids=["thinking", "all cut off", "all refused", "one refused", "quota"],
)
def test_only_its_own_fault_counts_against_a_session(nights, says, others_are_answered, strikes):
    nights.add("About egrets.", day=20)
    nights.run(lambda asked: answer() if others_are_answered and "egrets" in asked.text else says)
    assert nights.aggregator.store.value("SELECT sum(strikes) FROM dream_progress") == strikes
    assert nights.status.pending == 2 - others_are_answered


def test_thinking_is_off_unless_asked_for_and_gets_the_room_that_is_left(nights, model):
    ask(nights)
    ask(nights, reasoning_effort="Low")
    assert [asked.body["reasoning_effort"] for asked in model.requests] == ["none", "low"]
    assert 3000 < model.requests[0].body["max_tokens"] < 4096
    model.script = lambda _: refusal(400, '"m" does not support thinking')
    with pytest.raises(FleetmemError, match=r"unset dream\.reasoning_effort"):
        ask(nights, reasoning_effort="low")


def test_a_server_that_refuses_the_effort_without_naming_it_still_gets_the_schema(nights, model):
    model.script = lambda asked: refusal(400, "Bad") if "reasoning_effort" in asked.body else GOOD
    assert ask(nights) == json.loads(GOOD)
    assert model.requests[-1].body["response_format"]["type"] == "json_schema"


@pytest.mark.parametrize("engine", ["openai", "anthropic"])
def test_a_server_that_takes_no_schema_is_told_it_in_words(nights, model, engine):
    model.script = lambda asked: refusal(400, "Bad") if "json_schema" in asked.text else "{}"
    schema = {"type": "object", "properties": {"verdicts": {"type": "array"}}}
    assert ask(nights, schema=schema, engine=engine) == {}
    assert re.search('Judge it.\n\n.*JSON.*"verdicts"', model.requests[-1].text)
