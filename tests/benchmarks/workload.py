"""The workload: a home full of Claude Code sessions, the same bytes for the same arguments.

Sizes are log-normal. Most bytes are tool output, which Claude Code stores twice. `truth.json`
lists the planted words and made-up secrets, so that results can be checked.
"""

import datetime as dt
import json
import os
import uuid
from collections import Counter
from pathlib import Path

from tests.benchmarks.prose import HOSTS, PROBLEMS, PROJECTS, SERVICES, Writer

_PLANT_EVERY = 20


def write_corpus(home, sessions=2000, megabytes=300, seed=1):
    writer = Writer(seed)
    weights = [min(writer.lognormvariate(0, 1.25), 90) for _ in range(sessions)]
    scale = megabytes * 1e6 / sum(weights)
    secrets = list(writer.secrets().items())
    truth = {"needles": [], "secrets": [], "stats": Counter(sessions=sessions)}
    for number, weight in enumerate(weights):
        start = dt.datetime(2026, 2, 1) + dt.timedelta(days=270 * number / sessions)
        session = _Session(writer, home, start)
        session.begin()
        if number % _PLANT_EVERY == 0:
            truth["needles"].append(session.plant_needles(number))
        if number % _PLANT_EVERY == 1 and secrets:
            kind, (value, sentence) = secrets.pop(0)
            truth["secrets"].append(session.plant_secret(kind, value, sentence))
        session.work_until(weight * scale - 6000)
        session.end()
        truth["stats"].update(session.stats)
    (home / "truth.json").write_text(json.dumps(truth, indent=1))


def transcripts(home):
    return sorted(Path(home).glob(".claude/projects/*/*.jsonl"))


def usual_transcript(home):
    """The newest of those of about median size."""
    by_size = sorted(transcripts(home), key=lambda path: path.stat().st_size)
    middle = by_size[len(by_size) * 2 // 5 : len(by_size) * 3 // 5 + 1]
    return max(middle, key=lambda path: path.stat().st_mtime)


def append_prompt(transcript, word):
    with transcript.open("rb+") as file:
        file.seek(max(0, transcript.stat().st_size - 2**16))
        last = json.loads(file.read().splitlines()[-1])
        kept = ("isSidechain", "userType", "cwd", "sessionId", "version", "gitBranch")
        record = {
            **{name: last[name] for name in kept},
            "parentUuid": last["uuid"],
            "type": "user",
            "message": {"role": "user", "content": f"one more question about {word}"},
            "uuid": str(uuid.uuid4()),
            "timestamp": _timestamp(
                dt.datetime.fromisoformat(last["timestamp"][:-1]) + dt.timedelta(seconds=5)
            ),
        }
        file.write(_line(record))


class _Session:
    def __init__(self, writer, home, start):
        self._writer, self._time, self._parent = writer, start, None
        self._id = writer.uuid()
        self._cwd = "/home/lab/src/" + writer.choice(PROJECTS)
        self._service, self._host, self._problem = map(writer.choice, (SERVICES, HOSTS, PROBLEMS))
        self._path = home / ".claude/projects" / self._cwd.replace("/", "-") / f"{self._id}.jsonl"
        self.stats = Counter(bytes=0, lines=0, conversation_text_bytes=0)

    def begin(self):
        self._path.parent.mkdir(parents=True, exist_ok=True)
        self._file = self._path.open("wb")
        details = self._writer.prose(self._writer.randint(8, 50))
        self._prompt(f"{self._service} on {self._host} fails with {self._problem}. {details}")
        self._reply(self._writer.prose(20))

    def plant_needles(self, number):
        """A word that is nowhere else in each of a prompt, a reply and a tool's output."""
        needles = {
            "session": self._id,
            "user": f"needleuser{number:04}",
            "assistant": f"needleasst{number:04}",
            "tool": f"needletool{number:04}",
        }
        self._prompt(f"look at {needles['user']} please")
        self._use_tool("Bash", f"unit {needles['tool']} failed")
        self._reply(f"The cause was {needles['assistant']}.")
        return needles

    def plant_secret(self, kind, value, sentence):
        self._prompt(f"secretmark{kind.replace('_', '')} {sentence.format(value)}")
        self._reply("Understood.")
        return {"kind": kind, "value": value, "session": self._id}

    def work_until(self, size):
        writer = self._writer
        while self.stats["bytes"] < size:
            self._use_tool(writer.choices(("Bash", "Read", "Grep", "Edit"), (45, 30, 10, 15))[0])
            if writer.random() < 0.45:
                self._reply(writer.prose(writer.randint(12, 110)))
            if writer.random() < 0.15:
                self._reply(writer.prose(40))
                self._prompt(writer.prose(writer.randint(5, 60)))

    def end(self):
        self._prompt("thanks, summarize the fix")
        fixed = f"Fixed {self._service} on {self._host}: the {self._problem} came from the config."
        self._reply(f"{fixed} {self._writer.prose(50)}")
        self._file.close()
        seconds = self._time.replace(tzinfo=dt.timezone.utc).timestamp()
        os.utime(self._path, (seconds, seconds))

    def _prompt(self, text):
        self.stats["conversation_text_bytes"] += len(text)
        self._record("user", text)

    def _reply(self, text):
        self.stats["conversation_text_bytes"] += len(text)
        self._record("assistant", [{"type": "text", "text": text}])

    def _use_tool(self, tool, output=None):
        writer, service = self._writer, self._service
        call, words = writer.identifier("toolu"), writer.words(3)
        path = f"{self._cwd}/src/{words[0]}.py"
        logs = f"journalctl -u {service} -n {writer.randint(20, 400)}"
        arguments = {
            "Bash": {
                "command": f"ssh {self._host} {logs} | grep {words[1]}",
                "description": f"Check {service} logs",
            },
            "Read": {"file_path": path},
            "Grep": {"pattern": words[1], "path": self._cwd},
            "Edit": {
                "file_path": path,
                "old_string": writer.prose(20),
                "new_string": writer.prose(28),
            },
        }[tool]
        self._record(
            "assistant", [{"type": "tool_use", "id": call, "name": tool, "input": arguments}]
        )
        failed = tool == "Bash" and output is None and writer.random() < 0.1
        if failed:
            output = f"Exit code 1\n{service}: error: {self._problem}"
        elif tool == "Edit":
            output = f"The file {path} has been updated."
        elif output is None:
            size = min(int(writer.lognormvariate(7.6, 1.1)), 30000)
            output = writer.tool_output(tool, size, service)
        result = {"tool_use_id": call, "type": "tool_result", "content": output, "is_error": failed}
        self._record("user", [result], toolUseResult=_second_copy(tool, path, output))

    def _record(self, role, content, **extra):
        self._time += dt.timedelta(seconds=self._writer.randint(1, 30))
        record_id = self._writer.uuid()
        message = {"role": role, "content": content}
        if role == "assistant":
            message = self._from_the_model(message)
            extra["requestId"] = self._writer.identifier("req")
        record = {
            "parentUuid": self._parent,
            "isSidechain": False,
            "userType": "external",
            "cwd": self._cwd,
            "sessionId": self._id,
            "version": "2.1.30",
            "gitBranch": "main",
            "type": role,
            "message": message,
            "uuid": record_id,
            "timestamp": _timestamp(self._time),
            **extra,
        }
        self._parent = record_id
        self.stats["bytes"] += self._file.write(_line(record))
        self.stats["lines"] += 1

    def _from_the_model(self, message):
        writer = self._writer
        is_call = message["content"][0]["type"] == "tool_use"
        return {
            "id": writer.identifier("msg"),
            "type": "message",
            "model": "claude-sonnet-4-5-20250929",
            **message,
            "stop_reason": "tool_use" if is_call else "end_turn",
            "stop_sequence": None,
            "usage": {
                "input_tokens": writer.randint(3, 900),
                "cache_creation_input_tokens": writer.randint(0, 5000),
                "cache_read_input_tokens": writer.randint(1000, 90000),
                "output_tokens": writer.randint(20, 900),
                "service_tier": "standard",
            },
        }


def _second_copy(tool, path, output):
    if tool == "Bash":
        return {"stdout": output, "stderr": "", "interrupted": False, "isImage": False}
    if tool == "Read":
        return {"type": "text", "file": {"filePath": path, "content": output}}
    return {"content": output}


def _timestamp(moment):
    return moment.isoformat(timespec="milliseconds") + "Z"


def _line(record):
    return json.dumps(record, separators=(",", ":")).encode() + b"\n"
