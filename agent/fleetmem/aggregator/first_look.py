"""For `up`: what the archive holds, and what was learned from it without waiting for the night."""

from fleetmem.aggregator import nightly
from fleetmem.aggregator.dream import status
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.settings.dream import HEURISTIC
from fleetmem.core.plurals import counted
from fleetmem.core.session import shorten

_EXAMPLES = 2  # of each kind
_EXAMPLE_CHARS = 120


def found(aggregator: Aggregator) -> str:
    """Empty if there is no session."""
    store, real = aggregator.store, "FROM sessions WHERE made_by IS NULL"
    by_agent = store.rows(f"SELECT agent, count(*) AS n {real} GROUP BY agent ORDER BY n DESC")
    if not by_agent:
        return ""
    sessions = counted(sum(row["n"] for row in by_agent), "session")
    agents = ", ".join(f"{row['agent']} {row['n']:,}" for row in by_agent)
    projects = store.value(f"SELECT count(DISTINCT project) {real}")
    since = store.value(f"SELECT min(started_at) {real}")
    return (
        f"Found {sessions} ({agents})"
        + (f" in {counted(projects, 'project')}" if projects else "")
        + (f", the oldest from {since[:10]}." if since else ".")
    )


def learn(aggregator: Aggregator) -> nightly.Report | None:
    """Runs the first cycle now, unless there has been one or it would call a model."""
    settings = aggregator.settings.dream
    if status.cycles(aggregator.store, 1) or settings.chosen_engine != HEURISTIC:
        return None
    return nightly.run(aggregator, settings)


def learned(aggregator: Aggregator) -> list[str]:
    with aggregator.index.current() as index:
        items = index.items()
    lessons, facts = ([item for item in items if item.kind == kind] for kind in ("lesson", "fact"))
    if not (lessons or facts):
        return ["Nothing is in memory yet, but every session can be searched."]
    held = f"{counted(len(lessons), 'lesson')} and {counted(len(facts), 'fact')}"
    shown = [*lessons[-_EXAMPLES:], *facts[-_EXAMPLES:]]
    return [
        f"Memory holds {held}{', such as' if len(shown) < len(lessons + facts) else ''}:",
        *(f"  - {shorten(' '.join(item.text.split()), _EXAMPLE_CHARS)}" for item in shown),
    ]
