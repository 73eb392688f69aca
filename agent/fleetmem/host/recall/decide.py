"""What to give an agent at each moment. Pure: any index and any reader of notes will do.

`given` holds the keys of the entries that the session already has; `room` is in bytes, and
stands in for the budget of the settings.
"""

from __future__ import annotations

import re
import time
from collections.abc import Collection, Mapping, Sequence

from fleetmem.core.index import NoteIndex, relevance
from fleetmem.core.index.catalog import Hit
from fleetmem.core.memory import native
from fleetmem.host.recall.packet import Asker, Entry, Packet, Reader, fit, item_entry, room_for
from fleetmem.host.settings import Settings

MOST_ITEMS = 3
MOST_POINTERS = 3
MOST_LESSONS = 2
_SPARE_POINTERS = 2

FIXES = "What worked after the same error"
ADVICE_AT_START = "Shared memory is available: the fleetmem tool `build_init_context` loads it."
ADVICE = "Shared memory has something on this: the fleetmem tool `recall` finds it."
REMINDER = (
    "The user seems to ask for something to be remembered. It is not stored yet: the fleetmem "
    "tool `append_fact` (`add_lesson` for a rule) keeps it for every host and agent."
)
_REMEMBER_WORDS = ("remember", "forget", "in mind", "note", "memori", "memory", "from now on")
# An order to keep something, as opposed to "do you remember" or "I can't remember".
_REMEMBER = (
    r"(?:^|[.,;:!?\n-]|\b(?:please|ok|okay|and|also|so|now|just|always|(?:can|could|will|would) you"
    r"|you (?:to|should|must)))\s*"
    r"(?:remember\b(?! (?:when|how|what|where|why|which|who|if|whether|me)\b)|memori[sz]e\b"
    r"|(?:don['’]?t|do not|never) forget\b(?! to\b)|(?:keep|bear) (?:this |that |it )?in mind"
    r"|(?:make|take) a note|note (?:this|that|it) down|note for (?:later|next time|the future)"
    r"|(?:save|store|add|commit) (?:this|that|it) (?:to|in) (?:your |the )?memory|from now on)"
)


def at_start(
    index: NoteIndex,
    read: Reader,
    asker: Asker,
    settings: Settings,
    *,
    notices: Sequence[str] = (),
    room: int | None = None,
    now: float | None = None,
) -> Packet:
    from fleetmem.host.recall import start  # the prompt hook has no time for its parsers

    if settings.recall == "off":
        return Packet()
    wanted = start.candidates(index, read, asker, settings.inject_profile, now)
    if settings.recall == "advisory" and wanted.entries:
        return Packet(notices=[*notices, ADVICE_AT_START])
    return fit(wanted._replace(notices=notices), room or room_for(settings.start_budget_tokens))


def at_prompt(
    index: NoteIndex,
    prompt: str,
    asker: Asker,
    settings: Settings,
    *,
    given: Collection[str] = (),
    room: int | None = None,
) -> Packet:
    if settings.recall == "off":
        return Packet()
    items = _items(index, prompt, asker, settings, given)
    entries = [
        item_entry("Facts and lessons", found.item, found.reason) for found in items[:MOST_ITEMS]
    ]
    if settings.note_pointers:
        entries += [entry for entry in _pointers(index, prompt, asker) if entry.key not in given]
    wanted = Packet(
        entries,
        left_out=len(items[MOST_ITEMS:]),
        notices=[REMINDER] if asks_to_remember(prompt) else [],
        more_uncounted=len(items) > MOST_ITEMS,  # only the best candidates were scored
    )
    return _in_mode(wanted, settings, room)


def at_failure(
    index: NoteIndex,
    command: str,
    error: str,
    asker: Asker,
    settings: Settings,
    *,
    given: Collection[str] = (),
    room: int | None = None,
) -> Packet:
    # A silent failure is usually an answer, as from grep or test.
    if settings.recall == "off" or not error.strip():
        return Packet()
    from fleetmem.core.index.lessons import lessons_for

    reach = relevance.Reach(asker.project, asker.session, asker.keeper)
    lessons = [
        item_entry("Lessons that match this failure", each.item, each.reason)
        for each in _allowed(lessons_for(index, command, error, reach, given), settings)
    ]
    fixes = [entry for entry in _fixes(index, command, error) if entry.key not in given]
    wanted = Packet([*lessons[:MOST_LESSONS], *fixes], left_out=len(lessons[MOST_LESSONS:]))
    return _in_mode(wanted, settings, room)


def at_command(
    index: NoteIndex,
    machines: Mapping[str, Collection[str]],
    asker: Asker,
    settings: Settings,
    *,
    given: Collection[str] = (),
) -> Packet:
    """`machines` has the names of each that the session reaches for the first time."""
    from fleetmem.host.recall import briefing

    if settings.recall == "off":
        return Packet()
    told, entries, left_out = set(given), list[Entry](), 0
    if not settings.inject_profile:
        told.update(item.id for item in index.items(scope="user"))
    for machine, names in machines.items():
        packet = briefing.about(index, machine, names, asker, told, time.time())
        told.update(entry.key for entry in packet.entries)
        entries += packet.entries
        left_out += packet.left_out
    if settings.recall == "advisory" and entries:
        return Packet(notices=[ADVICE])
    return Packet(entries, left_out, advice=briefing.ADVICE)


def asks_to_remember(prompt: str) -> bool:
    typed = (prompt if len(prompt) < 2000 else f"{prompt[:1000]}\n{prompt[-1000:]}").lower()
    return any(word in typed for word in _REMEMBER_WORDS) and bool(re.search(_REMEMBER, typed))


def may_point_to(hit: Hit, asker: Asker) -> bool:
    """Another project's sessions may help, but its state is its own."""
    if hit.path.lower().endswith("/memory.md") or native.is_in_folder(hit.path):
        return False  # items are given one by one, where their scope allows
    if hit.project in (None, asker.project):
        return True
    # The work of an unrelated project of the same name would pass for this one's.
    name, own_name = (str(each).rpartition("__")[0] for each in (hit.project, asker.project))
    return bool(hit.session_id) and not (name and name == own_name)


def pointer_entry(hit: Hit, reason: str) -> Entry:
    offset = f"offset {hit.offset}" if hit.offset else None
    source = ", ".join(filter(None, [hit.date, hit.host, hit.agent, hit.path, offset]))
    text = hit.snippet if hit.snippet.startswith(hit.title) else f'"{hit.title}" {hit.snippet}'
    section = "Notes that may help (`read_vault_note` opens one)"
    return Entry(section, text, reason, source, path=hit.path, subject=hit.session_id or hit.path)


def _in_mode(wanted: Packet, settings: Settings, room: int | None) -> Packet:
    if settings.recall == "advisory" and wanted.entries:
        return Packet(notices=[*wanted.notices, ADVICE])
    return fit(wanted, room or room_for(settings.prompt_budget_tokens))


def _items(
    index: NoteIndex, text: str, asker: Asker, settings: Settings, given: Collection[str]
) -> list[relevance.Relevant]:
    found = relevance.relevant_items(
        index,
        text,
        project=asker.project,
        agent=asker.agent,
        session=asker.session,
        not_kept_by=asker.keeper,
        exclude_ids=given,
        limit=relevance.CANDIDATES,
    )
    return _allowed(found, settings)


def _allowed(found: list[relevance.Relevant], settings: Settings) -> list[relevance.Relevant]:
    return [each for each in found if settings.inject_profile or each.item.scope != "user"]


def _pointers(index: NoteIndex, prompt: str, asker: Asker) -> list[Entry]:
    from fleetmem.core.index import pointers

    found = pointers.relevant_notes(
        index, prompt, exclude_session=asker.session, limit=MOST_POINTERS + _SPARE_POINTERS
    )
    allowed = [
        pointer
        for pointer in found
        if may_point_to(pointer.hit, asker)
        # A project's tasks were given at the start.
        and not (pointer.hit.project and pointer.hit.path.endswith("/tasks.md"))
    ]
    return [pointer_entry(pointer.hit, pointer.reason) for pointer in allowed[:MOST_POINTERS]]


def _fixes(index: NoteIndex, command: str, error: str) -> list[Entry]:
    from fleetmem.core.index.fixes import gist, known_fixes

    return [
        Entry(
            FIXES,
            f"`{fix.worked}` worked where `{fix.failed}` failed",
            "the same program failed with the same error",
            ", ".join(filter(None, [fix.date, fix.host, fix.agent, fix.path])),
            path=fix.path,
            subject=gist(fix.worked),
        )
        for fix in known_fixes(index, command, error)
    ]
