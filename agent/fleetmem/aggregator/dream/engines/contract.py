"""What every engine is given and gives back."""

import json
import re
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any, NamedTuple, Protocol, TypeVar

from fleetmem.core.errors import FleetmemError
from fleetmem.core.session import shorten

T = TypeVar("T")
_CONTEXT_FULL = re.compile(
    r"context[ _](?:size|length|window)|prompt is too long|too many tokens|request_too_large", re.I
)
_OUT_OF_QUOTA = re.compile(
    r"quota|billing|credit|spend|resource_exhausted|(?:usage|rate|weekly|your)[ _]limit"
    r"|tokens per (?:min|day)",
    re.I,
)
_FILTERED = re.compile(r"content[ _](?:filter|policy)|usage policy|safety filter", re.I)
QUOTA_REMEDY = "Check the account's quota and balance, or wait until they are renewed."


class Question(NamedTuple):
    system: str
    prompt: str
    schema: dict[str, Any]
    reply_tokens: int
    seconds: float
    usd: float  # what is left of the night's money


class Reply(NamedTuple):
    text: str
    input_tokens: int | None = None  # None where the server does not say
    output_tokens: int | None = None
    cost: float | None = None  # None: work it out from the prices
    fault: FleetmemError | None = None  # why it is of no use; it was paid for all the same


class Prices(NamedTuple):
    """US dollars for a million tokens."""

    read: float
    written: float

    def of(self, read: float, written: float) -> float:
        return (read * self.read + written * self.written) / 1e6


class Engine(Protocol):
    """Its constructor raises FleetmemError for what is missing; `ask` raises the faults below."""

    model: str
    context_tokens: int  # unless the settings give it
    prices: Prices | None  # likewise; None if they are not known
    warning: str

    def ask(self, question: Question) -> Reply: ...


class Unavailable(FleetmemError):
    """No other session would fare better tonight: a login, a quota, a server that is down."""


class BadAnswer(FleetmemError):
    """This answer is of no use. It counts against the session only if others are answered."""


class OutOfRoom(BadAnswer):
    """Thinking used up the answer's tokens. The settings are at fault, and never the session."""

    def __init__(self) -> None:
        super().__init__(
            "The model's answer was cut off, since its thinking used up the room.",
            "Raise dream.context_tokens and the server's context, lower dream.reasoning_effort, "
            "or use a model that does not think.",
        )


class SessionFault(BadAnswer):
    """The model works, but not on this session."""


class TooLong(SessionFault):
    """The question does not fit the model's context."""

    def __init__(self) -> None:
        super().__init__(
            "The replay does not fit the model's context.",
            "Set dream.context_tokens to what the server really allows.",
        )


class Stopped(Exception):
    """The aggregator is shutting down."""


def is_about_context(message: str) -> bool:
    return bool(_CONTEXT_FULL.search(message))


def is_about_quota(message: str) -> bool:
    return bool(_OUT_OF_QUOTA.search(message))


def is_about_filter(message: str) -> bool:
    return bool(_FILTERED.search(message))


def failure_of(program: str, said: str) -> FleetmemError:
    """What a program's error message means."""
    cause = f"{program} failed: {excerpt(said).rstrip('.')}."
    if is_about_quota(said):
        return Unavailable(cause, QUOTA_REMEDY)
    if is_about_context(said):
        return TooLong()
    if is_about_filter(said):
        return refused()
    return Unavailable(cause, f"Run `{program}` by hand as that user; check its login and model.")


def cut_off() -> BadAnswer:
    return BadAnswer(
        "The model's answer was cut off at its limit of tokens.",
        "Raise dream.context_tokens and the server's context; a quarter is kept for the answer.",
    )


def refused(category: object = None) -> BadAnswer:
    """Its explanation is left out: it may repeat the session, which can be forgotten later."""
    why = f" ({excerpt(category)})" if category else ""
    return BadAnswer(
        f"The model refused to answer{why}.", "If it keeps refusing, use another model."
    )


def off_schema() -> BadAnswer:
    return BadAnswer(
        "The model's answer did not keep to the schema.", "If it happens often, use a larger model."
    )


def timed_out(seconds: float) -> BadAnswer:
    return BadAnswer(
        f"The model did not answer within {seconds:.0f} s.",
        "Raise dream.timeout_seconds, lower dream.context_tokens, or use a faster model.",
    )


def system_with_schema(question: Question) -> str:
    """For a server that takes no schema. Room is short, so it is added only if it is news."""
    names = ["JSON", *(f'"{name}"' for name in question.schema.get("properties", ()))]
    if all(name in question.system for name in names):
        return question.system
    schema = json.dumps(question.schema, separators=(",", ":"))
    return f"{question.system}\n\nAnswer only with JSON of this schema: {schema}"


def excerpt(said: object) -> str:
    """Of what a server or program said. It is cut between words, so no key is cut in half."""
    words = shorten(str(said), 240)
    return words.rpartition(" ")[0] + " …" if words.endswith("…") else words


def count_in(usage: object, *names: str) -> int | None:
    """The sum of these fields of a usage object, or None if it has none of them."""
    values = [usage.get(name) for name in names] if isinstance(usage, dict) else []
    counts = [value for value in values if type(value) is int and 0 <= value < 10**12]
    return sum(counts) if counts else None


def unless_stopped(work: Callable[[], T], stopping: threading.Event, seconds: float) -> T:
    """For a blocking call that cannot be interrupted: it is left to end by its own time-out."""
    deadline = time.monotonic() + seconds
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, name="model", daemon=True).start()
    while not wait([future], 0.2).done:
        if stopping.is_set():
            raise Stopped
        if time.monotonic() > deadline:
            raise timed_out(seconds)
    return future.result()
