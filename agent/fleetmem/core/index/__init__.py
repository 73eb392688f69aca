"""The index of a vault's notes: search, memory items and recent sessions, in one SQLite file.

Search cuts notes into chunks, so that a new message re-indexes only the last. `shortlist` picks
chunks, and `ranking` scores each by its best window. For a prompt, `relevance` scores items by the
weight of the words that they share with it, scaled by `intent`, and gives none unless the best
reaches a floor.
"""

from fleetmem.core.index.catalog import Hit, Session
from fleetmem.core.index.database import IndexDamaged
from fleetmem.core.index.note_index import NoteIndex

__all__ = ["Hit", "IndexDamaged", "NoteIndex", "Session"]
