"""The texts of a session that can serve as its title."""

import re

from fleetmem.core.index import terms
from fleetmem.core.session import shorten

TITLE_CHARS = 100
_HEADING = re.compile(r"^#{1,3} +(.*\S)", re.M)
_LABEL = re.compile(r"(?i)^(?:(?:implementation |proposed |revised )?plan|task)\b *[:–—-] *")
_PLACEHOLDER = re.compile(r"(?i)(?:new (?:session|chat|conversation|thread)|untitled)\b")
_MARKS = re.compile(r"\[(?:Image|Pasted text) #\d+[^\]]*\]|^```.*|^\[.*\]$|^[#> \t]+", re.M)
MARKDOWN_LINK = re.compile(r"\[([^\[\]]+)\]\([^()\s]+\)")
_SENTENCE_END = re.compile(r"(?<=\w\w[.?!])\s+|\n+")
# Words that any session may have: they steer the agent, or head a part of a plan.
_NO_SUBJECT = frozenset(
    map(
        terms.term,
        """ok okay yes yeah let lets go ahead get back continue resume proceed commit push pull
        switch checkout main master branch latest change now please hi hello hey thanks good great
        look seem implement implementation follow plan context summary overview goal problem work
        help need want quick question""".split(),  # noqa: SIM905
    )
)


def of_plan(plan: str) -> str | None:
    """Its heading, or the one right under a heading that only says "Plan"."""
    heading = _HEADING.search(plan[:500])
    if heading is None:
        return None
    text, rest = _LABEL.sub("", heading[1].strip("*# ")), plan[heading.end() :].lstrip()
    if _subject_words(text):
        return shorten(text, TITLE_CHARS)
    return (
        of_plan(rest)
        if _HEADING.match(rest) and not re.match(r"#+ +(?:Step|Phase|\d)", rest)
        else None
    )


def of_agent(title: str | None, preview: str | None) -> str | None:
    """Some agents only repeat how the first prompt begins."""
    if not title or _PLACEHOLDER.match(title):
        return None
    start, first = title.rstrip("…. ")[:60], preview or ""
    is_prompt = first.startswith(start) or start.startswith("Implement the following plan")
    return None if is_prompt else title


def of_prompt(prompt: str) -> str | None:
    """Its first sentences, if they name a subject."""
    text = MARKDOWN_LINK.sub(r"\1", _MARKS.sub("", prompt[:2000]))
    text = _LABEL.sub("", text.strip())
    opening = ""
    for sentence in _SENTENCE_END.split(text)[:4]:
        opening = f"{opening} {sentence}".strip()
        if _subject_words(opening) >= 3:
            return shorten(opening, TITLE_CHARS)
    has_subject = len(opening.split()) >= 3 and _subject_words(opening) >= 2
    return shorten(opening, TITLE_CHARS) if has_subject else None


def _subject_words(text: str) -> int:
    return len({terms.term(group[0]) for group in terms.word_groups(text[:300])} - _NO_SUBJECT)
