"""Takes secrets out of what was stored before they were known, and changes nothing else."""

from __future__ import annotations

from typing import Any, Callable

from fleetmem.core.memory import tags
from fleetmem.core.notes import verbatim
from fleetmem.core.notes.guard import BREAK
from fleetmem.core.redaction import Redactor, printable
from fleetmem.core.redaction.blocklist import BlockedSecret
from fleetmem.core.redaction.escapes import Unescaped
from fleetmem.core.redaction.spans import MARKER, outside_markers, replace_spans

Eraser = Callable[[str], str]


def of_fingerprints(fingerprints: list[str]) -> Eraser:
    """Finds these secrets alone, also where Markdown or JSON has escaped them."""
    secrets = [BlockedSecret(record) for each in fingerprints for record in each.split("+")]

    def find(text: str) -> list[tuple[int, int]]:
        # A file's name may hold surrogates. One "?" for each keeps the positions.
        plain = text.encode(errors="replace").decode()
        spans = [span for secret in secrets for span in secret.find(plain)]
        if "\\" in plain:
            view = Unescaped(plain)
            spans += (view.original_span(span) for s in secrets for span in s.find(view.text))
        return outside_markers(text, spans)

    def erase(text: str) -> str:
        if not secrets:
            return text
        text = replace_spans(text, find(text), MARKER)
        if f"{BREAK}`" in text:
            text = replace_spans(
                text, outside_markers(text, verbatim.find_across(text, find)), MARKER
            )
        return "\n".join(map(without_breaks, text.split("\n"))) if BREAK in text else text

    def without_breaks(line: str) -> str:
        """Our own invisible breaks may stand inside a secret."""
        if BREAK not in line:
            return line
        joined = line.replace(BREAK, "")
        erased = erase(joined)
        return line if erased == joined else erased.replace("<%", f"<{BREAK}%")

    return erase


def of_rules(redact: Eraser) -> Eraser:
    """Lines that hold no secret keep their bytes, even those that `redact` would tidy."""

    def erase(text: str) -> str:
        redacted = redact(text)
        if redacted == text:
            return text
        as_written = {printable(line): line for line in text.split("\n")}
        return "\n".join(as_written.get(line, line) for line in redacted.split("\n"))

    return erase


def redact_note(redactor: Redactor, text: str) -> str:
    return redactor.redact(tags.without_regions(printable(text), tags.PRIVATE), keep_tags=True)


def within(value: Any, erase: Eraser) -> Any:
    """A JSON value with every text in it erased."""
    if isinstance(value, str):
        return erase(value)
    if isinstance(value, list):
        return [within(each, erase) for each in value]
    if isinstance(value, dict):
        return {name: within(each, erase) for name, each in value.items()}
    return value
