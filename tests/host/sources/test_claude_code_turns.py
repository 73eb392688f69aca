"""What the person did during a turn of Claude Code, and how its calls really ended."""

import pytest

from tests.support.reading import read, read_line_by_line, scan
from tests.support.stores import ClaudeSession, append_lines

REFUSED = "The user doesn't want to proceed with this tool use. The tool use was rejected. "
REASON = f"{REFUSED}To tell you how to proceed, the user said:\n"
PLAN = "# Move the port\n\n1. Stop it."


@pytest.fixture
def session(home):
    return ClaudeSession(home).prompt("Move the port")


@pytest.fixture
def result(home, session):
    return lambda: read_line_by_line(home, session.path)


def queue(session, operation, content=None):
    record = {"type": "queue-operation", "operation": operation, "content": content}
    append_lines(session.path, {**record, "timestamp": "2026-10-11T09:44:00.000Z"})
    return session


def detailed(session, output, details, call_id="toolu_1"):
    block = {"type": "tool_result", "tool_use_id": call_id, "content": output}
    return session.record("user", [block], toolUseResult=details)


def notification(task, status, summary=""):
    fields = f"<task-id>{task}</task-id><status>{status}</status><summary>{summary}</summary>"
    return f"<task-notification>{fields}</task-notification>\nRead the output file."


def test_a_message_that_only_the_queue_recorded_is_a_prompt(session, result):
    queue(session, "enqueue", '{"task_id":"b1"}')
    queue(session, "enqueue", "/model")
    queue(session, "enqueue", "not the proxy")
    for _ in range(3):
        queue(session, "remove")
    session.reply("Left alone.").prompt("not the proxy")
    assert result().texts("prompt") == ["Move the port", "not the proxy", "not the proxy"]


def test_the_queue_counts_in_a_session_that_began_with_a_command(home):
    session = ClaudeSession(home).prompt("<command-name>/debug</command-name>")
    queue(queue(session, "enqueue", "it works again"), "remove")
    assert read(home).only.texts("prompt") == ["it works again"]


@pytest.mark.parametrize("way", ["dequeued", "attached", "joined", "edited", "after a wrong guess"])
def test_a_queued_message_that_gets_its_own_record_counts_once(session, result, way):
    queue(session, "enqueue", "then restart it")
    said = "then restart it"
    if way == "attached":
        queue(session, "remove")
        attachment = {"type": "queued_command", "prompt": said}
        append_lines(session.path, {"type": "attachment", "uuid": "a", "attachment": attachment})
    elif way == "joined":
        queue(queue(queue(session, "enqueue", "and test"), "dequeue"), "dequeue")
        session.prompt(said := "then restart it\nand test")
    elif way == "edited":
        queue(session, "popAll", said).prompt(said := "then reload it")
    else:
        if way != "dequeued":
            queue(session, "remove")
        queue(session.reply("Moved."), "dequeue").prompt(said)
    assert result().texts("prompt") == ["Move the port", said]


def test_answers_keep_their_questions(session, result):
    details = {
        "answers": {"Which port?": "8920", "Restart?": "Later"},
        "annotations": {"Restart?": {"notes": "after the film"}},
    }
    detailed(session.call("AskUserQuestion", {}), "User has answered your questions: ", details)
    told = 'User has answered your questions: "A?"="x, y", "B?"="z". You can now continue.'
    session.call("AskUserQuestion", {}).result(told)
    assert result().answers() == [
        ("Which port?", "8920"),
        ("Restart?", "Later\n\nafter the film"),
        ("A?", "x, y"),
        ("B?", "z"),
    ]


@pytest.mark.parametrize(
    ("error", "words"),
    [
        (f"{REASON}no, use pnpm", ["no, use pnpm"]),
        (f"{REASON}The user wants to clarify these questions.\nAsk them.", []),
        (f"{REFUSED}STOP what you are doing.", []),
        ("Permission to use Bash with command npm ci has been denied.", []),
        ("PreToolUse:Bash hook error: [guard]: the user said: no", []),
        ("<tool_use_error>InputValidationError: no such field</tool_use_error>", []),
        ("<tool_use_error>Sibling tool call errored</tool_use_error>", []),
    ],
)
def test_a_refused_call_did_not_fail_and_its_reason_is_a_prompt(session, result, error, words):
    session.call("Bash", {"command": "npm ci"}).result(error, failed=True)
    read = result()
    assert (read.outcomes(), read.flagged("refused")) == ([("npm ci", None, None)], ["npm ci"])
    assert read.texts("prompt")[1:] == words


def test_a_background_command_ends_as_its_task_does(session, result):
    for task in "abcde":
        session.command(f"run {task}", f"Command running in background with ID: {task}. Output…")
    queue(session, "enqueue", notification("b", "failed", '"x" failed with exit code 3'))
    session.prompt(notification("a", "completed", '"exit code 9" completed (exit code 0)'))
    session.prompt(notification("c", "killed"))
    for task, code in (("b", 3), ("d", 0)):
        report = f"<status>completed</status><exit_code>{code}</exit_code><output>no disk</output>"
        session.call("TaskOutput", {"task_id": task}).result(f"<retrieval_status>{report}")
    read = result()
    assert [outcome[1:] for outcome in read.outcomes()] == [
        *[(False, 0), (True, 3), (None, None), (False, 0), (None, None)]
    ]
    assert read.of("command")[1]["error"] == "no disk"
    assert read.texts("prompt") == ["Move the port"]


def test_an_interrupted_command_has_no_outcome(session, result):
    detailed(session.call("Bash", {"command": "one"}), "", {"interrupted": True})
    session.call("Bash", {"command": "two"}).result("[Request interrupted by user]", failed=True)
    assert result().outcomes() == [("one", None, None), ("two", None, None)]


def test_a_plan_is_approved_where_that_is_known(session, result):
    session.call("ExitPlanMode", {"plan": "First try"}).result(f"{REASON}too long", failed=True)
    session.call("ExitPlanMode", {"plan": "Second try"}).result(REFUSED, failed=True)
    session.call("ExitPlanMode", {"plan": "Third try"}).result("User has approved your plan.")
    detailed(
        session.call("ExitPlanMode", {}), "User has approved your plan.", {"plan": "In a file"}
    )
    read = result()
    assert [plan.get("approved") for plan in read.of("plan")] == [False, None, True, True]
    assert read.texts("plan")[-1] == "In a file"
    assert read.texts("prompt") == ["Move the port", "too long"]


def test_a_plan_that_opens_a_session_is_no_prompt(home):
    footer = "If you need specific details from before exiting plan mode, read /a.jsonl"
    feedback = "User feedback on this plan: be brief"
    ClaudeSession(home).prompt(f"Implement the following plan:\n\n{PLAN}\n\n{footer}\n\n{feedback}")
    assert read(home).only.said() == [("plan", PLAN), ("prompt", "be brief")]
    (scanned,) = scan(home)[0].values()
    assert scanned["preview"] == "Move the port"


def test_a_commit_is_kept_even_if_the_push_after_it_failed(session, result):
    session.command("git commit -m a && git push", "[main 1a2b3c4] Move the port\nrejected", 1)
    session.command("cat notes", "[main 9999999] Someone else's")
    assert result().commits() == [("1a2b3c4", "Move the port")]


def test_what_was_rewound_is_marked_and_a_parallel_call_is_not(session, result):
    fork = session.reply("Where to?").last_uuid
    session.prompt("to port 1").command("sed -i 1")
    session.last_uuid = fork
    first = session.prompt("to port 2").call("Bash", {"command": "one"}, "a").last_uuid
    session.call("Bash", {"command": "two"}, "b").result(call_id="b")
    session.last_uuid = first
    session.result(call_id="a").prompt("thank you")
    assert result().flagged("retracted") == ["to port 1", "sed -i 1"]


def test_two_terminals_on_one_session_retract_nothing(session, result):
    tips = dict.fromkeys("ab", session.reply("Done.").last_uuid)
    for terminal in "ababa":
        session.last_uuid = tips[terminal]
        tips[terminal] = session.prompt(f"in {terminal}").reply("Yes.").last_uuid
    assert result().flagged("retracted") == []


@pytest.mark.parametrize("kept", [1, 9, 14, 200, -2, -1, None])
def test_a_record_that_is_glued_to_a_torn_one_is_read(home, session, kept):
    session.prompt("torn away").prompt("glued on").prompt("after it")
    first, torn, *rest = session.path.read_text().splitlines(keepends=True)
    session.path.write_text(first + torn.rstrip()[:kept] + "".join(rest))
    reading = read(home)
    whole = ["torn away"] * (kept is None)
    assert reading.only.texts("prompt") == ["Move the port", *whole, "glued on", "after it"]
    assert reading.problems == ({} if whole else {"line is not JSON": 1})


def test_a_value_within_a_torn_record_is_no_record(home, session):
    inner = '{"type":"user","uuid":"u","message":{"content":"from a progress report"}}'
    session.path.write_text(f'{session.path.read_text()}{{"data":{{"message":{inner}\n')
    assert read(home).only.texts("prompt") == ["Move the port"]


@pytest.mark.parametrize(
    ("cwd", "opening"),
    [("/home/dev/.claude-mem/observer-sessions", "Note this"), ("/srv", "You are a Claude-Mem, …")],
)
def test_an_observers_words_stay_on_the_host(home, cwd, opening):
    ClaudeSession(home, cwd=cwd).prompt(opening).reply("The port was moved.")
    (scanned,) = scan(home)[0].values()
    assert (scanned["made_by"], scanned["preview"], scanned["events"]) == ("program", None, [])


def test_a_queued_path_is_a_prompt_and_a_queued_command_is_not(session, result):
    queue(queue(session, "enqueue", "/tmp is full"), "remove").reply("I see.")
    queue(queue(session, "enqueue", "/review the port"), "dequeue")
    session.prompt("<command-name>/review</command-name><command-args>the port</command-args>")
    assert result().texts("prompt") == ["Move the port", "/tmp is full"]


def test_answers_in_a_form_that_was_left_are_kept(session, result):
    asked = '- "Which port?"\n  Answer: 8920\n- "When?"\n  (No answer provided)'
    left = f"{REASON}The user wants to clarify these questions.\n\nQuestions asked:\n{asked}"
    session.call("AskUserQuestion", {}).result(left, failed=True)
    assert result().answers() == [("Which port?", "8920")]


def test_a_rewind_is_seen_whatever_record_comes_first(session, result):
    fork = session.reply("Where to?").last_uuid
    session.prompt("to port 1").last_uuid = fork
    session.prompt("<local-command-caveat>…", isMeta=True).prompt("<bash-input>ls</bash-input>")
    assert result().flagged("retracted") == ["to port 1"]


def test_calls_in_a_form_that_is_not_known_are_a_problem(home, session):
    for _ in range(3):
        session.record("assistant", [{"type": "tool_call", "id": "toolu_1"}]).result("ok")
    assert read(home).problems == {"tool result belongs to no call that was understood": 1}


@pytest.mark.parametrize(
    ("command", "output", "has_failed"),
    [
        ("make test 2>&1 | tail -5", "ok a\n--- FAIL: TestB\nmake: *** [test] Error 1", True),
        ("cd web && npx jest | tail", "Tests:       1 failed, 9 passed, 10 total", True),
        ("zpool status --wide | head", "zpool: invalid option '-'", True),
        ("npx jest | tail", "Error: expected, by a test\nTests: 0 failed, 10 passed", False),
        ("grep -r FAIL ci.log | head", "FAIL: TestB\n2 failed", False),
        ("docker logs web | tail", "sh: foo: command not found", False),
        ("make test", "2 failed, as this test expects", False),
    ],
)
def test_a_failure_that_a_pipe_hid_is_one(session, result, command, output, has_failed):
    session.command(command, output)
    ran = result().of("command")[-1]
    assert (ran["failed"], ran.get("error")) == (has_failed, output if has_failed else None)
