"""Tools that write to the memory."""

from __future__ import annotations

from collections.abc import Sequence

from fleetmem.core.errors import FleetmemError
from fleetmem.core.memory import categories
from fleetmem.core.memory.item import LESSON_SCOPES, SCOPES
from fleetmem.host.mcp.caller import Caller
from fleetmem.host.mcp.replies import written
from fleetmem.host.mcp.tool import ADDS, ALTERS, Argument, Tool


def append_fact(
    caller: Caller,
    text: str,
    scope: str = "global",
    category: str | None = None,
    role: str | None = None,
    cues: Sequence[str] = (),
) -> str:
    """Store a lasting fact, decision or preference for every agent on every host. Use it when told
    to remember something."""
    if scope == "session" and not caller.session:
        raise FleetmemError(
            "It is not clear which session this is: that takes fleetmem's hooks, and only one "
            "session of this agent at work in the project.",
            "Use the scope project instead.",
        )
    memory = caller.project_memory if scope == "project" else caller.memory
    return written(memory.add_fact(text, scope, category, role, cues), "Stored")


def add_lesson(
    caller: Caller,
    text: str,
    topic: str | None = None,
    scope: str = "global",
    cues: Sequence[str] = (),
    on: str | None = None,
    guard: str | None = None,
) -> str:
    """Store a rule learned from a corrected mistake, so that no agent repeats it."""
    memory = caller.project_memory if scope == "project" else caller.memory
    said = written(memory.add_lesson(text, topic, scope, cues, on, guard), "Stored")
    if guard:
        said += " A guard given here stops nothing until the user approves it in `fleetmem review`."
    return said


def forget(caller: Caller, id: str) -> str:
    """Erase a fact or lesson that is wrong or out of date, on every host."""
    return written(caller.memory.forget(id), "Forgotten")


def log_action(caller: Caller, text: str) -> str:
    """Add a line to the audit trail after changing a machine or a service."""
    return written(caller.memory.log(text), "Logged")


def update_state(
    caller: Caller,
    focus: str | None = None,
    milestones: Sequence[str] = (),
    reminders: Sequence[str] = (),
    done: Sequence[str] = (),
) -> str:
    """Update this agent's working state on this host, which later sessions start with."""
    if not (focus or milestones or reminders or done):
        raise FleetmemError(
            "There is nothing to update.", "Give a focus, milestones, reminders or done."
        )
    return written(caller.memory.update_state(focus, milestones, reminders, done), "Updated")


_CUES = Argument("cues", "Three things a user might type when it matters, in other words.", list)
TOOLS = [
    Tool(
        append_fact,
        ADDS,
        [
            Argument("text", "One sentence that makes sense on another machine.", required=True),
            Argument(
                "scope",
                "global (the default): the whole lab. project: recalled only in this project. "
                "user: how the person works.",
                choices=SCOPES,
            ),
            Argument("category", "Guessed if left out.", choices=tuple(categories.HEADINGS)),
            Argument("role", "Whose memory it is, such as reviewer; for scope project or agent."),
            _CUES,
        ],
    ),
    Tool(
        add_lesson,
        ADDS,
        [
            Argument("text", "One imperative sentence with its reason.", required=True),
            Argument("topic", "The heading to file it under, such as Docker."),
            Argument("scope", "Default: global.", choices=LESSON_SCOPES),
            _CUES,
            Argument("on", "Its machine."),
            Argument("guard", "Propose blocking a command: zfs destroy *"),
        ],
    ),
    Tool(forget, ALTERS, [Argument("id", "The item's id, such as m-3a9c1f.", required=True)]),
    Tool(log_action, ADDS, [Argument("text", "What, where and why, in a line.", required=True)]),
    Tool(
        update_state,
        ADDS,
        [
            Argument("focus", "What is being worked on; replaces the last."),
            Argument("milestones", "Milestones reached, to add.", list),
            Argument("reminders", "Reminders to add.", list),
            Argument("done", "Reminders to remove, by their words.", list),
        ],
    ),
]
