"""Prepares a session for storage: drops our own output, redacts, and only then shortens."""

from __future__ import annotations

import re

from fleetmem.core import digests
from fleetmem.core.redaction import RULES_VERSION, Redactor, strip_injected
from fleetmem.core.session import Event, Header, shorten

MAX_TEXT_CHARS = 1_000_000
MAX_ERROR_CHARS = 2_000
MAX_LABEL_CHARS = 1_000
_MAX_TITLE_CHARS = 200
_MAX_TOOL_CHARS = 200
_NEEDS_TEXT = (
    "prompt", "reply", "task", "result", "summary", "slash_command", "user_command", "answer",
    "plan",
)  # fmt: skip
_ASKS_FOR_SECRET = (
    r"(?i)\b(?:(?:what|which) pass(?:word|phrase)(?= (?:should|shall|do|does|for)\b)"
    r"|(?:what(?:'s| is)|enter|provide|paste|give|type|tell)\b[^?.]{0,80}"
    r"\b(?:pass(?:word|phrase|code)|pin|token|secret|api key)(?=\W*$|[?:]| (?:for|of|to|on)\b))"
)


def rules_version(blocked: list[str]) -> str:
    """Names the rules that a batch was cleaned under. The aggregator redoes any but its own."""
    return f"{RULES_VERSION}:{digests.of_value(sorted(blocked))[:12]}"


def clean_event(event: Event, redactor: Redactor) -> Event | None:
    """None if nothing of the event is left."""
    cleaned = event.copy()
    text = event.get("text")
    if text:
        text = clean_text(text, redactor)
        if event.get("question") and re.search(_ASKS_FOR_SECRET, event["question"]):
            # Alone, such an answer gives no rule anything to go by.
            text = redactor.redact(f"password is {text}").removeprefix("password is ")
        if event.get("type") == "tool":
            text = shorten(text, _MAX_TOOL_CHARS)
        elif len(text) > MAX_TEXT_CHARS:
            text = _without_middle(text, MAX_TEXT_CHARS)
            cleaned["abridged"] = True
        cleaned["text"] = text
    if event.get("type") in _NEEDS_TEXT and (not text or text.isspace()):
        return None
    if event.get("error"):
        cleaned["error"] = _without_middle(clean_text(event["error"], redactor), MAX_ERROR_CHARS)
    if event.get("question"):
        cleaned["question"] = shorten(clean_text(event["question"], redactor), MAX_LABEL_CHARS)
    if event.get("path"):
        cleaned["path"] = redactor.redact_label(event["path"])[:MAX_LABEL_CHARS]
    if event.get("name"):
        cleaned["name"] = redactor.redact_label(event["name"])[:MAX_LABEL_CHARS]
    return cleaned


def clean_header(header: Header, redactor: Redactor) -> Header:
    cleaned = header.copy()
    title, preview = header.get("title"), header.get("preview")
    if title:
        cleaned["title"] = shorten(clean_text(title, redactor), _MAX_TITLE_CHARS) or None
    if preview:
        cleaned["preview"] = shorten(clean_text(preview, redactor)) or None
    for field in ("cwd", "branch", "model"):
        label = header.get(field)
        if label and isinstance(label, str):
            cleaned[field] = redactor.redact_label(label)[:MAX_LABEL_CHARS]
    return cleaned


def clean_text(text: str, redactor: Redactor) -> str:
    own = strip_injected(text)
    return redactor.redact(text if len(own) == len(text) else own.strip())


def _without_middle(text: str, limit: int) -> str:
    """The end is kept too, since that is where errors and questions tend to be."""
    if len(text) <= limit:
        return text
    kept = limit // 2 - 30  # leaves room for the notice, so that a second pass changes nothing
    return f"{text[:kept]}\n[… {len(text) - 2 * kept:,} characters left out …]\n{text[-kept:]}"
