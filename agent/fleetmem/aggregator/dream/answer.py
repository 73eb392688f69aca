"""What a model is asked to answer, and how its answer is read. Any form will do that is clear."""

import json
import re
from collections.abc import Callable, Collection, Iterator
from typing import Any, NamedTuple

from fleetmem.aggregator.dream.engines.contract import (
    BadAnswer,
    SessionFault,
    Unavailable,
    cut_off,
    excerpt,
)
from fleetmem.core.memory import categories
from fleetmem.core.memory.item import LESSON_SCOPES
from fleetmem.host.model_runner import INERT_AT

SCOPES = ("global", "user", "project")
_LISTS = {"facts": "fact", "lessons": "lesson", "merges": "merge", "retirements": "retirement"}
_RECAP = {"title": "recap_title", "outcome": "recap_outcome", "summary": "summary"}
MOST_CUES = 3
_MOST_STARTS = 200  # of JSON objects that are tried in one answer
_THINKING = re.compile(r"\A.*</think(?:ing)?>", re.S)
_NOTICE = re.compile(
    r"log ?in\b|logged (?:in|out)|sign(?:ed)?[ -]?in\b|authenticat|unauthori[sz]ed|api key|quota"
    r"|(?:rate|usage|spending|session|weekly|your) limit|limit reached|credit balance",
    re.I,
)
_CHECK = "Check dream.model; a larger model keeps to the form better."


class Proposal(NamedTuple):
    kind: str  # fact, lesson, merge or retirement
    text: str = ""
    evidence: tuple[int, ...] = ()  # numbers of steps
    quote: str = ""
    items: tuple[str, ...] = ()  # that it replaces (a fact), repeats (a lesson), merges or retires
    scope: str = "global"
    category: str = ""
    topic: str = ""
    cues: tuple[str, ...] = ()
    about: str = ""  # names the mistake, where the heuristic knows it
    doubt: str = ""  # why a person should decide


class Answer(NamedTuple):
    recap: dict[str, str]  # by column of `RECAP`, and none empty
    proposals: list[Proposal]

    def cleaned(self, clean: Callable[[str], str]) -> "Answer":
        proposals = [
            each._replace(
                text=clean(each.text), quote=clean(each.quote), cues=tuple(map(clean, each.cues))
            )
            for each in self.proposals
        ]
        return Answer({column: clean(text) for column, text in self.recap.items()}, proposals)


def object_of(**fields: Any) -> dict[str, Any]:
    """Strict structured output wants every field required, and no others allowed."""
    shape = {"type": "object", "properties": fields, "required": list(fields)}
    return shape | {"additionalProperties": False}


def list_of(item: dict[str, Any]) -> dict[str, Any]:
    return {"type": "array", "items": item}


TEXT = {"type": "string"}
_STEPS = list_of({"type": "integer"})
SCHEMA = object_of(
    title=TEXT,
    outcome=TEXT,
    summary=TEXT,
    facts=list_of(
        object_of(
            evidence=_STEPS,
            quote=TEXT,
            text=TEXT,
            category=TEXT | {"enum": list(categories.HEADINGS)},
            scope=TEXT | {"enum": list(SCOPES)},
            cues=list_of(TEXT),
            replaces=TEXT,
        )
    ),
    lessons=list_of(
        object_of(
            evidence=_STEPS,
            text=TEXT,
            topic=TEXT,
            scope=TEXT | {"enum": list(LESSON_SCOPES)},
            cues=list_of(TEXT),
            same_as=TEXT,
        )
    ),
    merges=list_of(object_of(items=list_of(TEXT), text=TEXT)),
    retirements=list_of(object_of(item=TEXT, evidence=_STEPS, quote=TEXT)),
)


def last_object(text: str, names: Collection[str] = ()) -> dict[str, Any]:
    """The JSON object that a reply ends with, among those that have one of the names, if given."""
    text = _THINKING.sub("", text).strip()
    found = [each for each in _objects(text) if not names or each.keys() & names]
    if not found:
        raise _fault(text)
    return found[-1]


def entries_of(fields: dict[str, Any], name: str) -> list[dict[str, Any]]:
    return [_lowered(each) for each in _as_list(fields.get(name)) if isinstance(each, dict)]


def cues_of(entry: dict[str, Any]) -> tuple[str, ...]:
    return tuple(filter(None, map(line_of, _as_list(entry.get("cues")))))[:MOST_CUES]


def parse(text: str) -> Answer:
    fields = last_object(text, _LISTS)
    proposals: list[Proposal] = []
    for name, kind in _LISTS.items():
        entries = fields.get(name) or []
        if not isinstance(entries, list | dict):
            raise SessionFault(f"The {name} in the model's answer are not a list.", _CHECK)
        listed = entries if isinstance(entries, list) else [entries]
        proposals += (_proposal(kind, entry) for entry in listed)
    recap = {column: line_of(fields.get(name)) for name, column in _RECAP.items()}
    return Answer({column: said for column, said in recap.items() if said}, proposals)


def _fault(text: str) -> BadAnswer | Unavailable:
    """Only a notice is quoted. Other text may repeat the session, which can be forgotten later."""
    if not text:
        return BadAnswer("The model's answer was empty.", _CHECK)
    if text.count("{") > text.count("}"):
        return SessionFault("The model's answer was cut off.", cut_off().remedy)
    if len(text) < 400 and _NOTICE.search(text):
        return Unavailable(
            f"The model answered with a notice: {excerpt(text)}", "Check its login and its quota."
        )
    return BadAnswer("The model's answer is not the JSON object that was asked for.", _CHECK)


def _objects(text: str) -> Iterator[dict[str, Any]]:
    decoder, end = json.JSONDecoder(strict=False), 0
    for start in [found.start() for found in re.finditer(r'\{\s*"', text)][:_MOST_STARTS]:
        if start >= end:
            try:
                value, end = decoder.raw_decode(text, start)
            except (ValueError, RecursionError):
                continue
            yield _lowered(value)


def _proposal(kind: str, entry: object) -> Proposal:
    """What is missing or misshapen is left empty, so that the evidence check rejects it."""
    fields = _lowered(entry) if isinstance(entry, dict) else {}
    names = [fields.get(name) for name in ("replaces", "same_as", "items", "item")]
    named = [line_of(each).strip("^[]") for value in names for each in _as_list(value)]
    numbers = (
        re.fullmatch(r"\D{0,7}(\d{1,9})\]?", str(n)) for n in _as_list(fields.get("evidence"))
    )
    scope, category = (line_of(fields.get(name)).lower() for name in ("scope", "category"))
    return Proposal(
        kind,
        line_of(fields.get("text")),
        tuple(dict.fromkeys(int(number[1]) if number else 0 for number in numbers)),
        line_of(fields.get("quote")),
        tuple(dict.fromkeys(name for name in named if name.lower() not in ("", "none", "null"))),
        scope if scope in SCOPES else "global" if kind == "lesson" else "project",
        categories.of_heading(category) or "",
        line_of(fields.get("topic")),
        cues_of(fields),
    )


def _lowered(fields: dict[str, Any]) -> dict[str, Any]:
    return {name.lower(): value for name, value in fields.items()}


def _as_list(value: object) -> list[object]:
    return value if isinstance(value, list) else [] if value is None else [value]


def line_of(value: object) -> str:
    text = value.encode(errors="replace").decode() if isinstance(value, str) else ""
    return " ".join(text.replace(INERT_AT, "@").split())
