"""Finds the note that a change belongs in, and checks that its host may write there."""

from fleetmem.aggregator.hosts.registry import Host
from fleetmem.aggregator.memory import item_records, moved_projects
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.vault import subjects
from fleetmem.core.errors import FleetmemError
from fleetmem.core.memory import guarded
from fleetmem.core.memory.change import Change, Refused
from fleetmem.core.memory.erased import key_of
from fleetmem.core.memory.item import Item
from fleetmem.core.vault_paths import is_inside

REVIEW = "Meta/review"
_NEEDS_THE_NOTE = ("write", "append", "forget", "reword")


class VaultNotes:
    def __init__(self, aggregator: Aggregator) -> None:
        self._aggregator = aggregator

    def names_in(self, folder: str) -> list[str]:
        return self._aggregator.vault.names_in(folder)

    def project_folder(self, project: str) -> str:
        """Publishing gives the folder its index.md, or gives the name up if nothing was written."""
        aggregator = self._aggregator
        moved_projects.follow(aggregator, project)
        with aggregator.store.transaction():
            if aggregator.projects.folder_of(project) is None:
                aggregator.publish_queue.add(subjects.project(project), subjects.HISTORY)
            return aggregator.projects.assign(project)

    def note_of_item(self, item_id: str) -> str | None:
        return item_records.note_of_item(self._aggregator, item_id)


def require_writer(host: Host | None) -> None:
    if host and not host.policy.write_memory:
        raise Refused(
            f"The host {host.name} may not change memory.",
            f"To allow it, run `fleetmem hosts set {host.name} --write-memory` on the aggregator.",
        )


def require_writable(aggregator: Aggregator, host: Host | None, change: Change, path: str) -> None:
    """A host that gets no notes may still add to memory, but not change a note of its choice."""
    try:
        if change.kind in _NEEDS_THE_NOTE:
            _require_shared(aggregator, host, change, path)
        aggregator.vault.read(path)
    except FleetmemError as error:  # also a link, a folder or another encoding
        raise Refused(error.cause, error.remedy) from None


def require_unguarded(aggregator: Aggregator, going: list[Item]) -> None:
    """Forgetting an item erases its copies in other notes too, and one may have a guard."""
    keys = set(map(key_of, item_records.guarded_items(aggregator)))
    if not keys.isdisjoint(map(key_of, going)):
        raise guarded.refusal()


def _require_shared(aggregator: Aggregator, host: Host | None, change: Change, path: str) -> None:
    policy = aggregator.hosts.policy_of(host)
    if not aggregator.sharing.allows(policy, path):
        what = path if "path" in change.fields else "That item's note"
        raise Refused(
            f"{what} is not shared with {host.name if host else 'any host'}.",
            "Write under Meta/ or in the project's folder, or opt the folder in with "
            "`fleetmem hosts set NAME --folders FOLDER`.",
        )
    if aggregator.sharing.is_read_only(policy, path):
        raise Refused(
            f"{path} is shared read-only{f' with {host.name}' if host else ''}.",
            "Write under Meta/ or in the project's folder. To allow it, move its folder from "
            "--read-only-folders to --folders in `fleetmem hosts set`.",
        )
    layout = aggregator.vault.layout
    is_reserved = any(is_inside(path, top) for top in (layout.sessions, layout.hosts))
    is_reserved &= aggregator.sharing.is_own(path) and not aggregator.vault.exists(path)
    if is_reserved or is_inside(path.lower(), REVIEW.lower()):
        raise Refused(
            f"Only the aggregator makes notes in {path.rpartition('/')[0]}/.",
            "Write under Meta/ or in the project's reports/ folder.",
        )
