"""What it will take a model to read the pending sessions."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from fleetmem.aggregator.dream import progress, prompt, replay
from fleetmem.aggregator.dream.engines.contract import Prices, Stopped
from fleetmem.aggregator.memory.nightly_writer import NightlyWriter
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.settings.dream import DreamSettings

_HEADER_CHARS = 200
_ANSWER_TOKENS = 300
_CHECKED_SHARE = 0.5  # of chunks: those that yield a proposal get a second call
_CHECK_READ, _CHECK_WRITTEN = 1200, 150
_ITEM_CHARS = 150
_READ_PER_WRITTEN = 20  # tokens that a model reads in the time that it writes one


@dataclass
class Trial:
    """One call, as it was measured."""

    chars: int
    input_tokens: int
    output_tokens: int
    seconds: float
    cost: float


class Backlog(NamedTuple):
    sessions: int
    chunks: int
    chars: int  # of all the questions


@dataclass
class Estimate:
    sessions: int
    calls: int
    tokens: int
    cost: float | None  # None where no price is known
    minutes: float
    nights: int
    nights_by_cap: dict[str, int]  # if that setting were the only cap
    binding_cap: str | None  # None if one night is enough


def observe(aggregator: Aggregator, engine: str, context_tokens: int) -> Backlog:
    reader = progress.Progress(aggregator.store, engine)
    for_steps, for_memory = prompt.room(context_tokens)
    with aggregator.store.lock:
        items = len(NightlyWriter(aggregator).items()) if aggregator.vault.is_available() else 0
    pending, chunks, chars = reader.pending(), 0, 0
    for identity in pending:
        for chunk in _chunks(aggregator, reader, identity, for_steps):
            # Memory grows as the backlog is read, and so does what is shown of it.
            memory = min(for_memory, int((items + chunks * _CHECKED_SHARE) * _ITEM_CHARS))
            chars += len(prompt.SYSTEM) + _HEADER_CHARS + memory
            chars += sum(len(step.line) + 1 for step in chunk)
            chunks += 1
    return Backlog(len(pending), chunks, chars)


def _chunks(
    aggregator: Aggregator, reader: progress.Progress, identity: str, chars: int
) -> Iterator[list[replay.Step]]:
    replayed, is_whole = reader.replayed(identity), False
    while not is_whole:
        if aggregator.stopping.is_set():
            raise Stopped
        with aggregator.store.lock:
            events = aggregator.archive.events(identity)
            steps, is_whole = replay.read(events, replayed, aggregator.redactor())
        replayed |= {step.digest for step in steps}
        yield from replay.chunks(steps, chars)


def work_out(
    backlog: Backlog, trial: Trial, prices: Prices | None, settings: DreamSettings
) -> Estimate:
    # The trial shows what an engine adds to each call: a prompt of its own, and thinking.
    asked = trial.chars / prompt.CHARS_PER_TOKEN
    added, answer = max(trial.input_tokens - asked, 0), max(trial.output_tokens, _ANSWER_TOKENS)
    checks = backlog.chunks * _CHECKED_SHARE
    calls = math.ceil(backlog.chunks + checks)
    read = backlog.chars / prompt.CHARS_PER_TOKEN + checks * _CHECK_READ + calls * added
    written = (backlog.chunks + checks * _CHECK_WRITTEN / _ANSWER_TOKENS) * answer
    cost = prices.of(read, written) if prices else None
    minutes = trial.seconds / 60 * _work(read, written) / _work(asked + added, answer)
    needs = {"max_tokens": read + written, "max_usd": cost, "max_minutes": minutes}
    nights = {
        cap: _nights(calls, need, getattr(settings, cap))
        for cap, need in needs.items()
        if need is not None
    }
    binding = max(nights, key=lambda cap: (needs[cap] or 0) / getattr(settings, cap))
    return Estimate(
        backlog.sessions,
        calls,
        round(read + written),
        cost and round(cost, 4),
        round(minutes, 1),
        nights[binding],
        nights,
        binding if nights[binding] > 1 else None,
    )


def _work(read: float, written: float) -> float:
    return read / _READ_PER_WRITTEN + written


def _nights(calls: int, need: float, cap: float) -> int:
    """A night makes whole calls, and at least one."""
    if need <= cap:
        return min(calls, 1)
    return math.ceil(calls / max(math.floor(calls * cap / need), 1))
