"""The logbook as the page lists it: each session's commands of one day on one machine."""

from datetime import datetime

from fleetmem.aggregator.publish import logbook_entries
from fleetmem.aggregator.service import Aggregator
from fleetmem.core.notes.logbook_note import Entry

Visit = list[tuple[datetime, Entry]]

_WANTED = "coalesce(machine = ?, 1) AND at >= ? AND (is_change OR ?)"


def latest(
    aggregator: Aggregator,
    machine: str | None,
    limit: int,
    skip: int = 0,
    since: str = "",
    with_looks: bool = False,
) -> list[Visit]:
    """Newest first. With no machine, those of all."""
    store, visits = aggregator.store, []
    with store.lock:  # a session must not be forgotten between its rows and its title
        for on, session, day in store.rows(
            f"""SELECT machine, session, day FROM logbook WHERE {_WANTED}
                GROUP BY 1, 2, 3 ORDER BY max(at) DESC, 1, 2 LIMIT ? OFFSET ?""",
            *(machine, since, with_looks, limit, skip),
        ):
            rows = aggregator.logbook.rows(
                f"session = ? AND day = ? AND {_WANTED} ORDER BY number",
                *(session, day, on, since, with_looks),
            )
            visits.append(list(logbook_entries.entries(aggregator, rows)))
    return visits


def machine_names(aggregator: Aggregator) -> dict[str, str]:
    """Of those that it has anything on, as a list to choose from."""
    keys = aggregator.store.column("SELECT DISTINCT machine FROM logbook")
    return {name: name for name in sorted(map(aggregator.logbook.name_of, keys))}
