"""Everything that a start packet could hold, most important first."""

from __future__ import annotations

import time

from fleetmem.core.index import NoteIndex
from fleetmem.core.notes import properties
from fleetmem.host.recall import continuity, habits, working_state
from fleetmem.host.recall.packet import Asker, Entry, Packet, Reader, item_entry

_OFFERED_PER_SECTION = 150  # more than the largest packet holds
_PER_TURN = {habits.ROUTINES: 8, habits.RULES: 3}  # short, and needed in every session


def candidates(
    index: NoteIndex, read: Reader, asker: Asker, with_profile: bool, now: float | None = None
) -> Packet:
    now = time.time() if now is None else now
    paths = index.paths()
    entries = []
    if asker.project:
        folder = index.project_folder(asker.project) or _own_folder(read, paths, asker.project)
        if folder:
            entries += continuity.plan(read, folder) + continuity.wrap_up(read, folder)
            entries += habits.routines(read, folder) + habits.new_rules(read, folder)
        entries += _project_items(index, asker) + habits.general_lessons(index, asker.project)
        entries += continuity.sessions(index, asker, now)
        entries += habits.files(read, folder) if folder else []
    if asker.session:
        entries += [
            item_entry("Notes of this session", item, "stored for this session")
            for item in index.items(scope="session", session=asker.session)
        ]
    entries += working_state.entries(paths, read, asker, now)
    if with_profile:
        entries += profile(index)
    return in_turns(entries)


def in_turns(entries: list[Entry]) -> Packet:
    """Sections take turns, so that a long one cannot crowd out the others."""
    counts: dict[str, int] = {}
    turns = []
    for entry in entries:
        counts[entry.section] = counts.get(entry.section, 0) + 1
        if counts[entry.section] <= _OFFERED_PER_SECTION:
            turns.append(((counts[entry.section] - 1) // _PER_TURN.get(entry.section, 1), entry))
    turns.sort(key=lambda turn: turn[0])
    return Packet([entry for _, entry in turns], left_out=len(entries) - len(turns))


def profile(index: NoteIndex) -> list[Entry]:
    # A person puts first what matters most; what agents added since follows, newest first.
    items = index.items(scope="user")
    typed = sorted((item for item in items if not item.date), key=lambda item: item.first_line)
    dated = [item for item in items if item.date]
    return [item_entry("The user", item, "in the user's profile") for item in typed + dated]


def _own_folder(read: Reader, paths: set[str], project: str) -> str | None:
    """A project that was begun offline has no index.md yet."""
    for path in sorted(paths):
        folder, _, name = path.rpartition("/")
        is_plan = name in ("tasks.md", "journal.md")
        if is_plan and properties.read(read(path) or "").get("project_id") == project:
            return folder
    return None


def _project_items(index: NoteIndex, asker: Asker) -> list[Entry]:
    entries, remembered = [], {}
    for item in index.items(scope="project", project=asker.project, not_kept_by=asker.keeper):
        if item.keeper:
            remembered[item.id] = item
        elif item.kind == "lesson":
            entries.append(item_entry(habits.LESSONS, item, "a lesson of this project"))
        elif item.category == "user_preference":
            entries.append(item_entry(habits.RULES, item, "a rule of this project"))
        elif item.category == "decision":
            entries.append(item_entry("Decisions", item, "a recent decision in this project"))
        else:
            entries.append(item_entry("Project facts", item, "a recent fact of this project"))
    # Agents, too, put first what matters most: so the first item of each note leads.
    in_order = sorted(remembered.values(), key=lambda item: item.first_line)
    section, reason = "Other agents' notes on this project", "in another agent's own memory"
    return entries + [item_entry(section, item, reason) for item in in_order]
