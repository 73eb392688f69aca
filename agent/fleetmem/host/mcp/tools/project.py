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
    """Set this project's current objective. Every agent that starts here is told it."""
    return replies.written(caller.project_memory.set_objective(text), "Set")


def add_task(
    caller: Caller,
    title: str,
    description: str | None = None,
    goal: str | None = None,
    assignee: str | None = None,
) -> str:
    """Add an open task to this project. The answer holds its id."""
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
    """Take a task (status doing), close it (done, with a summary of the result), or change it."""
    if not (status or summary or title or assignee):
        raise FleetmemError(
            "There is nothing to update.", "Give a status, summary, title or assignee."
        )
    assignee = "" if assignee == _NOBODY else assignee
    receipt = caller.project_memory.update_task(id, status, assignee, title, summary)
    return replies.written(receipt, "Updated")


def list_tasks(caller: Caller, status: str | None = None) -> str:
    """Show this project's objective and its open tasks, with their ids and who is on them."""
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
    """End a piece of work: leave a summary and next steps for the next agent, on any host."""
    receipt = caller.project_memory.wrap_up(summary, next_steps, decisions, focus)
    return replies.written(receipt, "Recorded")


TOOLS = [
    Tool(set_objective, ADDS, [Argument("text", "The objective, in a sentence.", required=True)]),
    Tool(
        add_task,
        ADDS,
        [
            Argument("title", "What is to be done, in a line.", required=True),
            Argument("description", "What the next agent needs to know to do it."),
            Argument("goal", "The goal that it is part of."),
            Argument("assignee", "Who is on it."),
        ],
    ),
    Tool(
        update_task,
        ADDS,
        [
            Argument("id", "The task's id, such as t-3a9c1f.", required=True),
            Argument("status", "Its new status.", choices=tuple(MARKS)),
            Argument("summary", "What came of it."),
            Argument("title", "A new title."),
            Argument("assignee", f'Who is on it, or "{_NOBODY}".'),
        ],
    ),
    Tool(list_tasks, READS, [Argument("status", "Default: open.", choices=(*MARKS, "all"))]),
    Tool(
        wrap_up,
        ADDS,
        [
            Argument("summary", "What was done, what was verified, what was not.", required=True),
            Argument("next_steps", "Each specific enough to start on.", list),
            Argument("decisions", "Decisions that are not stored yet, with their reasons.", list),
            Argument("focus", "The new focus of the working state."),
        ],
    ),
]
