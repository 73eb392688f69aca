"""The summary of a project's memory in its index.md: short lines, with links."""

import json

from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.store import Store
from fleetmem.core import vault_paths
from fleetmem.core.memory import native, tasks
from fleetmem.core.notes import escape
from fleetmem.core.session import shorten

_LINES_PER_SECTION = 12
_SECTIONS = {
    "Rules": ("user_preference",),
    "Lessons": ("learned_pattern",),
    "Decisions": ("decision", "architecture"),
    "Fixes and results": ("error_solution", "issue_result"),
    "Risks": ("risk",),
}
_MAIN_NOTES = {"tasks.md": "Tasks", "journal.md": "Journal", "memory.md": "Memory"}


def paragraphs(aggregator: Aggregator, folder: str) -> list[str]:
    """The first has links and the objective. The others are sections."""
    notes = {
        path.removeprefix(f"{folder}/"): path
        for path in sorted(path for path, _ in aggregator.vault.walk(folder))
        if vault_paths.is_safe(path)
        and path.endswith(".md")
        and not vault_paths.is_conflict_copy(path)
    }
    links = [
        escape.link(notes[name], label) for name, label in _MAIN_NOTES.items() if name in notes
    ]
    roles = [p for name, p in notes.items() if name.startswith("agents/") and name.count("/") == 2]
    links += [escape.link(path, f"Memory of {path.split('/')[-2]}") for path in roles]
    found = [" · ".join(links)]
    if "tasks.md" in notes:
        found[0] += "\n\n" + _work(aggregator.catalog.read(notes["tasks.md"]) or "")
    if path := notes.get("memory.md"):
        found += (_items(aggregator.store, path, title) for title in _SECTIONS)
    for title, below in (("Agents' own memory", f"{native.FOLDER}/"), ("Reports", "reports/")):
        paths = [path for name, path in notes.items() if name.startswith(below)]
        lines = [f"- {escape.link(p, p.rpartition('/')[2][:-3])}" for p in reversed(paths)]
        found.append(_section(title, lines[:_LINES_PER_SECTION], len(lines), f"`{below}`"))
    return found


def _work(text: str) -> str:
    objective, open_tasks = tasks.objective(text), sum(task.is_open for task in tasks.parse(text))
    aim = f"**Objective:** {escape.inline(shorten(objective, 300))} · " if objective else ""
    return f"{aim}**Open tasks:** {open_tasks}"


def _items(store: Store, path: str, title: str) -> str:
    of_section = "FROM seen_items WHERE path = ? AND category IN (SELECT value FROM json_each(?))"
    values = path, json.dumps(_SECTIONS[title])
    query = f"SELECT id, id_written, day, summary {of_section} ORDER BY day DESC, line DESC LIMIT ?"
    lines = []
    for item_id, is_written, day, summary in store.rows(query, *values, _LINES_PER_SECTION):
        target = path.removesuffix(".md") + f"#^{item_id}" * is_written
        lines.append(f"- {escape.inline(summary)} ({escape.link(target, day or 'more')})")
    total = store.value(f"SELECT count(*) {of_section}", *values)
    return _section(title, lines, total, escape.link(path, "the project's memory"))


def _section(title: str, lines: list[str], total: int, rest_in: str) -> str:
    if total > len(lines):
        lines = [*lines, f"- And {total - len(lines):,} more in {rest_in}."]
    return f"## {title}\n\n" + "\n".join(lines) if lines else ""
