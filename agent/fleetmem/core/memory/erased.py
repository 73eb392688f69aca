"""Finds what the ledger says was erased, in a text that is older than the erasure."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from typing import Callable

from fleetmem.core import digests, vault_paths
from fleetmem.core.memory import erasing, items, links
from fleetmem.core.memory.item import Item
from fleetmem.core.memory.outline import Outline
from fleetmem.core.memory.private import Masked
from fleetmem.core.notes import escape, properties

# The ledger's kinds that can be recognised in a note.
SESSION, PROJECT, FORGOTTEN, SECRET = "session", "project", "forgotten", "secret"
KINDS = (SESSION, PROJECT, FORGOTTEN, SECRET)

_OUR_ID = re.compile(r"m-[0-9a-f]{6,}")
_COPY_SUFFIX = re.compile(r" [^/]*\.md$")  # as in "memory 1.md"
_SESSION_NOTE = re.compile(r"\(([0-9a-f]{6})\)(?: part \d+)?$")


def key_of(item: Item) -> str:
    """What the ledger knows a forgotten item by.

    An id of ours covers every wording. Anyone may type the same bullet in another note.
    """
    if item.id_written and _OUR_ID.fullmatch(item.id):
        return digests.of_value(item.id)
    typed_id = items.derived_id(item.text) if item.id_written else item.id
    kind = "fact" if item.scope == "project" else item.kind  # as older ledgers have it
    return digests.of_value([typed_id, kind, item.scope, item.owner])


def words_digest(text: str) -> str:
    return digests.of_value(items.normalized(text))


class Erased:
    """`entries` has the digests in force, by kind. `has_note` says if a link leads anywhere."""

    def __init__(
        self,
        entries: Mapping[str, Collection[str]],
        has_note: Callable[[str], bool] = lambda _: False,
    ) -> None:
        self.is_empty = not any(entries[kind] for kind in KINDS)
        self.erase_secrets = erasing.of_fingerprints(list(entries[SECRET]))
        self._items, self._projects = set(entries[FORGOTTEN]), set(entries[PROJECT])
        self._sessions = {digest[:size] for digest in entries[SESSION] for size in (6, 10, 16)}
        self._has_note = has_note

    def covers(self, text: str) -> bool:
        """Whether the whole note is a forgotten session's, or was made for a forgotten project."""
        found = properties.read(text)
        is_of_project = digests.of_value(found.get("project_id")) in self._projects
        return is_of_project or self.has_session(str(found.get("session_note")))

    def has_session(self, digest: str) -> bool:
        """By the start of its digest, as note names, the dream journal and properties give it."""
        return digest in self._sessions

    def has_item_id(self, item_id: str) -> bool:
        return digests.of_value(item_id) in self._items

    def has_item(self, item: Item) -> bool:
        # Store format 4 knew a forgotten item by its words alone.
        by_words = item.id_written and words_digest(item.text) in self._items
        return by_words or key_of(item) in self._items

    def clean(self, path: str, text: str, project: str | None = None) -> str:
        """Without scrubbed secrets, forgotten items and links to forgotten sessions."""
        if self._items:
            text = self._without_items(vault_paths.original_of(path), text, project)
        if self._sessions:
            text = links.redirect(text, lambda to: None if self.is_forgotten_note(to) else to)
        return self.erase_secrets(text)

    def clean_native(self, text: str, project: str | None) -> str:
        """A native note's own text, without forgotten items. Those are read from its copy."""
        if not self._items:
            return text
        copy = escape.prose(text)
        going = list(filter(self.has_item, items.of_native_text(copy, project)))
        if not going:
            return text
        # Again, since their neighbours may have joined into an item that was forgotten later.
        return self.clean_native(escape.unescape(items.without(copy, going)), project)

    def is_forgotten_note(self, target: str) -> bool:
        ending = _SESSION_NOTE.search(target)
        return bool(ending and self.has_session(ending[1]) and not self._has_note(f"{target}.md"))

    def _without_items(self, path: str, text: str, project: str | None) -> str:
        place = items.place_of(path, text, project)
        place = place or items.place_of(_COPY_SUFFIX.sub(".md", path), text, project)
        if items.is_native(text):
            note = Masked(text)
            found = items.parse(path, note.text)
        # Elsewhere only an id of ours shows that it is the same item. Sessions stay as they are.
        elif place or ("^m-" in text and "fleetmem_id" not in properties.read(text)):
            note = Masked(text)
            blocks = Outline(note.text).blocks()
            found = items.of_blocks(blocks, path, *(place or ("unknown", None)))
        else:
            return text
        going = list(filter(self.has_item, found))
        return note.unmask(items.without(note.text, going)) if going else text
