"""Breaks, with a zero-width space, what does harm even inside code. `release` undoes it exactly.

The text's own zero-width spaces are doubled, so an odd one is always ours.
"""

from __future__ import annotations

import re

from fleetmem.core.notes.patterns import pattern

BREAK = "\u200b"
MARKER_START = "<!-- fleetmem:"
# The headings of a session note, by event type.
HEADINGS = {
    "prompt": "## Prompt",
    "task": "## Task",
    "reply": "### Reply",
    "result": "### Result",
    "summary": "### Summary",
    "other": "### Event",
}

# Characters that some readers take for a line's end, or for a sign of a binary file.
_PICTURES = {chr(code): chr(0x2400 + code) for code in range(32) if chr(code) not in "\t\n"}
_PICTURES.update({"\x85": "␤", "\u2028": "↵", "\u2029": "¶"})
_CONTROLS = {picture: control for control, picture in _PICTURES.items()}
_OWN_LINE = r"\n[ \t>]*(?=\[![A-Za-z]|(?:" + "|".join(HEADINGS.values()) + r")\b)"
_ORDINARY_BYTES = b"\t\n" + bytes(range(32, 127))


def guard(text: str) -> str:
    """Safe from Templater, free of control characters, and without any marker of ours."""
    if text.encode("utf-8", "surrogatepass").translate(None, _ORDINARY_BYTES):
        text = text.replace(BREAK, BREAK * 2)
        for control, picture in _PICTURES.items():
            if control in text:
                text = text.replace(control, BREAK + picture)
    if "<" in text:
        text = text.replace("<%", f"<{BREAK}%").replace(MARKER_START, f"<{BREAK}{MARKER_START[1:]}")
    return text


def guard_code(code: str) -> str:
    """Guarded text, made safe as code: no Dataview query, and no line that looks like ours."""
    if "=" in code:
        query = pattern(r"[\s\ufeff]*(?=\$?=)").match(code)
        if query:
            code = query[0] + BREAK + code[query.end() :]
    if "[" in code or "#" in code:
        code = pattern(_OWN_LINE).sub(rf"\g<0>{BREAK}", "\n" + code)[1:]
    return code


def release(text: str) -> str:
    if BREAK not in text:
        return text
    return pattern(f"({BREAK}+)([^{BREAK}]?)").sub(_released, text)


def _released(match: re.Match[str]) -> str:
    own, ours = divmod(len(match[1]), 2)
    return BREAK * own + (_CONTROLS.get(match[2], match[2]) if ours else match[2])
