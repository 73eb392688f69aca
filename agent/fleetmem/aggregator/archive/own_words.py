"""Separates what a person typed in a prompt from what they pasted into it."""

import re

_OWN_CHARS = 600
_SET_APART = re.compile(
    r"```.*?(?:```|\Z)|~~~.*?(?:~~~|\Z)|<([a-z][\w-]*)[^<>]*>.*?</\1>|<!--.*?(?:-->|\Z)"
    r"|^(?:>| {4}|\t)[^\n]*|\"\"\".*?\"\"\"|\"[^\"]{40,}\"|“[^”]{40,}”",
    re.S | re.M,
)
_INTRODUCES_PASTE = re.compile(
    r"\b(?:says?|said|reads|shows?|prints?|past(?:e[ds]?|ing)|cop(?:y|ied)|here['’]?s|here is"
    r"|following|below|found|got|summari[sz]e|translate|wrote|comments?|feedback|errors?|output"
    r"|logs?|th(?:is|ese)|readme|article|docs|page|e-?mail|message)\b[^\n:]{0,80}:(?=\s)|^-{3,}",
    re.I | re.M,
)
# After any other colon, a person goes on for a line or a short list. A page is longer.
_LONG_AFTER_COLON = re.compile(r":[ \t]*\r?\n(?=.{300}|\s*\S[^\n]*\n\s*\n\s*\S)", re.S)
_POINTS = re.compile(r"\b(?:th(?:is|ese|at)|it|here|read|look|see)\b", re.I)


def typed(prompt: str) -> str:
    """Without what is fenced, quoted, or introduced as someone else's."""
    text = _SET_APART.sub("\n", prompt)
    if ":" not in text and "---" not in text:  # a paste follows one of them
        return text.strip()
    pastes = (_INTRODUCES_PASTE.search(text), _LONG_AFTER_COLON.search(text))
    return text[: min((paste.start() for paste in pastes if paste), default=None)].strip()


def surely_typed(prompt: str) -> str:
    """Pasted text need not be marked, but it seldom comes first, and something points at it."""
    text = typed(prompt)
    first, *later = re.split(r"(?<!:)\n\s*\n", text)
    if not later:
        return first[:_OWN_CHARS]
    is_heading = first[:1].isupper() and not first.rstrip().endswith((".", "!"))
    goes_on = len(prompt) <= _OWN_CHARS and not (is_heading or _POINTS.search(first))
    return text if goes_on and "?" not in text else first[:_OWN_CHARS]
