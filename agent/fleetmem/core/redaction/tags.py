"""Regions between tags: what a person marked private, and what we injected ourselves."""

from __future__ import annotations

from fleetmem.core.redaction.escapes import Unescaped
from fleetmem.core.redaction.spans import Span, compiled, replace_spans


def _tag(name: str) -> str:
    return (
        rf"(?i)(?:<|&lt;)\s{{0,20}}(?P<closing>/\s{{0,20}})?{name}"
        r"(?P<attributes>\s(?:(?!&[lg]t;)[^<>]){0,500}?)?(?P<empty>/)?(?:>|&gt;)"
    )


_PRIVATE = _tag("private")
_INJECTED = _tag("fleetmem")


def strip_private(view: Unescaped) -> str:
    """The original text without its private regions. One that is never closed runs to the end."""
    tags = list(compiled(_PRIVATE).finditer(view.text))
    last_closing = max((tag.start() for tag in tags if tag["closing"]), default=-1)
    spans: list[Span] = []
    opened: list[int] = []
    for tag in tags:
        attributes = (tag["attributes"] or "").strip()
        if tag["closing"] or tag["empty"]:
            start = opened.pop() if opened and tag["closing"] else tag.start()
            spans.append((start, tag.end()))
        elif not attributes or "=" in attributes or (not opened and tag.start() < last_closing):
            # The rest are placeholders, such as "<private key>".
            opened.append(tag.start())
    if opened:
        spans.append((opened[0], len(view.text)))
    return replace_spans(view.original, (_original_region(view, span) for span in spans), "")


def _original_region(view: Unescaped, span: Span) -> Span:
    """A backslash before the tag belongs to the text around it, unless the tag is escaped."""
    start, end = view.original_span(span)
    if not view.original.endswith(("\\>", "\\;"), start, end):
        while view.original[start] == "\\":
            start += 1
    return start, end


def strip_injected(text: str) -> str:
    """Removes what our hooks gave the agent, so that recalled text is not collected again."""
    if "fleetmem" not in text:
        return text
    spans: list[Span] = []
    block: int | None = None  # an open tag that starts a line
    inline: int | None = None  # the latest one that does not: it may be a mere mention
    for tag in compiled(_INJECTED).finditer(text):
        if tag["closing"]:
            start = inline if block is None else block
            if start is not None:
                spans.append((start, tag.end()))
            block = inline = None
        elif block is None and not tag["empty"]:
            if _starts_line(text, tag.start()):
                block = tag.start()
            else:
                inline = tag.start()
    if block is not None:
        spans.append((block, len(text)))
    return replace_spans(text, spans, "")


def _starts_line(text: str, position: int) -> bool:
    while position and text[position - 1] in " \t":
        position -= 1
    return position == 0 or text[position - 1] in "\r\n"
