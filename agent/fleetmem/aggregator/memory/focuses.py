"""Which project each agent's focus was set in, so that it can be forgotten with that project."""

from functools import partial

from fleetmem.aggregator.memory import item_records, old_versions
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.store import Store, ledger
from fleetmem.core.memory import note_paths, states
from fleetmem.core.memory.erased import words_digest
from fleetmem.core.memory.outline import Outline
from fleetmem.core.vault_paths import is_inside

_ORIGINS = "focus_origins"  # in the store: by note and host, hashes of the project and the focus


def record(store: Store, path: str, host: str, project: str | None, focus: str) -> None:
    origins = store.get(_ORIGINS) or {}
    origins[ledger.digest_of(f"{path} {host}")] = [
        ledger.digest_of(project or ""),
        words_digest(focus),
    ]
    store.set(_ORIGINS, origins)


def move(store: Store, old: str, new: str) -> None:
    renamed = {ledger.digest_of(old): ledger.digest_of(new)}
    origins = (store.get(_ORIGINS) or {}).items()
    store.set(_ORIGINS, {key: [renamed.get(of, of), focus] for key, (of, focus) in origins} or None)


def forget(aggregator: Aggregator, project: str) -> int:
    """Returns how many went. A focus that a person has reworded since is theirs, and stays."""
    origins, wanted = aggregator.store.get(_ORIGINS) or {}, ledger.digest_of(project)
    digests = {focus for origin, focus in origins.values() if origin == wanted}
    if not digests:
        return 0
    erased: set[tuple[str, str]] = set()

    def without(path: str, text: str | None) -> str | None:
        outline = Outline(text or "")
        for section in reversed(outline.sections):
            for bullet in reversed(outline.bullets(section)):
                focus = states.value_of("Focus", bullet.text)
                if focus and words_digest(focus) in digests:
                    outline.remove([bullet])
                    erased.add((path, section.title))
        return text and outline.text

    query = "SELECT path FROM seen_notes WHERE instr(path, ?) = 1"
    for path in aggregator.store.column(query, f"{note_paths.STATES}/"):
        item_records.erase_in_note(aggregator, path, partial(without, path))
    count = len(erased)
    old_versions.rewrite(
        aggregator,
        lambda path, text: (
            path,
            (without(path, text) or "") if is_inside(path, note_paths.STATES) else text,
        ),
    )
    aggregator.store.set(_ORIGINS, {key: o for key, o in origins.items() if o[0] != wanted})
    return count
