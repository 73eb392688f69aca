"""Writes a whole note, or adds to its end. The text is Markdown, and is kept as given."""

from __future__ import annotations

from fleetmem.core.memory.change import Change, Conflict, Refused
from fleetmem.core.memory.edits.contract import Edited, Origin
from fleetmem.core.memory.outline import BULLET
from fleetmem.core.memory.versions import version_of
from fleetmem.core.notes import properties
from fleetmem.core.notes.properties import BOM


def write(change: Change, path: str, text: str | None, origin: Origin) -> Edited:
    new, version = change.fields["text"], change.fields.get("version")
    if text is None:
        if version:
            raise Conflict(
                f"{path} was deleted or moved since it was read.",
                "To make it anew, write it without a version.",
            )
        return Edited(new)
    new = (BOM if text.startswith(BOM) else "") + _with_endings_of(text, new)
    if new == text:
        return Edited(text)
    if "fleetmem_type" in properties.read(text):
        raise Refused(f"{path} is generated, so it cannot be overwritten.", "Append to it instead.")
    if version != version_of(text):
        raise Conflict(
            f"{path} has changed since it was read." if version else f"{path} exists already.",
            "Read it and write again with the version that you read, or append to it.",
        )
    return Edited(new)


def append(change: Change, path: str, text: str | None, origin: Origin) -> Edited:
    text = text or ""
    added = change.fields["text"].strip("\r\n") + "\n"
    old = text.removeprefix(BOM).replace("\r\n", "\n")
    if old:
        last_line = old.removesuffix("\n").rpartition("\n")[2].strip()
        in_list = BULLET.match(last_line) and BULLET.match(added.lstrip())
        in_table = last_line.startswith("|") and added.startswith("|")
        gap = "\n" if last_line and not in_list and not in_table else ""
        added = ("" if old.endswith("\n") else "\n") + gap + added
    return Edited(text + _with_endings_of(text, added))


def _with_endings_of(note: str, text: str) -> str:
    return text.replace("\r\n", "\n").replace("\n", properties.line_ending(note))
