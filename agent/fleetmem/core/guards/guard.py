"""One guard, and the quick look that rules most commands out."""

# No postponed annotations: a NamedTuple would compile them, which is slow for a hook.
from typing import TYPE_CHECKING, NamedTuple, Optional

if TYPE_CHECKING:
    from fleetmem.core.memory.item import Item

STRAY = "(stray)"  # the pattern of a guard's line that is no sub-bullet, so that it is reported
HOMES = ("~", "$HOME", "${HOME}")  # in a pattern, each stands for a home folder
_QUOTING = dict.fromkeys(map(ord, "'\"\\"))
_AS_SPACES = dict.fromkeys(map(ord, "*/=:.,@-"), " ")


class Guard(NamedTuple):
    pattern: str
    machine: str = ""  # empty for every machine
    project: Optional[str] = None  # its id; None for every project
    asks: bool = False
    item_id: str = ""
    lesson: str = ""
    path: str = ""  # of the note
    line: int = 0  # the lesson's first


def of_item(item: "Item") -> list[Guard]:
    """Invalid ones too: `stopping.fault_of` tells which."""
    project = {"project": item.owner or "", "session": ""}.get(item.scope)
    lesson = item.id, item.text, item.path, item.first_line
    return [
        Guard(pattern, item.machine, project, item.asks, *lesson)
        for pattern in item.guards.splitlines()
    ]


def pieces(pattern: str) -> list[str]:
    """What any command that matches has somewhere in its text, if only in a variable."""
    program, _, rest = " ".join(pattern.translate(_QUOTING).split()).partition(" ")
    found = f"{program.rpartition('/')[2]} {rest}".translate(_AS_SPACES).split()
    return [piece for piece in found if piece not in HOMES]


def likely(guards: list[Guard], command: str) -> list[Guard]:
    text = command.replace("\\\n", "").translate(_QUOTING)
    return [guard for guard in guards if all(piece in text for piece in pieces(guard.pattern))]
