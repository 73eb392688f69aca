"""Adds, rewords and removes facts and lessons."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from fleetmem.core import machines
from fleetmem.core.memory import attributes, categories, items, note_paths
from fleetmem.core.memory.change import Change, Refused
from fleetmem.core.memory.edits.contract import Edited, Origin
from fleetmem.core.memory.item import LESSONS_HEADING, Item
from fleetmem.core.memory.outline import Outline, Section
from fleetmem.core.notes import escape, properties
from fleetmem.core.project import display_name

_GENERAL_TOPIC = "General"
_TITLES = {"global": "Memory", "user": "User profile", "session": "Session notes"}


def add_fact(change: Change, path: str, text: str | None, origin: Origin) -> Edited:
    scope = change.fields.get("scope", "global")
    text = _new_note(change, scope) if text is None else text
    outline = Outline(text)
    if twin := _same_as(change, path, outline):
        return _amended(change, outline, twin)
    item_id = _new_id(change, text)
    lines = [_bullet(change, origin, item_id), *attributes.format_all(change.fields)]
    category = change.fields.get("category") or categories.guess(change.fields["text"])
    inside = _session_section(outline, change) if scope == "session" else None
    section = outline.find(lambda title: categories.of_heading(title) == category, inside)
    if section:
        outline.add_last(section, lines)
    else:
        outline.add_section(categories.heading_for(category, scope), lines, inside)
    return Edited(outline.text, item_id)


def add_lesson(change: Change, path: str, text: str | None, origin: Origin) -> Edited:
    """A guard that does not come from the command line is only a proposal, and is left out."""
    if not (change.from_cli and "guard" in change.fields):
        allowed = {name: v for name, v in change.fields.items() if name not in ("guard", "ask")}
        change = change._replace(fields=allowed)
    is_of_project = change.fields.get("scope") == "project"
    if text is None:
        text = _new_note(change, "project") if is_of_project else "# Lessons\n"
    outline = Outline(text)
    if twin := _same_as(change, path, outline):
        return _amended(change, outline, twin)
    item_id = _new_id(change, text)
    lines = [_bullet(change, origin, item_id), *attributes.format_all(change.fields)]
    topic = LESSONS_HEADING if is_of_project else change.fields.get("topic", _GENERAL_TOPIC)
    section = outline.find(items.is_lessons_heading) if is_of_project else outline.named(topic)
    if section:
        outline.add_last(section, lines)
    else:
        outline.add_section(topic, lines)
    return Edited(outline.text, item_id)


def reword(change: Change, path: str, text: str | None, origin: Origin) -> Edited:
    """The item keeps its id, place and attributes, and gets this change's date and source."""
    item = _with_id(change, path, text)[0]
    outline = Outline(text or "")
    first = outline.raw[item.first_line - 1]
    indent = first[: len(first) - len(first.lstrip())]
    blocks = (block for block in outline.blocks() if block.start == item.first_line - 1)
    kept = [
        outline.raw[line.number].rstrip("\r\n")
        for block in blocks
        for lines in attributes.split(block)[1].values()
        for line in lines
    ]
    bullet = indent + _bullet(change, origin, item.id)
    outline.replace(item.first_line - 1, item.last_line, [bullet, *kept])
    return Edited(outline.text, item.id)


def forget(change: Change, path: str, text: str | None, origin: Origin) -> Edited:
    return Edited(items.without(text or "", _with_id(change, path, text)), change.fields["item"])


def _with_id(change: Change, path: str, text: str | None) -> list[Item]:
    found = [
        item for item in items.parse(path, text or "", "any") if item.id == change.fields["item"]
    ]
    if not found:
        raise note_paths.no_such_item(change.fields["item"])
    return found


def _same_as(change: Change, path: str, outline: Outline) -> Item | None:
    text, place = change.fields["text"], items.scope_of(path, "any")
    wanted = items.normalized(text)
    for item in items.of_blocks(outline.blocks_with(text), path, *place) if place else ():
        is_of_other_session = item.scope == "session" and item.owner != change.author.session
        is_same = items.normalized(item.text) == wanted and not is_of_other_session
        if is_same and _has_room(item, change, outline):
            return item
    return None


def _has_room(item: Item, change: Change, outline: Outline) -> bool:
    """The same words about another machine are another item, and a guard never moves."""
    machine, has_guard = change.fields.get("machine", ""), "guard" in change.fields
    is_bullet = outline.line(item.first_line - 1).is_bullet
    if machines.plain(machine) == machines.plain(item.machine):
        return is_bullet or not (has_guard or "check" in change.fields)
    if machine:
        return is_bullet and not (item.machine or item.guards)
    return not has_guard


def _amended(change: Change, outline: Outline, item: Item) -> Edited:
    """The item gets the change's machine, guard and check, if it lacks them.

    Cues come from the command line alone, or each agent that repeats a fact would add three.
    """
    guard, asks = change.fields.get("guard"), change.fields.get("ask", False)
    check = change.fields.get("check")
    if guard and item.guards and asks != item.asks:
        raise Refused(
            f"The lesson {item.id} has a guard that {'asks' if item.asks else 'refuses'}.",
            f"Change it in {item.path}, or run `fleetmem forget {item.id}` and add it again.",
        )
    cues = change.fields.get("cues", ()) if change.from_cli else ()
    lacking = {
        "cues": [cue for cue in cues if not attributes.has_cue(item.cues, cue)],
        "machine": "" if item.machine else change.fields.get("machine", ""),
        "guard": guard not in item.guards.splitlines() and guard,
        "ask": asks and not item.asks,
        "check": check not in item.checks.splitlines() and check,
    }
    is_amended = add_attributes(outline, item, lacking)
    return Edited(outline.text, item.id, amended=is_amended)


def add_attributes(outline: Outline, item: Item, fields: Mapping[str, Any]) -> bool:
    """Under an item that is a bullet. Returns whether there were any."""
    lines = attributes.format_all(fields)
    if lines:
        first = outline.line(item.first_line - 1)
        indent = " " * (first.indent + len(first.text.split()[0]) - 1)  # "1." is wider than "-"
        outline.replace(item.last_line, item.last_line, [indent + line for line in lines])
    return bool(lines)


def _new_id(change: Change, text: str) -> str:
    """Made from the text and its place, so that hosts that store one fact offline agree on it."""
    scope, (agent, session, project) = change.fields.get("scope", "global"), change.author
    owner = {"agent": agent, "session": session, "project": project}.get(scope)
    place = f"{change.kind} {scope} {owner} {change.fields.get('role')}"
    item_id = items.derived_id(f"{place} {items.normalized(change.fields['text'])}")
    is_taken = f" ^{item_id}" in text  # by an item that was corrected since
    return items.derived_id(change.id) if is_taken else item_id


def _bullet(change: Change, origin: Origin, item_id: str) -> str:
    label = ", ".join(filter(None, (origin.host, change.author.agent)))
    return items.format_item(change.fields["text"], change.day, label, origin.session_note, item_id)


def _session_section(outline: Outline, change: Change) -> Section:
    title = f"Session {change.author.session}"
    if not outline.named(title):
        outline.add_section(title, [])
    section = outline.named(title)
    if section is None:
        raise Refused(f"{change.author.session!r} is no session id.", "Give the agent's own id.")
    return section


def _new_note(change: Change, scope: str) -> str:
    role, project = change.fields.get("role"), change.author.project
    if scope == "project" and project:
        title = " ".join(filter(None, (display_name(project), role, "memory")))
        return properties.update(f"# {escape.inline(title)}\n", {"project_id": project})
    return f"# {_TITLES.get(scope) or f'Memory of {role or change.by}'}\n"
