"""Keep a project's objective, goals and tasks, in its tasks.md. With no action, list them."""

from __future__ import annotations

import argparse

from fleetmem.cli import memory_link, output
from fleetmem.cli.arguments import add_json_flag, new_parser
from fleetmem.core.memory.tasks import MARKS
from fleetmem.host.memory.api import Memory

_STATUS_ACTIONS = {
    "start": ("doing", "mark a task as in hand, and put this agent on it"),
    "done": ("done", "close a task, which records a fact"),
    "reopen": ("open", "open a task again"),
    "cancel": ("cancelled", "give a task up; no fact is recorded"),
}


def run_raw(argv: list[str]) -> None:
    parser = new_parser("task", __doc__)
    _add_actions(parser)
    has_no_action = not argv or (argv[0].startswith("-") and argv[0] not in ("-h", "--help"))
    _run(parser.parse_args(["list", *argv] if has_no_action else argv))


def _add_actions(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")
    listing = actions.add_parser("list", help="show the objective and the open tasks")
    listing.add_argument("--all", action="store_true", help="closed tasks too")
    add_json_flag(listing)
    objective = actions.add_parser("objective", help="set the current objective")
    objective.add_argument("text", nargs="+", metavar="TEXT")
    add = actions.add_parser("add", help="add a task")
    add.add_argument("title", nargs="+", metavar="TITLE")
    add.add_argument("--description", metavar="TEXT")
    add.add_argument("--goal", metavar="NAME", help="the goal that it is part of")
    add.add_argument("--assignee", metavar="NAME", help="who is on it")
    for name, (status, meaning) in _STATUS_ACTIONS.items():
        _add_update(actions.add_parser(name, help=meaning)).set_defaults(status=status)
    edit = _add_update(actions.add_parser("edit", help="change a task's title or who is on it"))
    edit.set_defaults(status=None)
    for action in actions.choices.values():
        memory_link.add_author_arguments(action)


def _add_update(parser: argparse.ArgumentParser) -> argparse.ArgumentParser:
    parser.add_argument("id", metavar="ID")
    parser.add_argument("--summary", metavar="TEXT", help="what came of it")
    parser.add_argument("--title", metavar="TEXT")
    parser.add_argument("--assignee", metavar="NAME", help="who is on it; '' for nobody")
    return parser


def _run(arguments: argparse.Namespace) -> None:
    memory = memory_link.open_memory(arguments)
    if arguments.action == "list":
        _list(memory, arguments.all, arguments.json)
    elif arguments.action == "objective":
        memory_link.show(memory.set_objective(memory_link.text_of(arguments.text)), "the objective")
    elif arguments.action == "add":
        title = memory_link.text_of(arguments.title)
        receipt = memory.add_task(title, arguments.description, arguments.goal, arguments.assignee)
        memory_link.show(receipt, "task")
    else:
        receipt = memory.update_task(
            arguments.id, arguments.status, arguments.assignee, arguments.title, arguments.summary
        )
        memory_link.show(receipt, "task", done="Updated")


def _list(memory: Memory, closed_too: bool, as_json: bool) -> None:
    state = memory.project_state()
    tasks = [task for task in state.tasks if closed_too or task.is_open]
    if as_json:
        rows = [
            {k: v for k, v in task._asdict().items() if k not in ("line", "id_written")}
            for task in tasks
        ]
        output.print_json({"objective": state.objective, "tasks": rows})
        return
    if state.objective:
        print(f"Objective: {state.objective}")
    if not tasks:
        output.notice("This project has no open task. Add one with `fleetmem task add TITLE`.")
    for goal in dict.fromkeys(task.goal for task in tasks):
        of_goal = [task for task in state.tasks if task.goal == goal and task.status != "cancelled"]
        done = sum(task.status == "done" for task in of_goal)
        print(f"\nGoal: {goal} ({done} of {len(of_goal)} done)" if goal else "\nTasks")
        for task in tasks:
            if task.goal == goal:
                who = f" (@{task.assignee})" if task.assignee else ""
                print(f"  [{MARKS[task.status]}] {task.id}  {task.title}{who}")
