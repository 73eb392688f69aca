"""Tools for whole notes of the vault."""

from __future__ import annotations

import os

from fleetmem.core import vault_paths
from fleetmem.core.errors import FleetmemError
from fleetmem.core.home import host_path
from fleetmem.core.memory.change import Receipt
from fleetmem.host.mcp import replies
from fleetmem.host.mcp.caller import Caller
from fleetmem.host.mcp.tool import ADDS, ALTERS, READS, Argument, Tool
from fleetmem.host.mcp.tools.read import LIMIT, MOST_RESULTS
from fleetmem.host.recall import local
from fleetmem.host.recall.packet import CLOSING, OPENING, Entry, without_own_tag

PAGE_CHARS = 16_000


def read_vault_note(caller: Caller, path: str, offset: int = 0) -> str:
    """Read a note and its version."""
    memory = caller.memory
    note = memory.read_note(_checked(path)) or memory.read_note(_checked(f"{path}.md"))
    if note is None:
        raise FleetmemError(
            f"This host has no note {path}.",
            "Find it with list_vault_notes or search_vault_notes. A host gets only the folders "
            "that are shared with it.",
        )
    text = note.text.removeprefix("\ufeff")
    if offset > len(text):
        raise FleetmemError(f"{note.path} has {len(text)} characters.", "Give a lower offset.")
    page = text[offset : offset + PAGE_CHARS]
    lines = [f"path: {note.path}", f"version: {note.version}"]
    if offset + len(page) < len(text):
        page = page[: page.rfind("\n", PAGE_CHARS // 2) + 1] or page
        end = offset + len(page)
        lines.append(f"{len(text) - end} more characters were left out; go on with offset {end}.")
    body = without_own_tag("\n".join([*lines, "", page.removesuffix("\n")]))
    return "\n".join([OPENING, body, CLOSING])


def list_vault_notes(caller: Caller, folder: str = "", limit: int = 100, offset: int = 0) -> str:
    """List the paths of notes."""
    folder = "" if folder in ("", ".", "/") else _checked(folder.rstrip("/"))
    # Thousands of sessions would hide every other note.
    paths = sorted(caller.memory.list_notes(folder), key=lambda path: "/Sessions/" in f"/{path}")
    entries = [Entry("Notes", path, "asked for") for path in paths[offset : offset + limit]]
    nothing = "There are no such notes on this host."
    return replies.recalled(caller, entries, nothing, len(paths[offset + limit :]))


def search_vault_notes(caller: Caller, query: str = "", limit: int = 10, **filters: str) -> str:
    """Search sessions and notes, with filters."""
    if not (query.strip() or filters):
        return "No note matches. Give a query or a filter."
    with local.require_index() as index:
        hits = index.search(
            query, limit=min(limit, MOST_RESULTS), read=local.reader(index), near=(), **filters
        )
    entries = [replies.found_entry(hit, hit.snippet) for hit in hits]
    return replies.recalled(caller, entries, "No note matches. Try other words, or fewer filters.")


def write_vault_note(caller: Caller, path: str, content: str, version: str | None = None) -> str:
    """Create or overwrite a note."""
    return _written(caller.memory.write_note(_checked(path), content, version), "Written")


def append_vault_note(caller: Caller, path: str, content: str) -> str:
    """Add Markdown to a note."""
    return _written(caller.memory.append_note(_checked(path), content), "Appended")


def _checked(path: str) -> str:
    """A sync makes no links, so whatever one in the replica leads to is not the vault's."""
    replica = os.path.realpath(host_path("replica"))
    file = os.path.join(replica, vault_paths.checked(path))
    if os.path.realpath(file) != file:
        raise FleetmemError(
            f"{path} goes through a symbolic link, so it is not a path inside the vault.",
            f"Remove the link from {replica}.",
        )
    return path


def _written(receipt: Receipt, what: str) -> str:
    return f"{replies.written(receipt, what)}\nversion: {receipt.version}"


_PATH = Argument("path", "E.g. Meta/memory.md", required=True)
_CONTENT = Argument("content", required=True)

TOOLS = [
    Tool(read_vault_note, READS, [_PATH, Argument("offset", "In characters.", kind=int)]),
    Tool(
        list_vault_notes,
        READS,
        [
            Argument("folder"),
            LIMIT,
            Argument("offset", kind=int),
        ],
    ),
    Tool(
        search_vault_notes,
        READS,
        [
            Argument("query", "Words, or a commit hash."),
            LIMIT,
            Argument("host", "Where it ran."),
            Argument("touched", "Machine reached by ssh."),
            Argument("file", "Edited path."),
            Argument("agent"),
            Argument("project"),
            Argument("since", "Date, or e.g. 7d."),
            Argument("until"),
        ],
    ),
    Tool(
        write_vault_note,
        ALTERS,
        [_PATH, _CONTENT, Argument("version", "As read; needed to overwrite.")],
    ),
    Tool(append_vault_note, ADDS, [_PATH, _CONTENT]),
]
