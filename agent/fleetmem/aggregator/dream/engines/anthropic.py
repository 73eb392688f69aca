"""Anthropic's Messages API."""

from typing import Any

from fleetmem.aggregator.dream.engines import contract
from fleetmem.aggregator.dream.engines.contract import BadAnswer, Prices, Question, Reply, count_in
from fleetmem.aggregator.dream.engines.web_api import Rejected, WebApi
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.settings.dream import DreamSettings
from fleetmem.aggregator.settings.model_servers import endpoint
from fleetmem.core.errors import FleetmemError

_BASE_URL = "https://api.anthropic.com"
_INPUT = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
# On the high side, so that the cap holds without prices.
_PRICES = {"haiku": (1, 5), "sonnet": (3, 15), "opus": (5, 25), "": (10, 50)}


class Engine:
    context_tokens = 32_000  # far less than it takes; shorter pieces are read with more care
    prices: Prices | None
    warning = ""

    def __init__(self, aggregator: Aggregator, settings: DreamSettings) -> None:
        if not (settings.api_key and settings.model):
            raise FleetmemError(
                "The engine anthropic needs a key and a model.",
                "Set FLEETMEM_DREAM__API_KEY, and FLEETMEM_DREAM__MODEL or `dream setup --model`.",
            )
        self.model, self.prices = settings.model, prices_of(settings.model)
        key = settings.api_key.get_secret_value()
        headers = {"x-api-key": key, "anthropic-version": "2023-06-01"}
        url = endpoint(settings.base_url or _BASE_URL, "messages")
        self._api = WebApi(url, headers, key, aggregator.stopping)
        self._refused_schemas: list[dict[str, Any]] = []

    def ask(self, question: Question) -> Reply:
        request = {
            "model": self.model,
            "max_tokens": question.reply_tokens,
            "system": question.system,
            "messages": [{"role": "user", "content": question.prompt}],
        }
        plain = request | {"system": contract.system_with_schema(question)}
        if question.schema in self._refused_schemas:
            return _reply(self._api.post(plain, question.seconds))
        form = {"output_config": {"format": {"type": "json_schema", "schema": question.schema}}}
        try:
            body = self._api.post(request | form, question.seconds)
        except Rejected:  # older models have no structured output
            body = self._api.post(plain, question.seconds)
            self._refused_schemas.append(question.schema)
        return _reply(body)


def prices_of(model: str) -> Prices:
    return next(Prices(*prices) for name, prices in _PRICES.items() if name in model.lower())


def fault_of(message: dict[str, Any], has_thought: bool = False) -> BadAnswer | None:
    match message.get("stop_reason"):
        case "refusal":
            details = message.get("stop_details")
            return contract.refused(details.get("category") if isinstance(details, dict) else None)
        case "schema_enforcement_failed":
            return contract.off_schema()
        case "max_tokens":
            return contract.OutOfRoom() if has_thought else contract.cut_off()
        case "model_context_window_exceeded":
            return contract.TooLong()
    return None


def tokens_of(message: dict[str, Any]) -> tuple[int | None, int | None]:
    usage = message.get("usage")
    return count_in(usage, *_INPUT), count_in(usage, "output_tokens")


def _reply(body: dict[str, Any]) -> Reply:
    try:
        text = "".join(block["text"] for block in body["content"] if block["type"] == "text")
        has_thought = any("thinking" in block["type"] for block in body["content"])
    except (LookupError, TypeError):
        raise BadAnswer("The server's answer is not a message.", "Check dream.base_url.") from None
    return Reply(text, *tokens_of(body), fault=fault_of(body, has_thought))
