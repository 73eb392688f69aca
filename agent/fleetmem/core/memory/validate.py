"""Validates and redacts a change: on the host before it is queued, and on the aggregator."""

from __future__ import annotations

import re
from typing import Any

from fleetmem.core import machines, vault_paths
from fleetmem.core.memory import categories, fact_checks, tags
from fleetmem.core.memory.change import Author, Change, Refused
from fleetmem.core.memory.erasing import redact_note
from fleetmem.core.memory.item import LESSON_SCOPES, SCOPES
from fleetmem.core.memory.tasks import MARKS
from fleetmem.core.redaction import Redactor, printable

# Each kind's fields, with the form of each. Those after the first are optional.
FIELDS = {
    "fact": {
        "text": "line",
        "scope": "scope",
        "category": "category",
        "role": "name",
        "cues": "lines",
        "machine": "machine",
        "check": "check",
    },
    "lesson": {
        "text": "line",
        "topic": "label",
        "scope": "lesson scope",
        "cues": "lines",
        "machine": "machine",
        "guard": "pattern",
        "ask": "flag",
    },
    "reword": {"item": "id", "text": "line"},
    "forget": {"item": "id"},
    "log": {"text": "line"},
    "state": {"milestones": "lines", "focus": "line", "reminders": "lines", "done": "lines"},
    "write": {"path": "path", "text": "markdown", "version": "id"},
    "append": {"path": "path", "text": "markdown"},
    "objective": {"text": "line"},
    "add_task": {"title": "label", "description": "line", "goal": "label", "assignee": "label"},
    "update_task": {
        "task": "id",
        "status": "status",
        "title": "label",
        "assignee": "label or nothing",
        "summary": "line",
    },
    "journal": {"text": "markdown", "next_steps": "lines"},
}
_NEEDS_TEXT = ("reword", "write", "append")
_LONGEST = {"label": 200, "label or nothing": 200, "line": 4000, "markdown": 1_000_000}
_MOST_SHRINKING = 2  # by spaces, private regions and secrets
_LONGEST_PATH = 1000
_LONGEST_LIST = 200
_CHOICES = {
    "scope": SCOPES,
    "lesson scope": LESSON_SCOPES,
    "category": tuple(categories.HEADINGS),
    "status": tuple(MARKS),
}
_ID = re.compile(r"[A-Za-z0-9-]{1,64}")
_NAME = re.compile(r"[^\W_][\w.-]{0,39}")
_DAY = re.compile(r"\d{4}-\d\d-\d\d", re.ASCII)


def validated(change: Change, redactor: Redactor) -> Change:
    """The change with its texts redacted and its names in their plain form. Raises Refused."""
    forms = FIELDS.get(change.kind)
    if forms is None or not change.fields.keys() <= forms.keys():
        raise Refused(
            f"A change of the kind {change.kind[:40]!r} comes from a newer fleetmem.",
            "Upgrade the aggregator, then run `fleetmem status --retry-refused`.",
        )
    if not _ID.fullmatch(change.id) or not _DAY.fullmatch(change.day):
        raise Refused("A change has a damaged id or time.", "Make the change again.")
    for name in (next(iter(forms)), *(["text"] if change.kind in _NEEDS_TEXT else [])):
        if name not in change.fields:
            raise Refused(f"The {name} is missing.", "Give one.")
    if "check" in change.fields and "machine" not in change.fields:
        raise Refused("A check needs the machine that is to make it.", "Name it, as with --on nas.")
    fields = {
        name: _value(name, forms[name], given, redactor) for name, given in change.fields.items()
    }
    return change._replace(author=_author(change.author, redactor), fields=fields)


def name_of(what: str, given: object) -> str:
    """An agent's or a role's name, which becomes part of a file's name."""
    name = "-".join(given.lower().split()) if isinstance(given, str) else ""
    if not _NAME.fullmatch(name):
        raise Refused(
            f"{str(given)[:60]!r} cannot be the name of {what}.",
            "Use up to 40 letters, digits, dots and hyphens, such as claude-code.",
        )
    return name


def _author(author: Author, redactor: Redactor) -> Author:
    agent, session, project = author
    return Author(
        name_of("an agent", _text("agent", "label", agent, redactor)) if agent else None,
        _text("session", "label", session, redactor) if session else None,
        _text("project", "label", project, redactor) if project else None,
    )


def _value(name: str, form: str, given: Any, redactor: Redactor) -> Any:
    if form == "lines":
        if not isinstance(given, (list, tuple)) or len(given) > _LONGEST_LIST:
            raise Refused(f"The {name} are not a short list.", f"Give up to {_LONGEST_LIST} texts.")
        return [_value(name, "line", each, redactor) for each in given]
    if form == "flag":
        return given is True
    if not isinstance(given, str):
        raise Refused(f"The {name} is not text.", "Give it as a string.")
    if form in _ATTRIBUTES:
        return _ATTRIBUTES[form](given.strip(), redactor)
    if form in _CHOICES:
        return _choice(name, given, _CHOICES[form])
    if form == "name":
        return name_of(f"a {name}", _text(name, "label", given, redactor))
    if form == "path":
        return _note_path(given, redactor)
    if form == "id":
        if not _ID.fullmatch(given):
            raise Refused(f"{given[:80]!r} is no {name} id.", "Copy it as it was shown.")
        return given
    return _text(name, form, given, redactor)


def _machine(given: str, redactor: Redactor) -> str:
    if not machines.is_nameable(given) or redactor.redact(given) != given:
        raise Refused(
            f"{redactor.redact(given[:1000])[:60]!r} cannot be the name of a machine.",
            "Give one name or address by which other hosts reach it, such as nas.",
        )
    return given.rstrip(".")


def _pattern(given: str, redactor: Redactor) -> str:
    """It is never altered, since it would then stop other commands."""
    from fleetmem.core.guards import patterns

    if fault := patterns.fault_of(given):
        raise Refused(
            f"The guard {fault}.",
            "Give a program and its words, such as 'zfs destroy *'; * stands for any words.",
        )
    if redact_note(redactor, given) != given:
        raise Refused("The guard holds what looks like a secret.", "Put a lone * in its place.")
    return given


def _check(given: str, redactor: Redactor) -> str:
    check = fact_checks.plain(given)
    if not fact_checks.is_valid(check) or redact_note(redactor, check) != check:
        raise Refused(f"{redactor.redact(check[:2000])[:60]!r} is no check.", fact_checks.REMEDY)
    return check


_ATTRIBUTES = {"machine": _machine, "pattern": _pattern, "check": _check}


def _choice(name: str, given: str, choices: tuple[str, ...]) -> str:
    plain = "_".join(given.lower().replace("-", " ").split())
    if plain not in choices:
        raise Refused(f"There is no {name} {given[:40]!r}.", f"Use one of: {', '.join(choices)}.")
    return plain


def _text(name: str, form: str, given: object, redactor: Redactor) -> str:
    if not isinstance(given, str):
        raise Refused(f"The {name} is not text.", "Give it as a string.")
    # Redaction is slow, so what it could not bring within the limit is refused before it.
    if len(given) > _LONGEST[form] * _MOST_SHRINKING:
        raise _too_long(name, form, given)
    text = printable(given.removeprefix("\ufeff"))
    own = tags.without_regions(text, tags.INJECTED)
    text = text if own == text else own.strip()
    if form == "markdown":
        text = redact_note(redactor, text)
    else:
        text = tags.without_regions(text, tags.PRIVATE, is_one_bullet=True)
        text = redactor.redact(text, keep_tags=True)
        # Joined lines can read as a secret that the separate ones did not.
        text = redact_note(redactor, " ".join(text.split()))
    if not text.strip() and form != "label or nothing":
        why = ": all of it was private or recalled text" if given.strip() else ""
        raise Refused(f"The {name} is empty{why}.", "Say what should be stored.")
    if len(text) > _LONGEST[form]:
        raise _too_long(name, form, text)
    return text


def _too_long(name: str, form: str, text: str) -> Refused:
    return Refused(
        f"The {name} has {len(text):,} characters; the most is {_LONGEST[form]:,}.",
        "Shorten it, or write the details in a note of their own.",
    )


def _note_path(path: str, redactor: Redactor) -> str:
    if len(path) > _LONGEST_PATH:
        raise Refused("The note's path is too long.", "Give a shorter one.")
    if not vault_paths.is_safe(path) or vault_paths.is_conflict_copy(path):
        raise Refused(
            f"{redactor.redact(path)[:200]!r} is not a note's path inside the vault.",
            "Give a relative path such as Meta/ideas.md, with no part that starts with a dot.",
        )
    if redactor.redact(path) != path:
        raise Refused("The note's path holds a secret.", "Give the note another name.")
    if not path.lower().endswith(".md"):
        raise Refused(f"{path} is not a Markdown note.", "Give a path that ends in .md.")
    return path
