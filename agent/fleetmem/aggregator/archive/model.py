"""A stored session, and the identity that its copies on several hosts share."""

import re
from typing import NamedTuple

from fleetmem.aggregator.archive.titles import MARKDOWN_LINK
from fleetmem.core.session import Header

UNDATED = "Undated"
RECAP = ("summary", "recap_title", "recap_outcome")  # the columns that a model fills
_SAME_CHARS = 40
_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_GLOBALLY_UNIQUE = re.compile(rf".*{_UUID}.*|ses_\w{{20,}}|[0-9a-f]{{32,}}", re.IGNORECASE)


class Session(NamedTuple):
    """All copies of a session, merged. Every field but the last is a column of `sessions`."""

    identity: str
    agent: str
    id: str
    kind: str
    parent: str | None  # an identity
    parent_id: str | None
    project: str | None
    title: str | None
    preview: str | None
    summary: str | None
    cwd: str | None
    branch: str | None
    model: str | None
    started_at: str | None
    updated_at: str | None
    steps: int
    month: str
    revision: int
    stored_at: str
    made_by: str | None  # one of `NOISE`
    given_title: str | None
    derived_title: str | None
    outcome: str | None  # its pull request or commit
    recap_title: str | None
    recap_outcome: str | None
    hosts: tuple[str, ...]

    @property
    def topic(self) -> str:
        titles = self.given_title, self.recap_title, self.derived_title, self.title, self.preview
        return next(filter(None, titles), "Untitled session")

    @property
    def gist(self) -> str:
        """What a listing says beside the topic: never the topic again."""
        label, _, subject = (self.outcome or "").partition(": ")
        if subject and not self._is_topic(subject):
            return self.outcome or ""
        told = self.recap_outcome or self.summary
        if label or told:
            return ": ".join(filter(None, [label, told]))
        return "" if self._is_topic(self.preview or "") else self.preview or ""

    def _is_topic(self, text: str) -> bool:
        text = MARKDOWN_LINK.sub(r"\1", text)
        ours, theirs = (" ".join(re.findall(r"\w+", each.lower())) for each in (self.topic, text))
        return ours[:_SAME_CHARS] in theirs or theirs[:_SAME_CHARS] in ours

    @property
    def date(self) -> str:
        return (self.started_at or self.updated_at or "")[:10]


def identity_of(agent: str, session_id: str, origin: str, parent_id: str | None = None) -> str:
    """A short id is unique only on its machine, or under its parent."""
    if _GLOBALLY_UNIQUE.fullmatch(session_id):
        return f"{agent}:{session_id}"
    if parent_id and _GLOBALLY_UNIQUE.fullmatch(parent_id):
        return f"{agent}:{parent_id}/{session_id}"
    return f"{agent}:{origin}:{session_id}"


def month_of(header: Header) -> str:
    return (header.get("started_at") or header.get("updated_at") or UNDATED)[:7]
