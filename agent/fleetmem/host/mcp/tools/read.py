"""Tools that read the memory."""

from __future__ import annotations

from fleetmem.core.errors import FleetmemError
from fleetmem.core.index import NoteIndex, fusion, nearness, relevance
from fleetmem.core.index.nearness import Near
from fleetmem.core.memory import categories, items
from fleetmem.core.memory.item import SCOPES, Item
from fleetmem.host import background, meaning
from fleetmem.host.mcp import replies
from fleetmem.host.mcp.caller import Caller
from fleetmem.host.mcp.tool import READS, Argument, Tool
from fleetmem.host.recall import decide, habits, local
from fleetmem.host.recall.packet import Entry, harmless, item_entry

MOST_RESULTS = 50
LIMIT = Argument("limit", kind=int)


def recall(caller: Caller, query: str, limit: int = 5) -> str:
    """Search the memory of all hosts. Use before changing a machine or project, and when asked
    about earlier work."""
    if not query.strip():
        raise FleetmemError("The query is empty.", "Give a question or a few words.")
    limit = min(limit, MOST_RESULTS)
    asker = caller.asker
    with local.require_index() as index:
        near, notices = _nearest(query)
        found, read = _items(index, caller, query, near), local.reader(index)
        entries = habits.routines_asked_for(index, read, asker.project, query)
        answers = index.answers(
            query,
            limit=limit,
            read=read,
            allows=lambda hit: decide.may_point_to(hit, asker) and not items.scope_of(hit.path),
            near=near,
        )
    entries += [_entry("Facts and lessons", item) for item in found[:limit]]
    entries += [replies.answer_entry(answer) for answer in answers]
    nothing = "Nothing in the memory matches. Try other words, or fewer."
    return replies.recalled(caller, entries, nothing, len(found[limit:]), notices)


def build_init_context(caller: Caller) -> str:
    """Load where this project stands."""
    background.start_sync()  # an agent without hooks has no other start
    with local.require_index() as index:
        packet = local.context(index, local.reader(index), caller.asker, caller.settings)
    return replies.handed_over(caller, packet) or local.NO_CONTEXT


def query_facts(
    caller: Caller,
    keyword: str | None = None,
    category: str | None = None,
    scope: str | None = None,
    limit: int = 20,
) -> str:
    """List facts and lessons, newest first."""
    with local.require_index() as index:
        found = _visible(index, caller, keyword, category, scope)
    entries = [_entry("Facts and lessons, newest first", item) for item in found[:limit]]
    return replies.recalled(caller, entries, "No fact matches.", len(found[limit:]))


def _nearest(query: str) -> tuple[list[Near], list[str]]:
    """With what the agent should know of it."""
    try:
        found = meaning.nearest_if_quick(query)
    except FleetmemError as error:
        return [], [harmless(nearness.went_by_words(error))]
    return found.near, found.notices


def _items(index: NoteIndex, caller: Caller, query: str, near: list[Near]) -> list[Item]:
    """Someone asked, so the bar is lower than the hooks': near misses follow the sure matches."""
    considered = relevance.considered_items(
        index,
        query,
        project=caller.project,
        agent=caller.agent,
        session=caller.session,
        not_kept_by=caller.asker.keeper,
        limit=MOST_RESULTS,
    )
    sure = [found.item for found in considered if not found.withheld]
    missed = [found.item for found in considered if found.withheld]
    meant = fusion.items_among(_visible(index, caller, None), near) if near else []
    ranked = (*sure, *_visible(index, caller, query), *meant, *missed)
    return list({item.id: item for item in ranked}.values())


def _visible(
    index: NoteIndex,
    caller: Caller,
    keyword: str | None,
    category: str | None = None,
    scope: str | None = None,
) -> list[Item]:
    project, session = caller.project or "", caller.session or ""
    return index.items(
        keyword=keyword,
        category=category,
        scope=scope,
        project=project,
        session=session,
        not_kept_by=caller.asker.keeper,
    )


def _entry(section: str, item: Item) -> Entry:
    entry = item_entry(section, item, "asked for")
    kind = "lesson" if item.kind == "lesson" else f"{item.scope} {item.category}"
    return entry._replace(source=f"{kind}, {entry.source}")


TOOLS = [
    Tool(
        recall,
        READS,
        [Argument("query", required=True), LIMIT],
    ),
    Tool(build_init_context, READS),
    Tool(
        query_facts,
        READS,
        [
            Argument("keyword"),
            Argument("category", choices=tuple(categories.HEADINGS)),
            Argument("scope", choices=SCOPES),
            LIMIT,
        ],
    ),
]
