"""Antigravity, from its hook guide. `SessionStart` is unreliable, so a prompt is a start too."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import Any

from fleetmem.core import files
from fleetmem.host import antigravity_text as wording
from fleetmem.host.integrations.contract import FAILURE, PROMPT, START, STOP, Call, Failure, Payload
from fleetmem.host.integrations.hooks.common import (
    dig,
    last_records,
    list_at,
    number_at,
    session,
    text_at,
    with_failure,
    with_prompt,
)

INJECTING = ("SessionStart", "PreInvocation")
BEFORE_COMMAND = ()  # its `PreToolUse` has no reply that leaves the decision to the user's settings
CAN_ASK = False
_MOST_UNREAD = 20


def parse(event: str, payload: Payload) -> Call:
    call = session(text_at(payload, "conversationId"), *list_at(payload, "workspacePaths"))
    if event == "SessionStart":
        return call._replace(moments=(START,))
    if event == "PreInvocation":
        return _before_model_call(call, payload)
    if event == "PostToolUse" and (error := text_at(payload, "error")):
        command = text_at(payload, "toolCall", "args", "CommandLine")
        return with_failure(call, Failure(command, error))
    if event == "Stop" and payload.get("fullyIdle") is not False:
        return call._replace(moments=(STOP,))
    return call


def reply(event: str, text: str) -> dict[str, Any]:
    if event == "PreToolUse":
        return {"decision": "ask"}  # {} would block the tool, and "allow" would skip the user
    # An ephemeral message is forgotten after the turn, and an item is given only once.
    return {"injectSteps": [{"systemMessage": {"systemMessage": text}}]} if text else {}


def decide(event: str, decision: str, reason: str) -> dict[str, Any]:
    raise NotImplementedError("Antigravity has no hook before a command.")


def _before_model_call(call: Call, payload: Payload) -> Call:
    """Only what the model has not yet answered counts, so each failure is met once."""
    transcript = text_at(payload, "transcriptPath")
    response, news = _since_last_response(transcript)
    starts_turn = not number_at(payload, "invocationNum")
    prompts = [wording.typed(text_at(step, "content")) for step in news if wording.is_prompt(step)]
    failure = None if prompts else next(_failures(transcript, response, news), None)
    failed = with_failure(call, failure)
    if failed.failure:
        # The end of a background task starts a turn, with the last prompt still in the payload.
        return failed._replace(moments=(START, PROMPT, FAILURE)) if starts_turn else failed
    if starts_turn:
        return with_prompt(call._replace(moments=(START,)), _prompt(payload))
    return with_prompt(call, prompts[0]) if prompts else call


def _since_last_response(transcript: str) -> tuple[object, list[object]]:
    """The last response and the steps after it, newest first. Or only those from the last prompt.

    A result's line may be written before that of its call.
    """
    response: object = None
    news: list[object] = []
    for step in last_records(transcript, '"step_index"'):
        if response is None and dig(step, "type") == "PLANNER_RESPONSE":
            response = step
        elif response is None or _number(step) > _number(response):
            news.append(step)
        else:
            break
        if wording.is_prompt(step):
            break
    return response, news


def _failures(transcript: str, response: object, news: list[object]) -> Iterator[Failure]:
    """The commands that failed and said why, newest first."""
    calls = dict(enumerate(list_at(response, "tool_calls"), _number(response) + 1))
    messages = _unread_messages(transcript)
    for step in news:
        if dig(step, "type") == "SYSTEM_MESSAGE":
            messages += [words for _, words in wording.messages(text_at(step, "content"))]
        elif command := text_at(calls.get(_number(step)), "args", "CommandLine"):
            if transcript.endswith("transcript.jsonl"):
                command = wording.unabridged(command)
            yield from _failure(command, text_at(step, "content"))
    for task, result in filter(None, map(wording.finished_task, messages)):
        for failure in _failure("", result):
            yield failure._replace(command=_command_of(task, transcript))


def _failure(command: str, content: str) -> Iterator[Failure]:
    result = wording.result(content)
    ending = wording.ending(result)
    if ending and ending.exit_code and ending.output.strip() and not wording.never_ran(result):
        yield Failure(wording.changed_command(result) or command, ending.output, ending.exit_code)


def _command_of(task: str, transcript: str) -> str:
    for step in last_records(transcript, f"task id: {task}"):
        result = wording.result(text_at(step, "content"))
        if wording.started_task(result) == task:
            return wording.task_command(result)
    return ""


def _unread_messages(transcript: str) -> list[str]:
    """A message may leave the inbox for the transcript only once the hooks have run."""
    inbox = os.path.dirname(os.path.dirname(transcript)) + "/messages"
    if not os.path.isdir(inbox):
        return []
    read = {"read", *files.read_record(f"{inbox}/read.json")}
    names = [n for n in files.list_folder(inbox) if n.endswith(".json") and n[:-5] not in read]
    return [text_at(files.read_record(f"{inbox}/{n}"), "content") for n in names[:_MOST_UNREAD]]


def _prompt(payload: Payload) -> str:
    """Releases before 1.4.7 leave the prompt out of the payload."""
    text = text_at(payload, "lastUserInput") or _last_typed(text_at(payload, "transcriptPath"))
    return wording.typed(text)


def _last_typed(transcript: str) -> str:
    steps = filter(wording.is_prompt, last_records(transcript, "USER_INPUT"))
    return text_at(next(steps, None), "content")


def _number(step: object) -> int:
    return number_at(step, "step_index") or 0
