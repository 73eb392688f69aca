"""Finds two facts that give one thing different values. In doubt, they are different facts."""

from __future__ import annotations

import re

from fleetmem.aggregator.dream import words

# Only after these does a thing have one value. "Port 80 is open" says nothing of port 443.
_STATEMENT = re.compile(
    r"(?P<subject>.+?) (?P<verb>(?:is|are|listens?|runs?|lives?|uses? (?=port|version)|has|have) ?"
    r"(?:(?:on|at|in|to|under|the|port|version|address|ip|set|pinned|stored|listening|running) )*)"
    r"(?<= )(?P<value>v?\d\S*?|[/~]\S*?)(?P<rest>[,;]? .*)?",
    re.I,
)
_ONE_OF_SEVERAL = re.compile(
    r"^(?:an?|one|some|there)\b|n['’]t\b|\b(?:also|too|as well|another|and|or|not|never|sometimes"
    r"|open|closed|blocked|allowed|exposed|forwarded|free|reserved|mounted|installed)\b",
    re.I,
)
_NOW = re.compile(r"\b(?:now|currently)\b,?|^the\b", re.I)


def contradict(first: str, second: str) -> bool:
    """Whether they say the same but for one number, address, version or path."""
    ours, theirs = _statement(first), _statement(second)
    return bool(ours and theirs and ours[0] == theirs[0] and ours[1] != theirs[1])


def _statement(text: str) -> tuple[str, str] | None:
    """Its words around the value, and the value."""
    plain = " ".join(_NOW.sub("", text.replace("`", "")).split()).rstrip(".! ")
    found = _STATEMENT.fullmatch(plain)
    if not found or _ONE_OF_SEVERAL.search(plain) or not words.weights(found["subject"]):
        return None
    is_path = found["value"][0] in "/~"
    if is_path and found["verb"].split()[0].lower() not in ("is", "lives"):
        return None
    frame = f"{found['subject']} {found['verb']}{'/' if is_path else '#'}{found['rest'] or ''}"
    return frame.casefold(), found["value"].rstrip("/")
