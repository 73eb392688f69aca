"""The memory drawer: what a new session would be given, decided by the hooks' own code."""

from functools import partial
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from fleetmem.aggregator.hosts.registry import Host
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.web import activity, host_view
from fleetmem.aggregator.web.rendering import render
from fleetmem.core import vault_paths
from fleetmem.core.index import NoteIndex, relevance
from fleetmem.core.memory import journal, states
from fleetmem.core.memory.note_paths import STATES
from fleetmem.host.integrations.hooks import DIALECTS
from fleetmem.host.recall import decide
from fleetmem.host.recall.packet import Asker, Packet, Reader
from fleetmem.host.settings import Settings

_NEAR_MISSES = 5
_JOURNAL_ENTRIES = 3


def respond(aggregator: Aggregator, request: Request) -> Response:
    hosts = {host.name: host for host in aggregator.hosts.enrolled()}
    if not hosts:
        raise HTTPException(404, "No host is enrolled yet. Start with `fleetmem up`.")
    projects = activity.project_names(aggregator.projects)
    chosen = _latest_choice(aggregator, hosts) | dict(request.query_params)
    host = hosts.get(chosen["host"])
    if host is None or chosen["agent"] not in DIALECTS or chosen["project"] not in ("", *projects):
        raise HTTPException(404, "There is no such host, agent or project.")
    prompt = chosen["prompt"].replace("\r\n", "\n")
    settings = host_view.settings_of(aggregator.store, host)
    asker = Asker(host.name, chosen["agent"], settings.project or chosen["project"] or None)
    with host_view.index_of(aggregator, host) as index:
        read = partial(host_view.read, aggregator, host)
        given = _given(index, read, asker, settings, prompt)
        sources = _sources(index, read, aggregator.projects.folder_of(asker.project or ""))
    return render(
        "drawer.html",
        hosts={name: name for name in hosts},
        agents={agent: agent for agent in DIALECTS},
        projects=projects,
        host=host,
        synced_at=aggregator.hosts.contact(host).reported_at,
        asker=asker,
        prompt=prompt,
        settings=settings,
        **given,
        **sources,
    )


def _latest_choice(aggregator: Aggregator, hosts: dict[str, Host]) -> dict[str, str]:
    """The drawer opens where the user last worked."""
    choice = {"host": next(iter(hosts)), "agent": "claude-code", "project": "", "prompt": ""}
    for session, _, _ in activity.latest(aggregator, 1):
        choice["host"] = next((name for name in session.hosts if name in hosts), choice["host"])
        if session.agent in DIALECTS:
            choice["agent"] = session.agent
        if session.project and aggregator.projects.folder_of(session.project):
            choice["project"] = session.project
    return choice


def _given(
    index: NoteIndex, read: Reader, asker: Asker, settings: Settings, prompt: str
) -> dict[str, Any]:
    start = decide.at_start(index, read, asker, settings)
    if not prompt.strip():
        return {"start": start, "answer": Packet(), "held_back": []}
    known = {entry.key for entry in start.entries}
    answer = decide.at_prompt(index, prompt, asker, settings, given=known)
    considered = relevance.considered_items(
        index, prompt, project=asker.project, agent=asker.agent, exclude_ids=known
    )
    given = {entry.item_id for entry in answer.entries}
    held_back = [
        found._replace(withheld=found.withheld or "kept out by this host's settings or budget")
        for found in considered
        if found.item.id not in given
    ]
    return {"start": start, "answer": answer, "held_back": held_back[:_NEAR_MISSES]}


def _sources(index: NoteIndex, read: Reader, folder: str | None) -> dict[str, Any]:
    """The working state and the journal, of which a start packet holds only the gist."""
    journal_path = f"{folder}/journal.md"
    entries = journal.parse(read(journal_path) or "") if folder else []
    working = [
        (path, state)
        for path in index.paths()
        if vault_paths.is_inside(path, STATES)
        for state in states.parse(read(path) or "")
    ]
    return {
        "journal_path": journal_path,
        "journal": entries[:_JOURNAL_ENTRIES],
        "states": sorted(working, key=lambda pair: pair[1].last_run or "", reverse=True),
    }
