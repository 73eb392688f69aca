"""The audit trail, and each agent's working state."""

from __future__ import annotations

import re

from fleetmem.core.memory import items, states
from fleetmem.core.memory.change import Change, Refused
from fleetmem.core.memory.edits.contract import Edited, Origin
from fleetmem.core.memory.outline import Outline, Section, plain
from fleetmem.core.notes import escape

_DAY = re.compile(r"\W*(\d{4}-\d\d-\d\d)")


def log(change: Change, path: str, text: str | None, origin: Origin) -> Edited:
    outline = _log_outline(text)
    line = f"- **{change.by}** ({origin.host}): {escape.inline(change.fields['text'])}"
    if today := _section_of(outline, change.day):
        outline.add_first(today, [line])
    else:
        _add_day(outline, change.day, line)
    return Edited(outline.text)


def with_day_link(text: str | None, day: str, link: str) -> str:
    """The log, with a link under the day's heading. It is no bullet, since it is no entry."""
    outline = _log_outline(text)
    if section := _section_of(outline, day):
        outline.add_block(section.start, [link])
    else:
        _add_day(outline, day, link)
    return outline.text


def _log_outline(text: str | None) -> Outline:
    return Outline("# Agent log\n" if text is None else text)


def _days(outline: Outline) -> list[tuple[str, Section]]:
    return [(day[1], s) for s in outline.sections if (day := _DAY.match(s.title))]


def _section_of(outline: Outline, date: str) -> Section | None:
    return next((section for day, section in _days(outline) if day == date), None)


def _add_day(outline: Outline, date: str, line: str) -> None:
    older = (section.heading for day, section in _days(outline) if day < date)
    outline.add_block(next(older, outline.whole.end), [f"## {date}", line])


def update(change: Change, path: str, text: str | None, origin: Origin) -> Edited:
    """Each host has a section of its own, so that no update replaces another host's."""
    outline = Outline(f"# State of {change.by}\n" if text is None else text)
    state = _HostState(outline, origin.host)
    if "focus" in change.fields:
        state.set("Focus", change.fields["focus"])
    state.set("Last run", change.at)
    for reminder in change.fields.get("done", ()):
        state.remove_reminder(reminder)
    for milestone in change.fields["milestones"]:
        state.add("Milestones", f"{change.day}: {milestone}")
    for reminder in change.fields.get("reminders", ()):
        state.add("Reminders", reminder)
    return Edited(outline.text)


class _HostState:
    def __init__(self, outline: Outline, host: str) -> None:
        self._outline, self._host = outline, host
        if self._find() is None:
            outline.add_section(host, [])

    def set(self, name: str, value: str) -> None:
        section, bullet = self._section(), f"- **{name}:** {escape.inline(value)}"
        for old in self._outline.bullets(section):
            if states.value_of(name, old.text) is not None:
                self._outline.replace(old.start, old.end, [bullet])
                return
        self._outline.add_last(section, [bullet])

    def add(self, title: str, text: str) -> None:
        bullet = f"- {escape.inline(text)}"
        listing = self._outline.named(title, self._section())
        if listing is None:
            self._outline.add_section(title, [bullet], self._section())
        elif items.normalized(text) not in (
            items.normalized(old.text) for old in self._outline.bullets(listing)
        ):
            self._outline.add_first(listing, [bullet])

    def remove_reminder(self, words: str) -> None:
        """The reminder with this text, or else the only one that holds these words.

        Agents are shown all of the note's reminders, so any may go; this host's come first.
        """
        outline, own = self._outline, self._section()
        listings = [s for s in outline.sections if "reminder" in plain(s.title)]
        every = [bullet for listing in listings for bullet in outline.bullets(listing)]
        exact = [b for b in every if items.normalized(b.text) == items.normalized(words)]
        near = [b for b in every if items.bare_words(words) in items.bare_words(b.text)]
        found = exact or near
        found = [bullet for bullet in found if own.start <= bullet.start < own.end] or found
        if not exact and len(found) != 1:
            raise Refused(
                f"{len(found) or 'No'} reminders of this agent hold the words {words!r}.",
                "Give the text of one, as `fleetmem read state` shows it.",
            )
        outline.remove(found[:1])

    def _find(self) -> Section | None:
        section = self._outline.named(self._host)
        return section if section and section.level > 1 else None

    def _section(self) -> Section:
        section = self._find()
        assert section
        return section
