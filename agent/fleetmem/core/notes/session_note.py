"""A session's conversation as readable Markdown. `session_reader` reads it back."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import groupby, tee, zip_longest
from typing import NamedTuple

from fleetmem.core.notes import escape, fences
from fleetmem.core.notes.guard import HEADINGS
from fleetmem.core.notes.patterns import pattern
from fleetmem.core.session import Event

PART_CHARS = 120_000  # Obsidian stalls on notes much longer than this
STEP_LABELS = {
    "command": "Command",
    "edit": "Edit",
    "tool": "Tool call",
    "user_command": "User command",
    "slash_command": "Slash command",
}
FOLDED = ("command", "edit", "tool")
ABRIDGED = "*(abridged)*"
UNKNOWN = "*(outcome unknown)*"
INHERITED = "came from the parent session"
REWOUND = "Rewound: the person took this back"
NARRATION = "narration"

_NAME_CHARS = 4096  # of a path or a tool's name, which cannot be split across parts
_REPEATED_CHARS = 2000  # a command this short is shown again with each chunk of a huge error
_OPEN_FAILURE_LINES = 25  # a longer failure starts folded
_PLAN_TITLES = {None: " Plan", True: " Plan · approved", False: "- Plan · not approved"}


class _Block(NamedTuple):
    text: str
    step: str = ""  # the event's type, if it belongs in the folded callout
    continued: bool = False  # a later chunk of a huge event
    retracted: bool = False


def render_parts(events: Iterable[Event], agent: str) -> Iterator[str]:
    """Bodies of at most about `PART_CHARS`; at least one.

    More events change only the last, unless the replies before it turn out to be narration.
    """
    part: list[_Block] = []
    size = 0
    for block in _blocks(events):
        opens_callout = block.step and not (part and part[-1].step)
        cost = len(block.text) + (60 if opens_callout else 2)
        cost += 2 * block.text.count("\n") + 60 if block.retracted else 0
        if part and (block.continued or size + cost > PART_CHARS):
            yield _body(part, agent)
            part, size = [], 0
        part.append(block)
        size += cost
    yield _body(part, agent)


def mark_narration(events: Iterable[Event]) -> Iterator[tuple[Event, bool]]:
    """Each event, and whether it is a reply that more calls follow in the same turn.

    A call that only puts a question to the person does not count: they read that reply to answer.
    """
    replies: list[Event] = []
    for event, following in _with_next(events):
        kind = event.get("type")
        if kind == "reply" and not event.get("failed"):
            replies.append(event)
            continue
        if replies:
            asks = kind == "tool" and following.get("type") == "answer"
            yield from ((reply, kind in FOLDED and not asks) for reply in replies)
            replies = []
        yield event, False
    yield from ((reply, False) for reply in replies)


def _with_next(events: Iterable[Event]) -> Iterator[tuple[Event, Event]]:
    these, later = tee(events)
    next(later, None)
    nothing: Event = {}
    return zip_longest(these, later, fillvalue=nothing)


def _blocks(events: Iterable[Event]) -> Iterator[_Block]:
    for inherited, run in groupby(events, lambda event: bool(event.get("inherited"))):
        if inherited:
            yield _Block(f"> [!info] {_counted(sum(1 for _ in run), 'event')} {INHERITED}")
        else:
            for event, narrates in mark_narration(run):
                shown: Event = {**event, "type": NARRATION} if narrates else event
                yield from _chunks(shown, continued=False)


def _chunks(event: Event, continued: bool) -> Iterator[_Block]:
    if len(event.get("text") or "") + len(event.get("error") or "") <= PART_CHARS:
        block = _block(event, continued)
        if len(block.text) <= PART_CHARS:
            yield block._replace(retracted=True) if event.get("retracted") else block
            return
    first, second = _halves(event)
    yield from _chunks(first, continued)
    yield from _chunks(second, continued=True)


def _halves(event: Event) -> tuple[Event, Event]:
    first, second = event.copy(), event.copy()
    text, error = event.get("text") or "", event.get("error") or ""
    if len(error) > len(text):
        first["error"], second["error"] = _cut(error)
        second["text"] = text if len(text) <= _REPEATED_CHARS else ""
        return first, second
    first["error"] = ""
    first["text"], second["text"] = _cut(text)
    if event.get("type") not in STEP_LABELS:
        *_, last = fences.stretches(first["text"])
        if last.opener and not last.closer:
            second["text"] = f"{last.opener[:100]}\n{second['text']}"
    return first, second


def _cut(text: str) -> tuple[str, str]:
    """Near the middle, after a line or a word if one ends there."""
    low, middle = len(text) // 3, len(text) // 2
    at = text.rfind("\n", low, middle) + 1 or text.rfind(" ", low, middle) + 1 or middle
    return text[:at], text[at:]


def _block(event: Event, continued: bool) -> _Block:
    kind = event.get("type") or "unknown"
    if kind in ("answer", "plan", "commit"):
        return _Block(_callout(event, kind), continued=continued)
    if kind == NARRATION:
        return _Block(_narration(event), kind, continued)
    if kind not in STEP_LABELS:
        text = _section(event, kind, continued)
        if event.get("failed"):
            text += "\n\n" + _failure(event, "Step", [])
        return _Block(text, continued=continued)
    lines = [_step(event, kind)]
    if event.get("abridged"):
        lines.append(ABRIDGED)
    if event.get("failed"):
        return _Block(_failure(event, STEP_LABELS[kind], lines), continued=continued)
    if event.get("refused"):
        title = f"[!warning] {STEP_LABELS[kind]} not run"
        return _Block(_quoted([title, *lines]), continued=continued)
    if kind == "command" and event.get("failed") is None:
        lines.append(UNKNOWN)
    if kind in FOLDED:
        return _Block(_quoted(lines), kind, continued)
    return _Block(_quoted([f"[!quote] {STEP_LABELS[kind]}", *lines]), continued=continued)


def _section(event: Event, kind: str, continued: bool) -> str:
    known = kind in HEADINGS and kind != "other"
    heading = HEADINGS[kind] if known else f"{HEADINGS['other']} · {_word(kind)}"
    if kind in ("prompt", "task"):
        at = pattern(r"(\d{4}-\d\d-\d\d)T(\d\d:\d\d)").match(event.get("at") or "")
        heading += f" · {at[1]} {at[2]} UTC" if at else ""
    if continued:
        heading += " (continued)"
    if event.get("abridged"):
        heading += " (abridged)"
    text = escape.prose((event.get("text") or "").strip("\r\n"), is_typed=kind == "prompt")
    return f"{heading}\n\n{text}" if text else heading


def _narration(event: Event) -> str:
    """A quote within the callout, so that no release's index takes its code for a command."""
    text = escape.prose((event.get("text") or "").strip("\r\n"))
    return _quoted([_quoted([text]), *[ABRIDGED] * bool(event.get("abridged")), ""])


def _callout(event: Event, kind: str) -> str:
    """Callouts and not headings, so that an older host's index takes them for plain text."""
    text = (event.get("text") or "").strip("\r\n")
    if kind == "commit":
        commit = escape.code_span(event["hash"]) if event.get("hash") else ""
        return _quoted([f"[!success] Commit {commit}".rstrip(), escape.inline(text)])
    if kind == "plan":
        return _quoted([f"[!todo]{_PLAN_TITLES[event.get('approved')]}", escape.prose(text)])
    question = escape.inline(event.get("question") or "")
    title = f"Answer to: {question}" if question else "Answer"
    return _quoted([f"[!question] {title}", escape.prose(text, is_typed=True)])


def _step(event: Event, kind: str) -> str:
    text = event.get("text") or ""
    if kind not in ("edit", "tool"):
        return escape.code_block(text, "" if kind == "slash_command" else "bash")
    name, path = (event.get("name") or "")[:_NAME_CHARS], (event.get("path") or "")[:_NAME_CHARS]
    if kind == "edit":
        line = "- Edited " + (escape.code_span(path) if path else "a file")
    else:
        line = "- Used " + (escape.code_span(name) if name else "a tool")
        line += f" on {escape.code_span(path)}" if path else ""
    return f"{line} with {escape.code_span(text)}" if text else line


def _failure(event: Event, label: str, lines: list[str]) -> str:
    if event.get("error"):
        lines = [*lines, escape.code_block(event["error"], "text")]
    fold = "-" if sum(line.count("\n") for line in lines) > _OPEN_FAILURE_LINES else ""
    code = event.get("exit_code")
    detail = f" · exit code {code}" if isinstance(code, int) and code else ""  # 0 is a pipe's
    return _quoted([f"[!failure]{fold} {label} failed{detail}", *lines])


def _body(part: list[_Block], agent: str) -> str:
    paragraphs = []
    for retracted, run in groupby(part, lambda block: block.retracted):
        text = _paragraphs(run, agent)
        paragraphs.append(_quoted([f"[!missing]- {REWOUND}", text]) if retracted else text)
    return "\n\n".join(paragraphs) + "\n" if paragraphs else ""


def _paragraphs(blocks: Iterable[_Block], agent: str) -> str:
    paragraphs = []
    for folded, run in groupby(blocks, lambda block: bool(block.step)):
        alike = list(run)
        paragraphs += [_steps(alike, agent)] if folded else [block.text for block in alike]
    return "\n\n".join(paragraphs)


def _steps(blocks: list[_Block], agent: str) -> str:
    kinds = [block.step for block in blocks]
    title = ", ".join(
        _counted(kinds.count(kind), STEP_LABELS[kind].lower()) for kind in FOLDED if kind in kinds
    )
    first_line = f"> [!example]- {_word(agent)}: {title or NARRATION}"
    return "\n".join([first_line, *(block.text for block in blocks)]).removesuffix("\n> ")


def _quoted(lines: list[str]) -> str:
    return "> " + "\n".join(lines).replace("\n", "\n> ")


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def _word(name: str) -> str:
    return pattern(r"[^\w-]+").sub("-", name[:40]) or "unknown"
