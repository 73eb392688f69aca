"""Tools for a project's objective, tasks and journal."""

from __future__ import annotations

from collections.abc import Sequence

from fleetmem.core.errors import FleetmemError
from fleetmem.core.memory.tasks import MARKS
from fleetmem.host.mcp import replies
from fleetmem.host.mcp.caller import Caller
from fleetmem.host.mcp.tool import ADDS, READS, Argument, Tool
from fleetmem.host.recall.continuity import task_entry
from fleetmem.host.recall.packet import Entry

_NOBODY = "nobody"


def set_objective(caller: Caller, text: str) -> str:
    """Set this project's objective."""
    return replies.written(caller.project_memory.set_objective(text), "Set")


def add_task(
    caller: Caller,
    title: str,
    description: str | None = None,
    goal: str | None = None,
    assignee: str | None = None,
) -> str:
    """Add a task to this project."""
    receipt = caller.project_memory.add_task(title, description, goal, assignee)
    return replies.written(receipt, "Added")


def update_task(
    caller: Caller,
    id: str,
    status: str | None = None,
    summary: str | None = None,
    title: str | None = None,
    assignee: str | None = None,
) -> str:
    """Take, close or change a task."""
    if not (status or summary or title or assignee):
        raise FleetmemError(
            "There is nothing to update.", "Give a status, summary, title or assignee."
        )
    assignee = "" if assignee == _NOBODY else assignee
    receipt = caller.project_memory.update_task(id, status, assignee, title, summary)
    return replies.written(receipt, "Updated")


def list_tasks(caller: Caller, status: str | None = None) -> str:
    """Show the objective and the open tasks."""
    state = caller.project_memory.project_state()
    entries = [Entry("Objective", state.objective, "asked for")] if state.objective else []
    for task in state.tasks:
        if status in ("all", task.status) or (status in (None, "open") and task.is_open):
            entries.append(task_entry("Tasks", task, "asked for"))
    return replies.recalled(caller, entries, "This project has no objective and no such tasks.")


def wrap_up(
    caller: Caller,
    summary: str,
    next_steps: Sequence[str] = (),
    decisions: Sequence[str] = (),
    focus: str | None = None,
) -> str:
    """End work with a summary for the next agent."""
    receipt = caller.project_memory.wrap_up(summary, next_steps, decisions, focus)
    return replies.written(receipt, "Recorded")


TOOLS = [
    Tool(set_objective, ADDS, [Argument("text", required=True)]),
    Tool(
        add_task,
        ADDS,
        [
            Argument("title", required=True),
            Argument("description"),
            Argument("goal"),
            Argument("assignee"),
        ],
    ),
    Tool(
        update_task,
        ADDS,
        [
            Argument("id", required=True),
            Argument("status", choices=tuple(MARKS)),
            Argument("summary"),
            Argument("title"),
            Argument("assignee", f'Or "{_NOBODY}".'),
        ],
    ),
    Tool(list_tasks, READS, [Argument("status", choices=(*MARKS, "all"))]),
    Tool(
        wrap_up,
        ADDS,
        [
            Argument("summary", required=True),
            Argument("next_steps", kind=list),
            Argument("decisions", kind=list),
            Argument("focus"),
        ],
    ),
]
