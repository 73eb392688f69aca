"""Erases again what came back with an older file. The screen has kept it from readers meanwhile."""

from collections.abc import Iterable

from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.vault import subjects
from fleetmem.aggregator.vault.generated import PROPERTIES
from fleetmem.aggregator.vault.screen import Screen
from fleetmem.core.errors import FleetmemError
from fleetmem.core.notes import generated, properties
from fleetmem.core.vault_paths import is_conflict_copy


def erase_again(aggregator: Aggregator, also: Iterable[str] = ()) -> list[str]:
    """In our own folders only. Returns the notes that were edited. Hold the store's lock."""
    paths, aggregator.catalog.returned = {*aggregator.catalog.returned, *also}, set()
    screen, edited = aggregator.screen(), []
    for path in sorted(filter(aggregator.sharing.is_own, paths)):
        try:
            edited += [path] * _erase(aggregator, screen, path)
        except (OSError, FleetmemError):  # it stays behind the screen
            aggregator.vault.require()
    aggregator.vault.flush()
    return edited


def _erase(aggregator: Aggregator, screen: Screen, path: str) -> bool:
    text, subject = aggregator.vault.read(path) or "", aggregator.notes.subject_at(path)
    kind = properties.read(text).get("fleetmem_type")
    if subject and (screen.is_older(path, text) or screen.erased.covers(text)):
        # Not empty, which would let the old text through the screen until it is replaced.
        aggregator.store.execute("UPDATE notes SET digest = 'older' WHERE path = ?", path)
        aggregator.publish_queue.add(subject)
    elif kind and screen.erased.covers(text):
        aggregator.notes.remove_file(path, None, is_session=kind == "session")
    elif kind not in (None, "session") and _is_spare(screen, path, text):
        aggregator.notes.remove_file(path, None, is_session=False)
    elif kind == "session" and (name := screen.erased.erase_secrets(path)) != path:
        # The session's own note was renamed, so this is a second one.
        is_spare = generated.is_unedited(text) and not generated.leftovers(text, None, PROPERTIES)
        aggregator.vault.update(path, lambda _: None if is_spare else screen.clean(path, text))
        if not is_spare:
            aggregator.notes.set_aside(path, name.rpartition("/")[2].removesuffix(".md"))
    elif screen.erased.covers(text):
        days = aggregator.store.column("SELECT day FROM seen_items WHERE path = ?", path)
        aggregator.publish_queue.add(*map(subjects.day, filter(None, days)))
        for table in ("seen_notes", "seen_items", "seen_checks"):  # it leaves no history
            aggregator.store.execute(f"DELETE FROM {table} WHERE path = ?", path)
        return aggregator.vault.update(path, lambda _: None)
    else:
        return aggregator.vault.update(path, lambda text: text and screen.clean(path, text))
    return False


def _is_spare(screen: Screen, path: str, text: str) -> bool:
    """An old listing that holds nothing of the user's. A project is found by its index.md."""
    is_index = properties.read(text).get("fleetmem_type") == "project"
    is_needed = is_index and not is_conflict_copy(path)
    return screen.is_older(path, text) and generated.is_unedited(text) and not is_needed
