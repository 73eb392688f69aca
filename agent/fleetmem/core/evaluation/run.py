"""Runs the cases on an index and the notes behind it: the vault's, or a replica's."""

from __future__ import annotations

import re
import unicodedata
from functools import partial
from typing import Callable, NamedTuple, Optional

from fleetmem.core.evaluation import cases
from fleetmem.core.evaluation.cases import EvalCase
from fleetmem.core.index import NoteIndex
from fleetmem.core.memory import erasing
from fleetmem.core.memory.note_paths import PROJECT_MEMORY
from fleetmem.core.notes import escape
from fleetmem.core.redaction import Redactor
from fleetmem.core.vault_paths import META, is_inside

TOP = 5
# A source's link holds its session's topic, which may be just what the item no longer says.
_SOURCE_OR_ID = re.compile(
    r"\(\[\[[^\[\]|]+\|[^\[\]]*\]\]\)"
    r"|(?:\((?:\[\[[^\[\]]+\]\]|from [^()]+)\)\s+|(?<=\s))\^[A-Za-z0-9-]+(?=[ \t\r]*$)",
    re.M,
)

Read = Callable[[str], Optional[str]]


class Result(NamedTuple):
    id: str
    category: str
    faults: list[str]  # each begins with its check: facts, clean, rank or redaction
    rank: int | None = None


def run(index: NoteIndex, read: Read, redactor: Redactor) -> list[Result]:
    """Only indexed notes are read, so a case cannot look into a folder that is not shared."""
    return [*of_recall(index, read), _redaction(read, sorted(index.paths()), redactor)]


def of_recall(index: NoteIndex, read: Read) -> list[Result]:
    paths = sorted(index.paths())
    return [_result(case, index, read, paths) for case in cases.parse(read(cases.PATH))]


def says(note: str, token: str) -> bool:
    """Whether the token is in the note, apart from its items' sources and ids."""
    said = _SOURCE_OR_ID.sub("", note)
    return any(_plain(token) in _plain(form) for form in (said, escape.unescape(said)))


def _result(case: EvalCase, index: NoteIndex, read: Read, paths: list[str]) -> Result:
    path = _resolved(case.target_file, paths)
    text = read(path) if path else None
    if path is None or text is None:
        return Result(case.id, case.category, [f"facts: there is no note {case.target_file}"])
    faults = []
    if missing := [token for token in case.expected_all if not says(text, token)]:
        faults.append(f"facts: {path} lacks {', '.join(map(repr, missing))}")
    if present := [token for token in case.prohibited if says(text, token)]:
        faults.append(f"clean: {path} holds {', '.join(map(repr, present))}")
    ranked = [hit.path for hit in index.search(case.query, limit=TOP)]
    if path not in ranked:
        faults.append(f"rank: {path} is not in the top {TOP} for {case.query!r}")
    rank = ranked.index(path) + 1 if path in ranked else None
    return Result(case.id, case.category, faults, rank)


def _redaction(read: Read, paths: list[str], redactor: Redactor) -> Result:
    erase, faults = erasing.of_rules(partial(erasing.redact_note, redactor)), []
    for path in paths:
        if is_inside(path, META) or path.rpartition("/")[2].lower() in PROJECT_MEMORY:
            text = read(path) or ""
            pairs = zip(text.split("\n"), erase(text).split("\n"))
            line = next((n for n, (old, new) in enumerate(pairs, 1) if old != new), None)
            if line:
                faults.append(f"redaction: {path}, line {line}, holds a secret or private text")
    return Result(cases.REDACTION, "safety", faults)


def _resolved(target: str, paths: list[str]) -> str | None:
    """A target may leave out Meta/ and .md, and have another case."""
    typed = target.replace("\\", "/").removeprefix("./").lstrip("/")
    if typed in paths:
        return typed
    known = {_plain(path): path for path in paths}
    spellings = (_plain(f"{top}{typed}{end}") for top in ("", f"{META}/") for end in ("", ".md"))
    return next((known[spelling] for spelling in spellings if spelling in known), None)


def _plain(text: str) -> str:
    """Case and line wrapping do not count."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())
