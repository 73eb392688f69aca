"""All that was done to one machine in one month. Hosts read `changes` from these notes."""

from collections.abc import Iterator

from fleetmem.aggregator.publish import logbook_entries
from fleetmem.aggregator.publish.kinds import tables
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.vault import subjects
from fleetmem.aggregator.vault.generated import Note
from fleetmem.core.notes import escape, logbook_note
from fleetmem.core.notes.session_note import PART_CHARS

_OF_MONTH = "machine = ? AND day BETWEEN ?2 AND ?2 || '~'"
_ENTRY_CHARS = 100  # besides the command


def first_path(aggregator: Aggregator, key: str) -> str | None:
    month, _, machine = key.partition(" ")
    if not aggregator.logbook.rows(f"{_OF_MONTH} LIMIT 1", machine, month):
        return None
    name = escape.file_name(aggregator.logbook.name_of(machine))
    return f"{aggregator.vault.layout.logbook}/{month}/{name} {month}.md"


def render(aggregator: Aggregator, key: str) -> Iterator[Note]:
    month, _, machine = key.partition(" ")
    name, parts = aggregator.logbook.name_of(machine), _parts(aggregator, machine, month)
    for number, paragraphs in enumerate(parts, 1):
        links = [aggregator.notes.link(subjects.machine(machine), name)]
        for label, other in (("Earlier", number - 1), ("Later", number + 1)):
            if 1 <= other <= len(parts):
                path = aggregator.notes.path_of_part(subjects.logbook(machine, month), other)
                links.append(escape.link(path, label))
        title = f"# Logbook of {escape.inline(name)}, {month}" + f" (part {number})" * (number > 1)
        body = tables.document(title, " · ".join(links), *paragraphs)
        part = number if number > 1 else None
        yield Note({logbook_note.MACHINE: name, "part": part, "fleetmem_type": "table"}, body)


def _parts(aggregator: Aggregator, machine: str, month: str) -> list[list[str]]:
    """Each part has the headings of its first day and session, so that it reads by itself."""
    parts: list[list[str]] = []
    size, day = PART_CHARS, ""
    rows = aggregator.logbook.rows(_OF_MONTH, machine, month)
    for heading, visit in logbook_entries.visits(aggregator, rows):
        waiting = list(logbook_entries.entries(aggregator, visit))
        while waiting:
            if size >= PART_CHARS:
                parts.append([])
                size, day = 0, ""
            count = 0
            while count < len(waiting) and size < PART_CHARS:
                size += len(waiting[count][1].command) + _ENTRY_CHARS
                count += 1
            parts[-1] += [f"## {heading}"] * (heading != day)
            parts[-1] += logbook_note.session(waiting[:count], level=3)
            day, waiting = heading, waiting[count:]
    return parts
