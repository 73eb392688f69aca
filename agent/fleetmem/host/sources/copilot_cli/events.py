"""The events of one Copilot CLI session, and the `workspace.yaml` beside them."""

from __future__ import annotations

import re

from fleetmem.core import times
from fleetmem.host.sources import files, tools
from fleetmem.host.sources.branches import Rewinds, back_to_ids
from fleetmem.host.sources.contract import Cursor, Sink
from fleetmem.host.sources.event_builder import EventBuilder
from fleetmem.host.sources.fields import (
    Record,
    checksum,
    decode,
    dig,
    integer,
    label,
    mapping,
    mappings,
    text,
)
from fleetmem.host.sources.jsonl import Log, skim

_EXIT = r"<(?:shellId: \S+ completed|exited) with exit code (-?\d{1,10})>"
_RUNNING = r"<command (?:started in .{0,30}|)with (?:shellId|sessionId): ([^\s>]+)"
_NEVER_RAN = (
    "The user rejected this tool call", "Permission denied and could not request",
    "Permission to run this tool was denied", "Denied by preToolUse hook",
)  # fmt: skip
_NO_FEEDBACK = "User requested changes but did not provide specific feedback."


def read(path: str, workspace_path: str, session_id: str, cursor: Cursor, sink: Sink) -> Cursor:
    workspace = files.side_text(workspace_path)
    log = Log(path, cursor)
    rewinds = Rewinds(log, cursor, lambda: back_to_ids(path, _rewound_to))

    def read_log() -> Cursor:
        out = EventBuilder(sink, session_id, log.state)
        out.describe({"cwd": _setting(workspace, "cwd")})
        end = log.read(sink, _Events(out, rewinds).take)
        out.describe({"title": _title(workspace, path)})
        out.finish()
        return end

    return rewinds.read(read_log)


def _rewound_to(event: Record) -> object:
    is_rewind = event.get("type") == "session.snapshot_rewind"
    return dig(event, "data", "upToEventId") if is_rewind else None


def _setting(workspace: str, name: str) -> str | None:
    """A top-level scalar of `workspace.yaml`, with folded and block text on one line."""
    found = re.search(rf"(?m)^{name}: *(?:[|>][-+\d]*(?=\r?\n))?(.*(?:\n(?: .*|\r?$))*)", workspace)
    value = " ".join(line.strip() for line in found[1].split("\n")).strip() if found else ""
    if value.startswith('"'):
        return label(decode(value)) or value.strip('"')
    if value.startswith("'"):
        return value[1:-1].replace("''", "'")
    return None if value in ("", "null") else value


def _title(workspace: str, events: str) -> str | None:
    """A session that nobody named is called by its first prompt, perhaps cut short."""
    name = _setting(workspace, "name") or _setting(workspace, "summary")
    if not name or _setting(workspace, "user_named") == "true":
        return name
    for _, event in skim(events, b"user.message"):
        if event.get("type") == "user.message":
            prompt = "".join((label(dig(event, "data", "content")) or "").split())
            return None if prompt.startswith("".join(name.rstrip(".…").split())) else name
    return None


class _Events:
    def __init__(self, out: EventBuilder, rewinds: Rewinds) -> None:
        self.out = out
        self.rewinds = rewinds

    def take(self, event: Record, line: int) -> bool:
        kind, data, out = text(event.get("type")), mapping(event.get("data")), self.out
        by_subagent = bool(event.get("agentId") or data.get("parentToolCallId"))
        out.begin(event.get("id"), line, event.get("timestamp"))
        out.retracted = self.rewinds.at(line)
        if kind == "session.start":
            server, name = (dig(data, "context", key) for key in ("repositoryHost", "repository"))
            if label(name) and label(server) and dig(data, "context", "hostType") == "github":
                out.remote = f"https://{server}/{name}"
            out.describe(
                {
                    "cwd": label(dig(data, "context", "cwd")),
                    "branch": label(dig(data, "context", "branch")),
                    "model": label(data.get("selectedModel")),
                    "started_at": times.normalize(data.get("startTime")),
                }
            )
        elif kind == "user.message":
            self._user(data, by_subagent)
        elif kind == "assistant.message":
            self._assistant(data, by_subagent)
        elif kind == "tool.execution_complete":
            self._result(data)
        elif kind == "system.notification" and dig(data, "kind", "type") == "shell_completed":
            self._shell_ended(
                data["kind"].get("shellId"), integer(data["kind"].get("exitCode")), ""
            )
        elif kind == "session.snapshot_rewind":
            self.rewinds.notice()
        elif kind == "session.task_complete":
            self._final_answer(text(data.get("summary")))
        elif kind == "session.compaction_complete":
            out.say("summary", text(data.get("summaryContent")))
        elif kind == "hook.end" and dig(data, "output", "decision") == "block":
            # A stop hook's reason comes back as an ordinary message from the user.
            out.state["hook_said"] = checksum(text(data["output"].get("reason")).strip())
        return kind.startswith(("session.", "user.", "assistant."))

    def _user(self, data: Record, by_subagent: bool) -> None:
        body, source = text(data.get("content")), text(data.get("source"))
        if by_subagent:
            self.out.say("task", body)
        elif checksum(body.strip()) == self.out.state.get("hook_said"):
            del self.out.state["hook_said"]
        elif data.get("isAutopilotContinuation") or source.startswith(
            ("skill-", "agent-", "system", "autopilot", "schedule", "hook")
        ):
            self.out.supersede()
        else:
            self.out.prompt(body)

    def _assistant(self, data: Record, by_subagent: bool) -> None:
        if not by_subagent:
            self.out.describe({"model": label(data.get("model"))})
        self.out.say("result" if by_subagent else "reply", text(data.get("content")))
        for call in mappings(data.get("toolRequests")):
            name, given = text(call.get("name")), tools.as_arguments(call.get("arguments"))
            keys = self.out.call(name, given)
            self.out.expect(call.get("toolCallId"), keys)
            if name == "ask_user":
                self.out.hold(keys[0], [label(given.get("question") or given.get("message"))])
            elif name == "task_complete":
                self.out.state["concluded"] = checksum(given.get("summary"))
            elif name in ("read_bash", "write_bash", "read_powershell"):
                shell = given.get("shellId") or given.get("sessionId")
                self.out.expect(f"poll {keys[0]}", [str(shell)[:100]])

    def _final_answer(self, summary: str) -> None:
        if self.out.state.pop("concluded", None) != checksum(summary):  # or its call has told it
            self.out.say("reply", summary)

    def _result(self, data: Record) -> None:
        out, keys = self.out, self.out.result_of(data.get("toolCallId"))
        told = text(dig(data, "result", "content"))
        # Hooks append to `content`, and not to `detailedContent`.
        output = text(dig(data, "result", "detailedContent")) or told
        error = label(dig(data, "error", "message")) or ""
        if error.startswith(_NEVER_RAN) or dig(data, "error", "code") in ("denied", "rejected"):
            out.refuse(keys, error.partition("User feedback: ")[2])
        elif out.is_plan(keys):
            self._verdict(keys, told)
        elif data.get("success") is False and not out.is_command(keys):
            out.outcome(keys, True, None, error or output)
        else:
            self._ending(keys, data, error or output)

    def _verdict(self, keys: list[str], told: str) -> None:
        if told.startswith("Plan approved"):
            self.out.judge_plan(approved=True)
        elif told.startswith("Plan not approved"):
            feedback = told.partition("feedback:")[2].partition("\n\nPlease update the plan")[0]
            self.out.refuse(keys, feedback.replace(_NO_FEEDBACK, ""))

    def _ending(self, keys: list[str], data: Record, output: str) -> None:
        out = self.out
        printed, _, last_line = output.rstrip().rpartition("\n")
        code = integer(dig(data, "shellExecution", "exitCode"))
        if ended := re.fullmatch(_EXIT, last_line):
            code, output = int(ended[1]), printed
        if not out.is_command(keys):
            answer = re.match(r"(?s)User (?:responded|selected):(.*)", output)
            if answer and keys and isinstance(question := out.held(keys[0]), list):
                out.answer(keys, [(question[0], answer[1])])
            polled = out.answered(f"poll {keys[0]}") if keys else []
            for shell in polled if code is not None else ():
                self._shell_ended(shell, code, output)
            out.outcome(keys, bool(code) and not polled, None if polled else code, output)
        elif code is None and (running := re.match(_RUNNING, last_line)):
            out.leave_running(keys, f"shell {running[1]}", printed)
        elif code or data.get("success") is False:
            out.outcome(keys, True, code, output)
        else:  # `success` only says that the tool ran
            out.outcome(keys, None if code is None else False, code, output)

    def _shell_ended(self, shell: object, code: int | None, output: str) -> None:
        """A notification comes first and has no output, so the command stays open for a poll."""
        if code is not None and (keys := self.out.answered(f"shell {shell}")):
            self.out.outcome(keys, code != 0, code, output)
            if not output:
                self.out.expect(f"shell {shell}", keys)
