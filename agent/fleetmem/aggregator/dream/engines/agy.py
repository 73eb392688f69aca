"""Antigravity's `agy`, as an agent of our own that has no tools. It runs only on this machine."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from fleetmem.aggregator.archive.model import identity_of
from fleetmem.aggregator.dream.engines import contract
from fleetmem.aggregator.dream.engines.contract import (
    Prices,
    Question,
    Reply,
    Unavailable,
    count_in,
)
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.settings.dream import DreamSettings
from fleetmem.aggregator.store import ledger
from fleetmem.core.errors import FleetmemError
from fleetmem.host import model_runner

_AGENT = "fleetmem-dream"
# It hands in a structured answer by calling `finish`.
_DEFINITION = f"""\
---
name: {_AGENT}
description: Answers one question from the text that it is given.
mainAgent: true
subagent: false
excludeDefaultComponents: true
inheritCustomizations: false
inheritMcp: false
tools: [finish]
---
Do as the instructions in the message say, and give the answer to `finish`.
"""
_HARMLESS_TOOLS = ("finish", "manage_task")  # the second cannot be taken away
_GRACE_SECONDS = 15  # it says why it waited, as for a quota, only once its own time is up
_TIMED_OUT = "print timeout"


class Engine:
    context_tokens = 32_000
    prices: Prices | None = None
    warning = (
        "agy is told to run without tools, but a version that misses this keeps them. Text in a "
        "transcript could then make it read files or reach the network; the run ends if it does."
    )

    def __init__(self, aggregator: Aggregator, settings: DreamSettings) -> None:
        if settings.host:
            raise FleetmemError(
                "The engine agy runs only on the aggregator's own machine.", "Unset dream.host."
            )
        self._aggregator, self._program = aggregator, model_runner.find(settings.program or "agy")
        self._choice = ["--model", settings.model] if settings.model else []
        self.model = settings.model or "its default"

    def ask(self, question: Question) -> Reply:
        ran = self._run(question)
        events = _events(ran.out)
        self._keep_out_of_archive(events)
        if ran.code is None and self._aggregator.stopping.is_set():
            raise contract.Stopped
        results = [event for event in events if "status" in event]
        result = results[-1] if results else {}
        structured, usage = result.get("structured_output"), result.get("usage")
        return Reply(
            str(result.get("response") or "") if structured is None else json.dumps(structured),
            count_in(usage, "input_tokens", "cache_read_tokens"),
            count_in(usage, "output_tokens"),
            fault=_use_of_tools(events) or _fault(result, ran, question.seconds),
        )

    def _run(self, question: Question) -> model_runner.Ran:
        # With -p the prompt would be an argument, for every user of the machine to read.
        text = f"Instructions:\n{question.system}\n\n{question.prompt}"
        message = {"content": model_runner.without_mentions(text)}
        stdin = json.dumps({"event": "user", "message": message}) + "\n"
        seconds = question.seconds + min(question.seconds, _GRACE_SECONDS)
        with model_runner.own_folder() as folder:
            definition = Path(folder, ".agents", "agents", _AGENT, "agent.md")
            definition.parent.mkdir(parents=True)
            definition.write_text(_DEFINITION)
            arguments = [
                *(self._program, "--sandbox", *self._choice),
                *("--agent", _AGENT, "--add-dir", folder),  # it looks for agents only there
                *("--input-format", "stream-json", "--output-format", "stream-json"),
                *("--json-schema", json.dumps(question.schema)),
                *("--print-timeout", f"{max(question.seconds, 1):.0f}s"),
            ]
            stop = self._aggregator.stopping.is_set
            return model_runner.run(arguments, folder, stdin, seconds, stop)

    def _keep_out_of_archive(self, events: list[dict[str, Any]]) -> None:
        """It stores each run as a conversation, and may not say in which folder that was."""
        for name in {str(event.get("conversation_id") or "") for event in events} - {""}:
            identity = identity_of("antigravity", name, origin="")
            self._aggregator.ledger.add(ledger.SESSION, ledger.digest_of(identity))


def _use_of_tools(events: list[dict[str, Any]]) -> Unavailable | None:
    for event in events:
        if (tool := event.get("tool_name")) and tool not in _HARMLESS_TOOLS:
            return Unavailable(
                f"agy used the tool {contract.excerpt(tool)}, though it was told to have none.",
                "Update agy, or use another engine.",
            )
    return None


def _fault(result: dict[str, Any], ran: model_runner.Ran, seconds: float) -> FleetmemError | None:
    """Its exit code tells little: 3 is any error of the API, and a time-out may be a SUCCESS."""
    error, reason = str(result.get("error") or ""), result.get("finished_reason")
    if error and (_TIMED_OUT not in error or contract.is_about_quota(error)):
        is_late = error == "timeout waiting for response"
        return contract.timed_out(seconds) if is_late else contract.failure_of("agy", error)
    if ran.code is None or reason == "print_timeout" or _TIMED_OUT in error + ran.err:
        return contract.timed_out(seconds)
    if not result:
        said = ran.err or ran.out or "nothing"
        return contract.failure_of("agy", f"it exited {ran.code} without a result, saying: {said}")
    if result["status"] != "SUCCESS":
        return contract.failure_of("agy", ran.err or str(reason or result["status"]))
    return None


def _events(out: str) -> list[dict[str, Any]]:
    """Each line names its kind under "event", and holds its fields under that name."""
    events = []
    for line in out.split("\n"):
        with suppress(ValueError, TypeError, AttributeError, RecursionError):
            event = json.loads(line)
            events.append(event | event.get(event.get("event"), {}))
    return events
