"""Pure edits of other programs' files: each changes our piece and no other byte."""

from __future__ import annotations

from typing import Any, Protocol

from fleetmem.host.integrations.contract import Piece
from fleetmem.host.integrations.edits.json_pieces import Entry, Member
from fleetmem.host.integrations.edits.text_pieces import Block, WholeFile
from fleetmem.host.integrations.edits.toml_pieces import Table


class Editor(Protocol):
    """Every method raises FleetmemError, naming file and line, on text that does not parse.

    `memo` is JSON that the ledger keeps for the file: what `drop` needs to undo `put` exactly.
    """

    def read(self, text: str, piece: Piece) -> Any:
        """What stands in the piece's place, or None."""

    def put(self, text: str, piece: Piece, memo: dict[str, Any]) -> str:
        """Add the piece, or replace what stands in its place."""

    def drop(self, text: str, piece: Piece, memo: dict[str, Any]) -> str:
        """Remove a piece that `read` found."""


EDITORS: dict[str, Editor] = {
    "file": WholeFile(),
    "block": Block(),
    "member": Member(),
    "entry": Entry(),
    "table": Table(),
}
