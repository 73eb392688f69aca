"""The `claude` program with its tools off: here, or on the host that is opted in."""

import json
from typing import Any

from fleetmem.aggregator.dream.engines import anthropic, contract
from fleetmem.aggregator.dream.engines.contract import Prices, Question, Reply, Unavailable
from fleetmem.aggregator.hosts import dial
from fleetmem.aggregator.hosts.registry import Host, Registry
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.settings.dream import DreamSettings
from fleetmem.core.errors import FleetmemError
from fleetmem.host import model_runner

_DIAL_SECONDS = 30


class Engine:
    context_tokens = 32_000
    prices: Prices | None  # for estimates only, since it reports what each call cost
    warning = ""

    def __init__(self, aggregator: Aggregator, settings: DreamSettings) -> None:
        self.model = settings.model or "sonnet"
        self.prices = anthropic.prices_of(self.model)
        self._aggregator = aggregator
        self._host = None if settings.program else _opted_in(aggregator.hosts, settings.host)
        self._program = (
            "" if self._host else model_runner.find(settings.program or model_runner.CLAUDE)
        )

    def ask(self, question: Question) -> Reply:
        system, prompt, schema, _, seconds, usd = question
        call = model_runner.Call(system, prompt, schema, self.model, seconds, usd)
        stopping = self._aggregator.stopping
        if host := self._host:
            ran = contract.unless_stopped(
                lambda: self._on_host(host, call), stopping, seconds + 2 * _DIAL_SECONDS
            )
        else:
            ran = model_runner.run_claude(self._program, call, stopping.is_set)
        if ran.code is None:
            raise contract.Stopped if stopping.is_set() else contract.timed_out(seconds)
        return reply_of(ran)

    def _on_host(self, host: Host, call: model_runner.Call) -> model_runner.Ran:
        request, seconds = json.dumps(call._asdict()).encode(), call.seconds + _DIAL_SECONDS
        try:
            answer = json.loads(dial.run(self._aggregator.key, host, "model", seconds, request))
            if "cause" in answer:
                raise Unavailable(f"On {host.name}: {answer['cause']}", str(answer["remedy"]))
            return model_runner.Ran(answer["code"], str(answer["out"]), str(answer["err"]))
        except (ValueError, LookupError, TypeError):
            raise Unavailable(
                f"{host.name} did not answer the model call in a form that is known here.",
                "Run the rollout again for this host.",
            ) from None


def reply_of(ran: model_runner.Ran) -> Reply:
    """Its `subtype` says "success" even when it is logged out, so that is not looked at."""
    result = _result(ran.out)
    if result is None:
        said = contract.excerpt(ran.err or ran.out) or "nothing"
        raise Unavailable(
            f"claude exited {ran.code} without a result, saying: {said}",
            "Run `claude` by hand as that user, to log in or to update it.",
        )
    structured, cost = result.get("structured_output"), result.get("total_cost_usd")
    return Reply(
        str(result.get("result") or "") if structured is None else json.dumps(structured),
        *anthropic.tokens_of(result),
        cost if isinstance(cost, int | float) else None,
        anthropic.fault_of(result) or _failure(result, ran.code),
    )


def _failure(result: dict[str, Any], code: int | None) -> FleetmemError | None:
    if not (result.get("is_error") or code):
        return None
    if result.get("subtype") == "error_max_structured_output_retries":
        return contract.off_schema()
    said = result.get("result") or result.get("errors") or result.get("subtype")
    return contract.failure_of("claude", str(said))


def _result(out: str) -> dict[str, Any] | None:
    """With `verbose` in the user's settings, it is the last of a list of messages."""
    for text in (out, out.strip().rpartition("\n")[2]):
        try:
            printed = json.loads(text)
        except (ValueError, RecursionError):
            continue
        result = printed[-1] if printed and isinstance(printed, list) else printed
        if isinstance(result, dict) and result.keys() & {"result", "is_error", "structured_output"}:
            return result
    return None


def _opted_in(hosts: Registry, name: str | None) -> Host | None:
    willing = [host for host in hosts.enrolled() if host.policy.runs_model]
    if name:
        willing = [host for host in willing if host.name.lower() == name.lower()]
        if not willing:
            raise FleetmemError(
                f"The host {name} is not opted in to run the model.",
                "Set runs_model for it in the inventory, and run the rollout.",
            )
    if len(willing) > 1:
        raise FleetmemError(
            f"{len(willing)} hosts are opted in to run the model.", "Name one in dream.host."
        )
    if willing and not willing[0].policy.address:
        raise FleetmemError(
            f"{willing[0].name} is to run the model, but has no address to be reached at.",
            "Give it one with the rollout, or with `fleetmem hosts set`.",
        )
    return willing[0] if willing else None
