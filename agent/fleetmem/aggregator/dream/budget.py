"""What a run has spent, and whether it may go on."""

import time

from fleetmem.aggregator.dream.engines.contract import Prices, Reply, Unavailable
from fleetmem.aggregator.dream.prompt import CHARS_PER_TOKEN
from fleetmem.aggregator.settings.dream import DreamSettings


class CapReached(Exception):
    """Its argument names the cap."""


class Budget:
    def __init__(self, settings: DreamSettings) -> None:
        self._settings = settings
        self._deadline = time.monotonic() + settings.max_minutes * 60
        self.calls = self.read = self.written = 0
        self.cost = 0.0
        self.is_estimate = False

    @property
    def tokens(self) -> int:
        return self.read + self.written

    @property
    def usd_left(self) -> float:
        return self._settings.max_usd - self.cost

    def require_time(self) -> None:
        if time.monotonic() >= self._deadline:
            raise CapReached(f"{self._settings.max_minutes:g} minutes")

    def require_room_for(self, chars: int) -> None:
        """The first call is always made, so that a backlog drains under any cap."""
        if not self.calls:
            return
        self.require_time()
        likely = max(chars // CHARS_PER_TOKEN, self.tokens // self.calls)
        if self.tokens + likely > self._settings.max_tokens:
            raise CapReached(f"{self._settings.max_tokens:,} tokens")
        if self.cost / self.calls > self.usd_left:
            raise CapReached(f"${self._settings.max_usd:g}")

    def spend(self, reply: Reply, chars_asked: int, prices: Prices | None) -> None:
        read, written = reply.input_tokens or 0, reply.output_tokens or 0
        is_uncounted = reply.input_tokens is None and reply.output_tokens is None
        if is_uncounted and not isinstance(reply.fault, Unavailable):
            read, written = chars_asked // CHARS_PER_TOKEN, len(reply.text) // CHARS_PER_TOKEN
            self.is_estimate = True
        priced = prices.of(read, written) if prices else 0
        self.calls += 1
        self.read += read
        self.written += written
        self.cost += priced if reply.cost is None else reply.cost
