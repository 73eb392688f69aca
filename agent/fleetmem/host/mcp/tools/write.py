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
    on: str | None = None,
    check: str | None = None,
) -> str:
    """Remember a lasting fact, decision or preference."""
    if scope == "session" and not caller.session:
        raise FleetmemError(
            "It is not clear which session this is: that takes fleetmem's hooks, and only one "
            "session of this agent at work in the project.",
            "Use the scope project instead.",
        )
    memory = caller.project_memory if scope == "project" else caller.memory
    return written(memory.add_fact(text, scope, category, role, cues, on, check), "Stored")


def add_lesson(
    caller: Caller,
    text: str,
    topic: str | None = None,
    scope: str = "global",
    cues: Sequence[str] = (),
    on: str | None = None,
    guard: str | None = None,
) -> str:
    """Store a rule learned from a mistake."""
    memory = caller.project_memory if scope == "project" else caller.memory
    said = written(memory.add_lesson(text, topic, scope, cues, on, guard), "Stored")
    if guard:
        said += " A guard given here stops nothing until the user approves it in `fleetmem review`."
    return said


def forget(caller: Caller, id: str) -> str:
    """Erase a wrong fact or lesson everywhere."""
    return written(caller.memory.forget(id), "Forgotten")


def log_action(caller: Caller, text: str) -> str:
    """Log a change to a machine or service."""
    return written(caller.memory.log(text), "Logged")


def update_state(
    caller: Caller,
    focus: str | None = None,
    milestones: Sequence[str] = (),
    reminders: Sequence[str] = (),
    done: Sequence[str] = (),
) -> str:
    """Update this agent's working state."""
    if not (focus or milestones or reminders or done):
        raise FleetmemError(
            "There is nothing to update.", "Give a focus, milestones, reminders or done."
        )
    return written(caller.memory.update_state(focus, milestones, reminders, done), "Updated")


_CUES = Argument("cues", "3 things a user might type when it matters.", kind=list)
_ON = Argument("on", "Its machine.")
TOOLS = [
    Tool(
        append_fact,
        ADDS,
        [
            Argument("text", "One sentence.", required=True),
            Argument(
                "scope", "Default: global. project: only here. user: how they work.", choices=SCOPES
            ),
            Argument("category", choices=tuple(categories.HEADINGS)),
            Argument("role", "Whose memory, e.g. reviewer."),
            _CUES,
            _ON,
            Argument("check", "There: port:80, unit:NAME or file:/path"),
        ],
    ),
    Tool(
        add_lesson,
        ADDS,
        [
            Argument("text", "One imperative sentence with its reason.", required=True),
            Argument("topic"),
            Argument("scope", choices=LESSON_SCOPES),
            _CUES,
            _ON,
            Argument("guard", "Propose a block, e.g. zfs destroy *"),
        ],
    ),
    Tool(forget, ALTERS, [Argument("id", required=True)]),
    Tool(log_action, ADDS, [Argument("text", required=True)]),
    Tool(
        update_state,
        ADDS,
        [
            Argument("focus"),
            Argument("milestones", kind=list),
            Argument("reminders", kind=list),
            Argument("done", "Reminders to remove.", kind=list),
        ],
    ),
]
