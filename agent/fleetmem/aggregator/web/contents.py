"""The way through a long note: its parts, and a session's prompts."""

import re
from typing import NamedTuple

from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.web.markdown import PROMPT_HEADING
from fleetmem.aggregator.web.shared_notes import SharedNotes
from fleetmem.core.notes import escape

_PROMPT = re.compile(rf"(?m)^## {PROMPT_HEADING.pattern}$\s*(?=(?s:(.{{0,300}})))")


class Prompt(NamedTuple):
    path: str
    number: int  # in its part
    text: str


class Contents(NamedTuple):
    parts: list[str]  # paths, in order
    prompts: list[Prompt]


def of(aggregator: Aggregator, library: SharedNotes, path: str, is_session: bool) -> Contents:
    query = """SELECT path FROM notes WHERE subject = (SELECT subject FROM notes WHERE path = ?)
               ORDER BY part"""
    parts = aggregator.store.column(query, path) or [path]
    prompts = [
        Prompt(part, number, escape.unescape(found[1].partition("\n\n")[0]))
        for part in (parts if is_session else ())
        for number, found in enumerate(_PROMPT.finditer(library.read(part) or ""), 1)
    ]
    return Contents(parts, prompts)
