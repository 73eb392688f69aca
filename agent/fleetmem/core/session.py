"""The normalized session: the one form that every agent's store is read into."""

# No postponed annotations: a TypedDict would compile them, which is slow for every sync.
from typing import Optional, TypedDict

KINDS = ("main", "fork", "subagent")
NOISE = ("program", "import")  # such sessions stay out of search, listings and the nightly run
PREVIEW_CHARS = 130
# Raise it when the readers find more in the same records: every store is then read again, once.
READERS_VERSION = 3


class Event(TypedDict, total=False):
    """One thing that happened. `key` is always there, the rest as the type needs.

    Types: `prompt` (only what a person typed), `reply`, `command` (run by the agent), `edit`,
    `tool` (any other call), `task` (a subagent's brief), `result` (its answer, where that is not
    a reply), `summary` (of a compaction), `slash_command`, `user_command` (run by the person),
    `answer` (the person's, to the agent's question), `plan` (that the agent proposed), `commit`.
    """

    key: str  # unique in its session, stable across reads, never made from conversation text
    order: int  # position in the conversation; gaps are fine
    type: str
    at: Optional[str]
    text: str  # for `tool`, one short line about its arguments
    path: str
    name: str  # of the tool
    question: str  # of an answer
    approved: bool  # of a plan, where known
    hash: str  # of a commit, whose subject is `text`
    failed: bool  # only where the outcome is known
    exit_code: Optional[int]  # 0 for a failure that a pipe hid
    error: str  # the output of a failure; that of a success is never kept
    inherited: bool  # copied from the parent session
    abridged: bool  # shortened, by the agent or by us
    unfinished: bool  # it began, and the record does not say how it ended
    refused: bool  # it never ran
    retracted: bool  # the person rewound past it
    superseded: bool  # an older reader misread the record, so it is shown nowhere


class Header(TypedDict, total=False):
    """What is known about a session as a whole. Times are in the form of `core.times`."""

    agent: str
    id: str
    kind: Optional[str]
    parent_id: Optional[str]
    title: Optional[str]
    preview: Optional[str]
    cwd: Optional[str]
    project: Optional[str]
    former_project: Optional[str]  # its missing folder's own id, which may have been forgotten
    branch: Optional[str]
    model: Optional[str]
    started_at: Optional[str]
    updated_at: Optional[str]
    steps: Optional[int]
    made_by: Optional[str]  # one of NOISE; or "person", once they go on with an imported copy


def merge_event(known: Event, update: Event) -> Event:
    """Lay a later reading of an event over an earlier one, losing nothing that was known."""
    is_reread = "type" in update and update["type"] != known.get("type", update["type"])
    merged = update.copy() if is_reread else known.copy()
    if "type" in update:
        merged.pop("superseded", None)  # a rewritten file may give the key to another record
    # An older reader took a refusal for a failure, and what had no exit code for a success.
    was_guessed = update.get("unfinished") and known.get("exit_code") is None
    if (
        was_guessed
        or update.get("refused")
        or (update.get("failed") is False and known.get("failed"))
    ):
        for outcome in ("failed", "exit_code", "error"):
            merged.pop(outcome, None)  # type: ignore[misc]
    for name, value in update.items():
        if value is not None:
            merged[name] = value  # type: ignore[literal-required]
    if "order" in known:
        merged["order"] = known["order"]
    if merged.get("failed") is not None or merged.get("refused"):
        merged.pop("unfinished", None)
    if "text" in update and not update.get("abridged"):
        merged.pop("abridged", None)
    elif update.get("abridged") and "text" in known and not (known.get("abridged") or is_reread):
        merged["text"] = known["text"]
        del merged["abridged"]
    return merged


def merge_header(known: Header, update: Header) -> Header:
    """Lay a later reading of a session over an earlier one. It never shrinks or moves."""
    merged = known.copy()
    merged.update({name: value for name, value in update.items() if value is not None})  # type: ignore[typeddict-item]
    for fixed in ("project", "cwd"):
        if known.get(fixed):
            merged[fixed] = known[fixed]
    if known.get("kind") and update.get("kind") == "main":
        merged["kind"] = known["kind"]
    starts = [at for at in (known.get("started_at"), update.get("started_at")) if at]
    ends = [at for at in (known.get("updated_at"), update.get("updated_at")) if at]
    merged["started_at"] = min(starts, default=None)
    merged["updated_at"] = max(ends, default=None)
    merged["steps"] = max(known.get("steps") or 0, update.get("steps") or 0)
    return merged


def shorten(text: str, limit: int = PREVIEW_CHARS) -> str:
    """One line of at most `limit` characters. Redact first: half a secret is not recognised."""
    line = " ".join(text[: limit * 20].split())
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"
