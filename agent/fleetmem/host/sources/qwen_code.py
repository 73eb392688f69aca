"""Qwen Code: `projects/<folder>/chats/<session>.jsonl`, with subagents in `subagents/<parent>/`."""

from __future__ import annotations

import os
from collections.abc import Mapping

from fleetmem.host.sources import files
from fleetmem.host.sources.contract import Cursor, Sink, Unit
from fleetmem.host.sources.fields import (
    UNKNOWN_SHAPE,
    Record,
    dig,
    integer,
    label,
    mapping,
    mappings,
    peel,
    text,
    texts,
)
from fleetmem.host.sources.gemini_cli import projects
from fleetmem.host.sources.gemini_cli.chat import read_document, shell_report
from fleetmem.host.sources.jsonl import Log, skim
from fleetmem.host.sources.recorder import Recorder

AGENT = "qwen-code"

_CONTEXT = ("qwen:user-prompt-submit-context", "system-reminder")
_KINDS = ("user", "assistant", "tool_result", "system")


def find(environ: Mapping[str, str]) -> list[Unit]:
    root = _root(environ)
    units: list[Unit] = []
    for project in files.entries(f"{root}/projects", units):
        units += files.walk(f"{project.path}/chats", 1, _is_chat)
        units += files.walk(f"{project.path}/subagents", 2, lambda name: name.endswith(".jsonl"))
    for project in files.entries(f"{root}/tmp"):  # early releases, in Gemini CLI's layout
        units += files.walk(f"{project.path}/chats", 0, lambda name: name.endswith(".json"))
    return units


def read(unit: Unit, cursor: Cursor, sink: Sink, environ: Mapping[str, str]) -> Cursor:
    path, root = unit.path, _root(environ)
    store, project, *below = [*os.path.relpath(path, root).split("/"), ""]
    if store == "tmp" and path.endswith(".json"):
        read_document(path, sink, projects.folder_of(root, project, path, environ["HOME"]), None)
        return {}
    if not path.endswith(".jsonl"):
        files.report(path, sink, UNKNOWN_SHAPE)
        return {}
    log = Log(path, cursor)
    session_id = os.path.basename(path)[: -len(".jsonl")].removeprefix("agent-")
    out = Recorder(sink, session_id, log.state)
    is_subagent = below[0] == "subagents"
    if is_subagent:
        out.describe({"kind": "subagent", "parent_id": below[1]})
    chat = _Chat(out, is_subagent, _rewound(path) if log.at_start else [])
    cursor = log.read(sink, chat.take)
    out.finish()
    return cursor


def watch_paths(environ: Mapping[str, str]) -> list[str]:
    store = f"{_root(environ)}/projects"
    return [store, *(f"{project}/chats" for project in files.subfolders(store))]


def _root(environ: Mapping[str, str]) -> str:
    variable = "QWEN_RUNTIME_DIR" if environ.get("QWEN_RUNTIME_DIR") else "QWEN_HOME"
    return files.located(environ, variable, ".qwen")


def _is_chat(name: str) -> bool:
    """`<id>.<anything>.json` is a side file; `<id>.<anything else>` is a chat of some kind."""
    extension = name.partition(".")[2]
    return extension == "jsonl" or (
        files.is_uuid(name[:36]) and not extension.endswith((".json", ".jsonl", "lock", "tmp"))
    )


def _rewound(path: str) -> list[range]:
    """The lines of branches that were abandoned: from the point gone back to, to the rewind."""
    rewinds = [
        (line, label(record.get("parentUuid") or dig(record, "systemPayload", "targetUuid")))
        for line, record in skim(path, b'"rewind"')
        if record.get("subtype") == "rewind"
    ]
    if not rewinds:
        return []
    targets = {target for _, target in rewinds}
    lines = {
        uuid: line for line, record in skim(path) if (uuid := label(record.get("uuid"))) in targets
    }
    return [
        range(lines[target] + 1, line) for line, target in rewinds if target and target in lines
    ]


class _Chat:
    def __init__(self, out: Recorder, is_subagent: bool, rewound: list[range]) -> None:
        self.out = out
        self.is_subagent = is_subagent
        self.rewound = rewound

    def take(self, record: Record, line: int) -> bool:
        kind, out = record.get("type"), self.out
        if kind not in _KINDS:
            return False
        if any(line in branch for branch in self.rewound):
            return True
        origin = label(dig(record, "forkedFrom", "sessionId"))
        out.inherited = bool(origin)
        if origin:
            out.describe({"kind": "fork", "parent_id": origin})
        out.describe({"cwd": label(record.get("cwd")), "branch": label(record.get("gitBranch"))})
        out.begin(self._piece(text(record.get("uuid"))), line, record.get("timestamp"))
        if kind == "system":
            self._system(record.get("subtype"), mapping(record.get("systemPayload")))
            return True
        parts = mappings(mapping(record.get("message")).get("parts"))
        if kind == "user":
            self._user(record, parts)
        elif kind == "assistant":
            out.describe({"model": label(record.get("model"))})
            out.say("reply", "".join(texts(parts)))
            for call in (mapping(part["functionCall"]) for part in parts if "functionCall" in part):
                out.expect(call.get("id"), out.call(text(call.get("name")), call.get("args")))
        else:
            for part in parts:
                self._result(mapping(part.get("functionResponse")), record.get("toolCallResult"))
        return bool(parts)

    def _piece(self, uuid: str) -> str:
        """Consecutive lines with one uuid are pieces of one message."""
        last, count = self.out.state.get("piece", (None, 0))
        count = count + 1 if uuid == last else 0
        self.out.state["piece"] = [uuid, count]
        return f"{uuid}/{count}" if uuid and count else uuid

    def _user(self, record: Record, parts: list[Record]) -> None:
        shown = text(dig(record, "systemPayload", "displayText"))
        body = shown or "\n".join(peel(part, _CONTEXT) for part in texts(parts))
        by_person = record.get("provenance") in (None, "real_user")
        if self.is_subagent:
            self.out.say("task", body)
        elif by_person and record.get("subtype") in (None, "mid_turn_user_message"):
            self.out.say("prompt", body)

    def _system(self, subtype: object, payload: Record) -> None:
        if subtype == "custom_title":
            self.out.describe({"title": text(payload.get("customTitle"))})
        elif subtype == "slash_command" and payload.get("phase") == "invocation":
            self.out.say("slash_command", text(payload.get("rawCommand")))
        elif subtype == "chat_compression":
            for first in mappings(payload.get("compressedHistory"))[:1]:
                summary, closing, _ = "".join(texts(first.get("parts"))).partition(
                    "</state_snapshot>"
                )
                self.out.say("summary", summary + closing)

    def _result(self, response: Record, details: object) -> None:
        if not response:
            return
        keys = self.out.answered(response.get("id"))
        refusal = label(dig(response, "response", "error"))
        report = refusal or label(dig(response, "response", "output")) or ""
        code, printed = None, report
        if response.get("name") == "run_shell_command":
            code, printed = shell_report(report)
            code = integer(dig(details, "resultDisplay", "exitCode")) if code is None else code
        else:  # hooks append to the response, but not to this
            printed = label(dig(details, "error", "message")) or report
        failed = bool(code or refusal) or dig(details, "status") in ("error", "cancelled")
        self.out.outcome(keys, failed, code, printed)
