"""A session as numbered steps, cut into chunks that a model can take in."""

import hashlib
from collections import deque
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, pairwise
from typing import NamedTuple

from fleetmem.core.cleaning import clean_text
from fleetmem.core.redaction import Redactor
from fleetmem.core.session import Event
from fleetmem.host import harness

DIGEST_BYTES = 8
OPENING = "This is fleetmem's nightly replay of a session."  # of every question that we ask
_MOST_CHARS_AT_ONCE = 2_000_000  # the rest of a longer session waits for its next turn
_CONTEXT_STEPS = 8
_ERROR_CHARS = 600
# The types that are replayed: who is speaking, and how much of it is kept.
_TYPES = {
    "prompt": ("user", 4000),
    "answer": ("user", 1000),
    "reply": ("agent", 3000),
    "narration": ("agent", 600),  # a reply that more calls follow
    "plan": ("agent", 1500),
    "approved plan": ("approved plan", 5000),
    "result": ("agent", 1500),
    "commit": ("commit", 200),
    "task": ("brief", 800),
    "command": ("command", 600),
    "user_command": ("command", 600),
    "edit": ("edit", 200),
    "tool": ("tool", 200),
}


class Step(NamedTuple):
    number: int
    role: str  # as in `_TYPES`, or "refused" for a call that never ran
    text: str
    failed: bool = False
    error: str = ""
    at: str | None = None
    digest: bytes = b""
    is_new: bool = True  # otherwise it is only shown so that what follows makes sense
    is_unknown: bool = False  # nothing says how it ended
    is_hidden: bool = False  # it failed, though its exit status was 0

    @property
    def worked(self) -> bool:
        return self.role == "command" and not (self.failed or self.is_unknown)

    @property
    def line(self) -> str:
        """Always one line, so that no text can pass for another step."""
        outcome = " FAILED" if self.failed else " ok" if self.worked else ""
        outcome += " (a pipe hid it)" * self.is_hidden
        error = f" => error: {self.error}" if self.error else ""
        return " ".join(f"[{self.number}] {self.role}{outcome}: {self.text}{error}".split())


class Replay(NamedTuple):
    steps: list[Step]  # the new ones, each run of them after a few that came before
    is_whole: bool


def read(events: Iterable[Event], replayed: Collection[bytes], redactor: Redactor) -> Replay:
    """Redacted again, since a rule or a scrubbed secret may be newer than the session."""
    steps: list[Step] = []
    before: deque[tuple[int, Event]] = deque(maxlen=_CONTEXT_STEPS)
    size, has_begun = 0, False
    for number, event in enumerate(_as_replayed(events), 1):
        if event["type"] == "prompt" and number == 1 and OPENING in event["text"]:
            return Replay([], is_whole=True)  # a model call of our own, which some program stored
        has_begun |= event["type"] not in ("reply", "narration", "result")
        if not has_begun:
            continue  # nobody asked, so it answers nothing but injected text
        if _digest(event) in replayed:
            before.append((number, event))
            continue
        if size > _MOST_CHARS_AT_ONCE:
            return Replay(steps, is_whole=False)
        steps += (_step(*earlier, redactor)._replace(is_new=False) for earlier in before)
        before.clear()
        steps.append(_step(number, event, redactor))
        size += len(steps[-1].text) + len(steps[-1].error) + 50
    return Replay(steps, is_whole=True)


def chunks(steps: list[Step], chars: int) -> Iterator[list[Step]]:
    """Each starts with the end of the one before, so that a failure stays with its fix."""
    chunk: list[Step] = []
    size, has_new = 0, False
    for whole in steps:
        step = whole._replace(
            text=shortened(whole.text, chars // 2), error=shortened(whole.error, chars // 6)
        )
        if size + len(step.line) > chars:
            if has_new:
                yield chunk
            chunk, has_new = _tail(chunk, chars // 4), False
            size = sum(len(kept.line) + 1 for kept in chunk)
        chunk.append(step)
        size += len(step.line) + 1
        has_new |= step.is_new
    if has_new:
        yield chunk


def _tail(chunk: list[Step], chars: int) -> list[Step]:
    tail: list[Step] = []
    for step in reversed(chunk[-_CONTEXT_STEPS:]):
        chars -= len(step.line) + 1
        if chars >= 0 or step.role == "edit":  # an edit between two commands rules out a lesson
            tail.insert(0, step._replace(is_new=False))
        else:
            break
    return tail


def _is_replayed(event: Event) -> bool:
    if event.get("inherited") or event.get("retracted") or event.get("type") not in _TYPES:
        return False
    if event["type"] == "tool":
        return bool(event.get("failed"))
    return bool(event.get("text") or event.get("path"))


def _as_replayed(events: Iterable[Event]) -> Iterator[Event]:
    """With the types that only a replay has. A question is a step: its words are the agent's."""
    for event, following in pairwise(chain(events, [Event()])):
        if not _is_replayed(event):
            continue
        kind = event["type"]
        handed = kind == "prompt" and harness.handed_plan(event["text"])  # from an older collector
        if event.get("question"):
            yield {"key": f"{event['key']}?", "type": "reply", "text": event["question"]}
        if handed or (kind == "plan" and event.get("approved")):
            yield {**event, "type": "approved plan", "text": handed or event["text"]}
        elif kind == "reply" and following.get("type") in ("command", "edit", "tool"):
            yield {**event, "type": "narration"}
        else:
            yield event


def _digest(event: Event) -> bytes:
    """A command may be stored before its outcome is. It is new again once it has failed."""
    name = f"{event['key']} {bool(event.get('failed'))}"
    return hashlib.blake2b(name.encode(errors="replace"), digest_size=DIGEST_BYTES).digest()


def _step(number: int, event: Event, redactor: Redactor) -> Step:
    role, chars = _TYPES[event["type"]]
    name = event.get("name") if role == "tool" else None
    text = " ".join(filter(None, (name, event.get("path"), event.get("text"))))
    return Step(
        number,
        "refused" if event.get("refused") else role,
        shortened(clean_text(text, redactor), chars),
        bool(event.get("failed") or event.get("exit_code")),
        shortened(clean_text(event.get("error") or "", redactor), _ERROR_CHARS),
        event.get("at"),
        _digest(event),
        is_unknown=event.get("failed") is None,
        is_hidden=bool(event.get("failed")) and event.get("exit_code") == 0,
    )


def shortened(text: str, chars: int) -> str:
    if len(text) <= chars:
        return text
    return f"{text[: chars * 2 // 3]} […] {text[-(chars // 3) :]}"
