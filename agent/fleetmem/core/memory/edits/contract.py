"""What every edit is given and gives back."""

from __future__ import annotations

from typing import Callable, NamedTuple, Optional

from fleetmem.core.memory.change import Change


class Origin(NamedTuple):
    host: str
    session_note: str | None = None  # the path of the note of the author's session


class Edited(NamedTuple):
    text: str  # the same as before if there was nothing to do
    id: str | None = None  # of the item or task
    amended: bool = False  # the item was there already, and got an attribute


# The change, the note's path, its text (None if there is no such note), and the origin.
Edit = Callable[[Change, str, Optional[str], Origin], Edited]
