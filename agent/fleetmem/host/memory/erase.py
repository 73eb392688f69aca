"""Takes what was erased out of what only this host holds. The replica follows the vault."""

from __future__ import annotations

import json
import os
from contextlib import suppress
from typing import TYPE_CHECKING

from fleetmem.core import files, vault_paths
from fleetmem.core.home import host_path
from fleetmem.core.index import NoteIndex
from fleetmem.host.memory import overlay, queue
from fleetmem.host.replica.pull import index_path
from fleetmem.host.replica.store import files_under, rescued_root, set_aside_root

if TYPE_CHECKING:
    from fleetmem.core.memory.erased import Erased
    from fleetmem.core.memory.erasing import Eraser


def erase_secrets(fingerprints: list[str]) -> None:
    """Call it with the sync lock held."""
    from fleetmem.core.memory import erasing  # slow to import, and few syncs erase anything

    erase = erasing.of_fingerprints(fingerprints)
    queue.rewrite(lambda record: erasing.within(record, erase))
    for folder in (set_aside_root(), rescued_root(), host_path("hooks")):
        erase_in_folder(folder, erase)
    with NoteIndex(index_path()) as index:
        overlay.reindex(index, afresh=True)
        index.purge()


def erase_secrets_set_aside(fingerprints: list[str]) -> None:
    from fleetmem.core.memory import erasing

    erase_in_folder(set_aside_root(), erasing.of_fingerprints(fingerprints))


def erase_in_kept_notes(ledgers: list[str]) -> None:
    """Edits that were set aside, and rescued memory, may be older than a `forget`."""
    kept = [(top, file) for top in (set_aside_root(), rescued_root()) for file in files_under(top)]
    if not kept:
        return
    erased = erased_by(ledgers)
    for top, file in kept:
        path = os.path.relpath(file, top).partition("/")[2]
        with suppress(vault_paths.NotText):
            text = vault_paths.decode(path, files.read_bytes(file) or b"")
            if erased.covers(text):
                files.remove(file)
            elif (cleaned := erased.clean(path, text)) != text:
                files.write_atomic(file, cleaned.encode())


def erased_by(ledgers: list[str]) -> Erased:
    from fleetmem.core.memory.erased import KINDS, Erased

    entries = [json.loads(line) for text in ledgers for line in text.splitlines()]
    return Erased({kind: [e[1] for e in entries if e[0] == kind and e[2] % 2] for kind in KINDS})


def erase_in_folder(root: str, erase: Eraser) -> None:
    for folder, _, names in os.walk(root, topdown=False):
        for name in names:
            file = os.path.join(folder, name)
            text = (files.read_bytes(file) or b"").decode(errors="surrogateescape")
            erased, target = erase(text), os.path.join(root, erase(os.path.relpath(file, root)))
            if (erased, target) != (text, file):
                files.write_atomic(target, erased.encode(errors="surrogateescape"))
            if target != file:
                files.remove(file)
        if folder != root and not os.listdir(folder):
            os.rmdir(folder)
