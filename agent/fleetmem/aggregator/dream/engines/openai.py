"""Any server that speaks OpenAI's chat completions: Ollama, llama.cpp, vLLM, OpenAI itself."""

import json
import re
from typing import Any, NamedTuple

from fleetmem.aggregator.dream.engines import contract
from fleetmem.aggregator.dream.engines.contract import (
    BadAnswer,
    Prices,
    Question,
    Reply,
    Unavailable,
    count_in,
)
from fleetmem.aggregator.dream.engines.web_api import Rejected, WebApi
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.settings.dream import DreamSettings
from fleetmem.aggregator.settings.model_servers import endpoint
from fleetmem.core.errors import FleetmemError

_FORMATS = ("json_schema", "json_object")  # the best first; after them comes plain text
_THINKING_TOKENS = 8000
_ABOUT_EFFORT = re.compile(r"reasoning[_. ](?:effort|value)|think value|support thinking", re.I)


class _Dialect(NamedTuple):
    """What a server takes. It is found out by its refusals, which cost nothing."""

    formats: tuple[str, ...]
    effort: str | None
    is_reasoning: bool = False  # OpenAI's reasoning models refuse two common parameters


class Engine:
    context_tokens = 4096  # Ollama's default, beyond which it cuts a prompt without saying so
    prices: Prices | None = None
    warning = ""

    def __init__(self, aggregator: Aggregator, settings: DreamSettings) -> None:
        if not (settings.base_url and settings.model):
            raise FleetmemError(
                "The engine openai needs a server and a model.",
                "Set FLEETMEM_DREAM__BASE_URL and FLEETMEM_DREAM__MODEL, or give `dream setup` "
                "--base-url and --model.",
            )
        self.model = settings.model
        key = settings.api_key.get_secret_value() if settings.api_key else ""
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        url = endpoint(settings.base_url, "chat/completions")
        self._api = WebApi(url, headers, key, aggregator.stopping)
        # Thinking counts against the answer's tokens, and Ollama turns it on unless told not to.
        self._dialect = _Dialect(_FORMATS, settings.reasoning_effort or "none")
        self._insists_on_effort = bool(settings.reasoning_effort)
        self._formats_of: dict[str, tuple[str, ...]] = {}  # a server may refuse only one schema

    def ask(self, question: Question) -> Reply:
        schema = json.dumps(question.schema)
        dialect = self._dialect._replace(formats=self._formats_of.get(schema, _FORMATS))
        while True:
            try:
                body = self._api.post(self._request(question, dialect), question.seconds)
            except Rejected as refusal:
                dialect = self._plainer(dialect, refusal)
            else:
                self._dialect, self._formats_of[schema] = dialect, dialect.formats
                return _reply(body)

    def _plainer(self, dialect: _Dialect, refusal: Rejected) -> _Dialect:
        """What to try next. Raises when nothing is left."""
        if re.search("max_tokens|temperature", refusal.cause) and not dialect.is_reasoning:
            return dialect._replace(is_reasoning=True)
        if dialect.effort and _ABOUT_EFFORT.search(refusal.cause):
            if self._insists_on_effort:
                raise Unavailable(refusal.cause, "Change or unset dream.reasoning_effort.")
            return dialect._replace(effort=None)
        if dialect.formats:
            return dialect._replace(formats=dialect.formats[1:])
        if dialect.effort and not self._insists_on_effort:  # not every server names what it refuses
            return dialect._replace(formats=_FORMATS, effort=None)
        raise refusal

    def _request(self, question: Question, dialect: _Dialect) -> dict[str, Any]:
        takes_schema = "json_schema" in dialect.formats
        system = question.system if takes_schema else contract.system_with_schema(question)
        request: dict[str, Any] = {
            "model": self.model,
            "messages": [
                {"role": "system", "content": system},
                {"role": "user", "content": question.prompt},
            ],
        }
        if dialect.is_reasoning:  # these have context to spare
            request["max_completion_tokens"] = question.reply_tokens + _THINKING_TOKENS
        else:
            request |= {"max_tokens": question.reply_tokens, "temperature": 0.2}
        if dialect.effort:
            request["reasoning_effort"] = dialect.effort
        if dialect.formats:
            request["response_format"] = {"type": dialect.formats[0]}
        if takes_schema:
            named = {"name": "dream", "strict": True, "schema": question.schema}
            request["response_format"]["json_schema"] = named
        return request


def _reply(body: dict[str, Any]) -> Reply:
    try:
        choice = body["choices"][0]
        content = choice["message"].get("content") or ""
        if isinstance(content, list):
            content = "".join(part.get("text", "") for part in content)
    except (LookupError, TypeError, AttributeError):
        raise BadAnswer(
            "The server's answer is not a chat completion.", "Check dream.base_url."
        ) from None
    usage = body.get("usage")
    return Reply(
        str(content),
        count_in(usage, "prompt_tokens", "input_tokens"),
        count_in(usage, "completion_tokens", "output_tokens"),
        fault=_fault(choice, str(content), usage),
    )


def _fault(choice: dict[str, Any], content: str, usage: object) -> BadAnswer | None:
    message, ending = choice["message"], choice.get("finish_reason")
    if message.get("refusal") or ending == "content_filter":
        return contract.refused()
    if ending != "length":
        return None
    details = usage.get("completion_tokens_details") if isinstance(usage, dict) else None
    has_thought = (
        message.get("reasoning")
        or message.get("reasoning_content")
        or count_in(details, "reasoning_tokens")
        or not content.strip()
        or re.search("</?think", content)
    )
    return contract.OutOfRoom() if has_thought else contract.cut_off()
