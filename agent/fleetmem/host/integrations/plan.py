"""Deciding what one agent's files should become. Nothing here writes."""

from __future__ import annotations

import copy
import os
import re
from typing import Any

from fleetmem.host.integrations import disk
from fleetmem.host.integrations.contract import Piece
from fleetmem.host.integrations.edits import EDITORS
from fleetmem.host.integrations.ledger import Ledger


def place(piece: Piece) -> tuple[str, str, tuple[str, ...]]:
    return piece.path, piece.kind, piece.keys


def resolved(pieces: list[Piece]) -> list[Piece]:
    """Editing the target keeps a symlink, and shows when two agents share one file."""
    return [piece._replace(path=os.path.realpath(piece.path)) for piece in pieces]


class Plan:
    def __init__(self, ledger: Ledger, owner: tuple[str, str | None]) -> None:
        self.before: dict[str, str | None] = {}
        self.memos = copy.deepcopy(ledger.memos)
        self.pieces: list[Piece] = []  # for the ledger
        self.kept: list[str] = []
        self._texts: dict[str, str] = {}
        self._recorded = ledger.wired[owner].pieces if owner in ledger.wired else []
        self._of_others = [
            p for key, wired in ledger.wired.items() if key != owner for p in wired.pieces
        ]

    def install(self, wanted: list[Piece]) -> None:
        places = {place(piece) for piece in wanted}
        for piece in reversed(self._recorded):
            if place(piece) not in places:
                self._drop(piece)
        for piece in wanted:
            self._put(piece)

    def uninstall(self, usual: list[Piece]) -> None:
        """`usual` is what an install would write; it stands in for a lost ledger."""
        for piece in reversed(self._recorded or [p for p in usual if _may_hold_ours(p.path)]):
            self._drop(piece)

    def changes(self) -> dict[str, str | None]:
        """Each file that differs, with its new text, or None to remove it."""
        return {
            path: None if not text and self.memos.get(path, {}).get("created", True) else text
            for path, text in self._texts.items()
            if text != (self.before[path] or "")
        }

    def _put(self, piece: Piece) -> None:
        current = self._read(piece)
        written = [p for p in self._recorded + self._of_others if place(p) == place(piece)]
        if current != piece.content:
            if current is not None and not _is_ours(current, piece, written):
                self.kept.append(
                    f"{_name(piece)} is not as fleetmem wrote it, so it was left alone."
                    " To get the current version, delete it and run `fleetmem install`."
                )
                self.pieces.append(written[0] if written else piece)
                return
            memo = self.memos.setdefault(piece.path, {})
            if self.before[piece.path] is None or "created" not in memo:
                memo["created"] = self.before[piece.path] is None or piece.kind == "file"
            self._texts[piece.path] = EDITORS[piece.kind].put(self._texts[piece.path], piece, memo)
        self.pieces.append(piece)

    def _drop(self, piece: Piece) -> None:
        if any(place(other) == place(piece) for other in self._of_others):
            return
        current = self._read(piece)
        if current is None:
            return
        # An edited hook or server entry goes all the same: the program that it calls is going.
        if current != piece.content and not (self._recorded and _calls_fleetmem(current, piece)):
            self.kept.append(f"{_name(piece)} is not as fleetmem wrote it, so it was not removed.")
            return
        memo = self.memos.setdefault(piece.path, {})
        self._texts[piece.path] = EDITORS[piece.kind].drop(self._texts[piece.path], piece, memo)

    def _read(self, piece: Piece) -> Any:
        if piece.path not in self.before:
            self.before[piece.path] = disk.read_text(piece.path)
            self._texts[piece.path] = self.before[piece.path] or ""
        return EDITORS[piece.kind].read(self._texts[piece.path], piece)


def _may_hold_ours(path: str) -> bool:
    """A file that never names us need not be understood, so a broken one stops no uninstall."""
    try:
        with open(path, "rb") as file:
            return b"fleetmem" in file.read().replace(b"\0", b"").lower()  # UTF-16 too
    except OSError:
        return False


def _is_ours(current: Any, piece: Piece, written: list[Piece]) -> bool:
    if written:
        return any(current == earlier.content for earlier in written)
    # With no record, it is from a fleetmem in another place, or from before the ledger was lost.
    same_shape = not isinstance(current, dict) or set(current) == set(piece.content)
    return same_shape and _calls_fleetmem(current, piece)


def _calls_fleetmem(current: Any, piece: Piece) -> bool:
    call = {"hooks": r"\bhook\b", "mcp": "--agent"}.get(piece.role)
    return bool(call and re.search(rf"(?s)fleetmem.*{call}", str(current)))


def _name(piece: Piece) -> str:
    if piece.kind == "file":
        return piece.path
    what = "block" if piece.kind == "block" else f"entry at {'.'.join(piece.keys)}"
    return f"The fleetmem {what} in {piece.path}"
