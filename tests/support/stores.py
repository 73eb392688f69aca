"""Builders of agents' stores, in the shapes that the real programs write."""

import json
import shutil
import sqlite3
import time
import uuid
from pathlib import Path

SAMPLES = Path(__file__).resolve().parents[1] / "samples"
SAMPLE_NAMES = sorted(
    str(path.parent.relative_to(SAMPLES)) for path in SAMPLES.glob("**/expected.json")
)
CWD = "/home/dev/src/homelab"
START = 1_791_711_825  # 2026-10-11T09:43:45Z

INDEX_COLUMNS = {
    "conversation_id": "",
    "title": "",
    "preview": "",
    "step_count": 0,
    "last_modified_time": "2026-10-11 09:43:45.002530482+00:00",
    "workspace_uris": json.dumps([f"file://{CWD}"]),
    "status": "CASCADE_RUN_STATUS_IDLE",
    "source": "",
    "project_id": "default-cli-project",
    "agent_name": "",
    "parent_conversation_id": "",
    "nesting_depth": 0,
    "battle_id": "",
    "winning_conversation_id": "",
    "not_fully_idle": 0,
    "killed": 0,
    "last_user_input_time": "0001-01-01 00:00:00+00:00",
    "last_user_input_step_index": -1,
    "app_data_dir": "antigravity-cli",
    "raw_summary": b"",
    "group_id": "",
}


def copy_sample(name, home):
    """Copy a sample, such as "codex" or "older/codex-0.29.0"; return its expected.json."""
    shutil.copytree(SAMPLES / name / "home/dev", home, dirs_exist_ok=True)
    return json.loads((SAMPLES / name / "expected.json").read_text(encoding="utf-8"))


def append_lines(path, *records):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a", encoding="utf-8") as file:
        file.writelines(json.dumps(record, separators=(",", ":")) + "\n" for record in records)
    return path


def _iso(seconds, fraction=""):
    return time.strftime(f"%Y-%m-%dT%H:%M:%S{fraction}Z", time.gmtime(seconds))


class ClaudeSession:
    """Each call appends at once: `ClaudeSession(home).prompt("Hi").reply("Yes")`."""

    def __init__(self, home, session_id=None, cwd=CWD, start=START):
        self.id = session_id or str(uuid.uuid4())
        self.cwd = str(cwd)
        self.path = Path(home, ".claude/projects", self.cwd.replace("/", "-"), f"{self.id}.jsonl")
        self.clock = start
        self.last_uuid = None

    def record(self, kind, content, **extra):
        message = {"role": kind, "content": content}
        if kind == "assistant":
            message.update(id="msg_1", model="claude-test")
        record = {
            "parentUuid": self.last_uuid,
            "isSidechain": False,
            "cwd": self.cwd,
            "sessionId": self.id,
            "gitBranch": "main",
            "type": kind,
            "message": message,
            "uuid": str(uuid.uuid4()),
            "timestamp": _iso(self.clock, ".000"),
            **extra,
        }
        append_lines(self.path, record)
        self.last_uuid = record["uuid"]
        self.clock += 1
        return self

    def prompt(self, text, **extra):
        return self.record("user", text, **extra)

    def reply(self, text, **extra):
        return self.record("assistant", [{"type": "text", "text": text}], **extra)

    def call(self, name, arguments, call_id="toolu_1"):
        block = {"type": "tool_use", "id": call_id, "name": name, "input": arguments}
        return self.record("assistant", [block])

    def result(self, output="", failed=False, call_id="toolu_1"):
        block = {"type": "tool_result", "tool_use_id": call_id, "content": output}
        return self.record("user", [{**block, "is_error": failed}])

    def command(self, command, output="", exit_code=0):
        self.call("Bash", {"command": command})
        return self.result(
            f"Exit code {exit_code}\n{output}" if exit_code else output, bool(exit_code)
        )

    def edit(self, path):
        return self.call("Edit", {"file_path": path}).result("The file has been updated.")

    def title(self, title):
        append_lines(
            self.path, {"type": "custom-title", "customTitle": title, "sessionId": self.id}
        )
        return self


class AntigravityIndex:
    """A WAL index whose writer stays open, with checkpoints off, until `close` or end of `with`."""

    def __init__(self, home, folder="antigravity-cli"):
        self.path = Path(home, ".gemini", folder, "conversation_summaries.db")
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.connection = sqlite3.connect(self.path, isolation_level=None, timeout=0)
        for pragma in ("journal_mode=WAL", "wal_autocheckpoint=0", "synchronous=OFF"):
            self.connection.execute(f"PRAGMA {pragma}")
        types = {str: "text", int: "integer", bytes: "blob"}
        columns = ", ".join(f"{name} {types[type(value)]}" for name, value in INDEX_COLUMNS.items())
        self.connection.execute(
            f"CREATE TABLE IF NOT EXISTS conversation_summaries"
            f" ({columns}, PRIMARY KEY (conversation_id))"
        )

    def add(self, conversation_id=None, **columns):
        """Commit a row, or replace it; return its id."""
        row = {**INDEX_COLUMNS, **columns, "conversation_id": conversation_id or str(uuid.uuid4())}
        self.connection.execute(
            f"REPLACE INTO conversation_summaries ({', '.join(row)})"
            f" VALUES ({', '.join('?' * len(row))})",
            list(row.values()),
        )
        return row["conversation_id"]

    def close(self):
        self.connection.close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()


class AntigravityTranscript:
    """Appends steps to the full transcript, or with `abridged` to the other one."""

    def __init__(self, home, conversation_id=None, folder="antigravity-cli", abridged=False):
        self.id = conversation_id or str(uuid.uuid4())
        logs = Path(home, ".gemini", folder, "brain", self.id, ".system_generated/logs")
        self.path = logs / ("transcript.jsonl" if abridged else "transcript_full.jsonl")
        self.abridged = abridged
        self.steps = 0

    def step(self, kind, source="MODEL", **fields):
        step = {"step_index": self.steps, "source": source, "type": kind, "status": "DONE"}
        append_lines(self.path, {**step, "created_at": _iso(START + self.steps), **fields})
        self.steps += 1
        return self

    def prompt(self, text, **fields):
        metadata = "<ADDITIONAL_METADATA>\nThe current local time is: noon.\n</ADDITIONAL_METADATA>"
        content = f"<USER_REQUEST>\n{text}\n</USER_REQUEST>\n{metadata}"
        return self.step("USER_INPUT", "USER_EXPLICIT", content=content, **fields)

    def reply(self, text, **fields):
        return self.step("PLANNER_RESPONSE", content=text, **fields)

    def calls(self, *calls):
        """One response with several calls, each given as (name, arguments)."""
        encode = json.dumps if self.abridged else lambda value: value
        tool_calls = [
            {"name": name, "args": {key: encode(value) for key, value in arguments.items()}}
            for name, arguments in calls
        ]
        return self.step("PLANNER_RESPONSE", tool_calls=tool_calls)

    def result(self, output="", exit_code=0):
        content = (
            f"Created At: {_iso(START)}\n\nThe command exited with code {exit_code}.\nOutput:\n"
        )
        return self.step("GENERIC", content=content + output)

    def command(self, command, output="", exit_code=0, cwd=CWD):
        self.calls(("run_command", {"CommandLine": command, "Cwd": cwd}))
        return self.result(output, exit_code)
