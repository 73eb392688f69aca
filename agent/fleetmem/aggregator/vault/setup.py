"""Takes a folder into use as the vault, and remembers which one that is."""

import os
import shutil
import time
from pathlib import Path

from fleetmem.aggregator.logs import log
from fleetmem.aggregator.settings import Settings
from fleetmem.aggregator.store import Store
from fleetmem.aggregator.vault import marker
from fleetmem.aggregator.vault.disk import Vault
from fleetmem.aggregator.vault.project_folders import ProjectFolders
from fleetmem.core import files, vault_paths
from fleetmem.core.errors import FleetmemError
from fleetmem.core.home import aggregator_path

MEMORY_DUE = "memory_due"  # in the store, until a new vault has been given the memory
DEFAULT_ROOT = "~/fleetmem-vault"


def remembered(settings: Settings, store: Store) -> Vault:
    """The vault that the settings name, or else the one last used. Touches no file."""
    record = store.get("vault")
    root = settings.vault or Path(record["root"] if record else os.path.expanduser(DEFAULT_ROOT))
    return Vault(root, record and marker.Marker.model_validate(record["marker"]))


def marker_for(root: Path, subfolder: str | None) -> marker.Marker:
    """The folder's own marker, or the one that it would be given."""
    if existing := marker.read(root):
        return existing
    unclaimed, layout = Vault(root, None), vault_paths.Layout(subfolder or "")
    occupied = [folder for folder in layout.generated if unclaimed.names_in(folder)]
    return marker.Marker(
        id=os.urandom(8).hex(), subfolder=layout.subfolder, shared_with_user=tuple(occupied)
    )


def is_due(vault: Vault, store: Store) -> bool:
    """At first, and when a store that was just restored is pointed at a new folder."""
    record = store.get("vault")
    if record is None:
        return True
    is_elsewhere = record["root"] != str(vault.root) and not vault.is_available()
    return bool(record.get("restored")) and is_elsewhere


def claim(vault: Vault, store: Store, subfolder: str | None) -> None:
    """Start on a folder that this store has not written before."""
    if subfolder is None and vault.marker and store.get("vault").get("restored"):
        subfolder = vault.marker.subfolder  # as the lost vault had it
    chosen = marker_for(vault.root, subfolder)
    if marker.read(vault.root) is None:
        _snapshot_meta(vault)
        files.make_private_folder(str(vault.root))
        marker.write(vault.root, chosen)
    with store.transaction():
        # Memory that this folder lacks was not deleted by anyone.
        for table in ("notes", "files", "seen_notes", "seen_items", "seen_checks"):
            store.execute(f"DELETE FROM {table}")
        ProjectFolders(store, Vault(vault.root, chosen)).drop_foreign_folders()
        store.set("vault", {"root": str(vault.root), "marker": chosen.model_dump()})
        store.set(MEMORY_DUE, True)
    vault.marker = chosen


def confirm(vault: Vault, store: Store, subfolder: str | None) -> None:
    """Accept a vault that was moved whole. A folder that merely took its place is refused."""
    assert vault.marker
    if subfolder not in (None, vault.marker.subfolder):
        place = vault.marker.subfolder or "the top of the vault"
        raise FleetmemError(
            f"The generated folders are already in {place}, not in {subfolder}.",
            "Drop the subfolder setting: it is chosen once, when a vault is first used.",
        )
    record = store.get("vault")
    if record["root"] != str(vault.root):
        try:
            vault.require()
        except FleetmemError as error:
            remedy = f"The vault in use is {record['root']}: move all of it here. {error.remedy}"
            raise FleetmemError(error.cause, remedy) from None
    if vault.is_available():
        store.set("vault", {"root": str(vault.root), "marker": record["marker"]})


def _snapshot_meta(vault: Vault) -> None:
    notes = [path for path, _ in vault.walk(vault_paths.META)]
    if not notes:
        return
    snapshot = aggregator_path("snapshots", time.strftime("%Y-%m-%d-%H%M%S"))
    for path in notes:
        copy = os.path.join(snapshot, path)
        files.write_atomic(copy, files.read_bytes(f"{vault.root}/{path}") or b"")
        shutil.copystat(vault.root / path, copy)
    log.info("Saved a snapshot of Meta/ before the first write", snapshot=snapshot)
