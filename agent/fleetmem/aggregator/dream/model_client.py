"""Puts a question to the model, within the budget."""

from collections.abc import Callable
from typing import Any, TypeVar

from fleetmem.aggregator.dream import answer, engines, prompt
from fleetmem.aggregator.dream.budget import Budget
from fleetmem.aggregator.dream.engines import contract
from fleetmem.aggregator.dream.engines.contract import Question, TooLong, Unavailable
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.settings.dream import DreamSettings

LEAST_CONTEXT_TOKENS = 2048
Parsed = TypeVar("Parsed")


class Model:
    def __init__(self, aggregator: Aggregator, settings: DreamSettings, budget: Budget) -> None:
        self.engine = engines.create(aggregator, settings)
        self.context_tokens = settings.context_tokens or self.engine.context_tokens
        self._seconds, self._budget = settings.timeout_seconds, budget

    def ask(
        self, system: str, text: str, schema: dict[str, Any], parse: Callable[[str], Parsed]
    ) -> Parsed:
        chars = len(system) + len(text)
        self._budget.require_room_for(chars)
        allowed = prompt.reply_tokens(self.context_tokens), self._seconds, self._budget.usd_left
        reply = self.engine.ask(Question(system, text, schema, *allowed))
        self._budget.spend(reply, chars)
        if reply.error and contract.is_about_context(reply.error):
            raise TooLong
        if reply.error:
            raise Unavailable(
                f"{reply.error.rstrip('.')}.",
                "Run it by hand as that user; check its login and quota.",
            )
        if reply.is_cut_off:
            raise answer.cut_off()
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
