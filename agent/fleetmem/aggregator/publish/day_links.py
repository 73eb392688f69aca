"""Has the agent log link to the notes of the days on which something was changed or logged."""

from functools import partial

from fleetmem.aggregator.logbook.book import DAYS_TO_LINK
from fleetmem.aggregator.memory import item_records
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.vault import subjects
from fleetmem.core.errors import FleetmemError
from fleetmem.core.memory import note_paths
from fleetmem.core.memory.edits import state
from fleetmem.core.notes import escape


def add_those_due(aggregator: Aggregator) -> None:
    """Once the notes are written. A log that cannot be edited now gets its links later."""
    days = aggregator.store.get(DAYS_TO_LINK)
    if not days:
        return
    paths = {day: path for day in days if (path := aggregator.notes.path_of(subjects.day(day)))}
    try:
        if paths:
            log = note_paths.as_kept(aggregator.vault, note_paths.LOG)
            item_records.edit_note(aggregator, log, partial(_with_links, paths))
    except (OSError, FleetmemError):
        return
    aggregator.store.set(DAYS_TO_LINK, None)


def _with_links(paths: dict[str, str], text: str | None) -> str | None:
    for day, path in paths.items():
        if f"Lab {day}" not in (text or ""):
            text = state.with_day_link(text, day, escape.link(path, f"Lab {day}"))
    return text
