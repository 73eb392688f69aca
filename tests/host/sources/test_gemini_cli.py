import hashlib

from tests.support.reading import read
from tests.support.stores import append_lines

HEADER = {"sessionId": "abcd1234-0", "startTime": "2026-10-11T09:00:00Z"}
CHAT = ".gemini/tmp/lab/chats/session-2026-10-11T09-00-abcd1234"


def message(number, kind, content, **extra):
    at = f"2026-10-11T09:0{number}:00Z"
    return {"id": f"m{number}", "timestamp": at, "type": kind, "content": content, **extra}


def shell(status, report):
    result = [{"functionResponse": {"response": {"output": report}}}]
    call = {"name": "run_shell_command", "args": {"command": "make"}}
    return [{**call, "status": status, "result": result}]


PROMPT = message(1, "user", [{"text": "build it"}])
RUNNING = message(2, "gemini", "On it.", toolCalls=shell("executing", ""))
DONE = message(2, "gemini", "On it.", toolCalls=shell("success", "Output: no rule\nExit Code: 2"))


def test_one_conversation_reads_the_same_in_every_format(home):
    append_lines(home / f"document/{CHAT}.json", {**HEADER, "messages": [PROMPT, DONE]})
    append_lines(home / f"lines/{CHAT}.jsonl", HEADER, PROMPT, RUNNING, DONE)
    append_lines(home / f"batch/{CHAT}.jsonl", HEADER, {"$set": {"messages": [PROMPT, DONE]}})
    append_lines(home / f"both/{CHAT}.json", {**HEADER, "messages": [PROMPT]})
    append_lines(home / f"both/{CHAT}.jsonl", HEADER, PROMPT, DONE)

    document = read(home / "document")

    assert document.only.outcomes() == [("make", True, 2)]
    for form in ("lines", "batch", "both"):
        assert read(home / form).snapshot() == document.snapshot(), form


def test_what_the_model_is_made_to_forget_stays_in_the_archive(home):
    forgetting = {"$patch": {"removeIds": ["m1"]}}, {"$rewindTo": "m1"}, {"$set": {"messages": []}}
    append_lines(home / f"{CHAT}.jsonl", HEADER, PROMPT, *forgetting)
    reading = read(home)
    assert (reading.only.texts("prompt"), reading.problems) == (["build it"], {})


def test_a_damaged_header_does_not_cost_the_messages(home):
    path = append_lines(home / f"{CHAT}.jsonl", HEADER, PROMPT)
    path.write_bytes(path.read_bytes()[5:])
    reading = read(home)
    assert reading.only.texts("prompt") == ["build it"]
    assert reading.problems == {"line is not JSON": 1}


def test_a_hashed_project_is_recognised_among_the_users_folders(home):
    folder = home / "src/lab"
    folder.mkdir(parents=True)
    chat = CHAT.replace("lab", hashlib.sha256(bytes(folder)).hexdigest())
    append_lines(home / f"{chat}.json", {**HEADER, "messages": [PROMPT]})
    assert read(home).only.header["cwd"] == str(folder)


def test_the_input_log_gives_only_sessions_from_before_chats_were_recorded(home):
    old = {"sessionId": "old", "timestamp": "2025-07-01T10:00:00Z", "message": "early"}
    new = {**HEADER, "timestamp": PROMPT["timestamp"], "message": "build it"}
    append_lines(home / ".gemini/tmp/lab/logs.json", [old, {**old, "message": "/quit"}, new])
    chat = append_lines(home / f"{CHAT}.jsonl", HEADER, PROMPT)
    reading = read(home)
    chat.unlink()
    prompts = {name: s.texts("prompt") for name, s in reading.sync().sessions.items()}
    assert prompts == {"old": ["early"], HEADER["sessionId"]: ["build it"]}
