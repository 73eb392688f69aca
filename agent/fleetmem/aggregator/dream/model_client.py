"""Puts a question to the model, within the budget."""

import json
from collections.abc import Callable
from typing import Any, TypeVar

from fleetmem.aggregator.dream import engines, prompt
from fleetmem.aggregator.dream.budget import Budget
from fleetmem.aggregator.dream.engines.contract import Prices, Question, Unavailable
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.settings.dream import DreamSettings

LEAST_CONTEXT_TOKENS = 2048
_FOLLOW_UP_USD = 0.1
Parsed = TypeVar("Parsed")


class Model:
    def __init__(self, aggregator: Aggregator, settings: DreamSettings, budget: Budget) -> None:
        self.engine = engines.create(aggregator, settings)
        self.context_tokens = settings.context_tokens or self.engine.context_tokens
        self.prices = _prices(settings, self.engine.prices)
        self._seconds, self._budget = settings.timeout_seconds, budget

    def ask(
        self,
        system: str,
        text: str,
        schema: dict[str, Any],
        parse: Callable[[str], Parsed],
        is_follow_up: bool = False,
    ) -> Parsed:
        """A follow-up is asked whatever the caps say, or the answer before it would be wasted."""
        chars = len(system) + len(text)
        if not is_follow_up:
            self._budget.require_room_for(chars)
        room = prompt.reply_tokens(self.context_tokens, chars + len(json.dumps(schema)))
        usd = max(self._budget.usd_left, _FOLLOW_UP_USD if is_follow_up else 0)
        question = Question(system, text, schema, room, self._seconds, usd)
        reply = self.engine.ask(question)
        self._budget.spend(reply, chars, self.prices)
        if reply.fault:
            raise reply.fault
        parsed = parse(reply.text)
        if reply.input_tokens == 0 and not reply.output_tokens:
            raise Unavailable(
                "The answer cost no tokens, so no model has read the session.",
                "Check what is behind dream.base_url or dream.program.",
            )
        return parsed

    def shrink(self) -> bool:
        """For the rest of the run, after the server said that its context is smaller."""
        before = self.context_tokens
        self.context_tokens = max(before // 2, LEAST_CONTEXT_TOKENS)
        return self.context_tokens < before


def _prices(settings: DreamSettings, usual: Prices | None) -> Prices | None:
    if settings.input_price is None and settings.output_price is None:
        return usual
    return Prices(settings.input_price or 0, settings.output_price or 0)
