"""What commands can ask of the aggregator. Arguments and results are JSON."""

import inspect
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any, Concatenate

from fleetmem.aggregator import dry_run, nightly
from fleetmem.aggregator.api import evaluation, hosts
from fleetmem.aggregator.api.changes import recover, take_own
from fleetmem.aggregator.dream import approval, check_proposals, progress, review, status, undo
from fleetmem.aggregator.dream import setup as dream_setup
from fleetmem.aggregator.erasure import forget, scrub
from fleetmem.aggregator.health import alerts
from fleetmem.aggregator.memory import moved_projects, native, recall_log, user_edits
from fleetmem.aggregator.memory.permissions import VaultNotes
from fleetmem.aggregator.probes import next_step
from fleetmem.aggregator.probes import run as probe_run
from fleetmem.aggregator.publish import publisher
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.sessions.delete import allow_project, is_forgotten_project
from fleetmem.aggregator.sessions.ingest import ingest
from fleetmem.aggregator.vault import setup, subjects
from fleetmem.aggregator.web import access
from fleetmem.core import times, vault_paths
from fleetmem.core.errors import FleetmemError
from fleetmem.core.home import runs_as
from fleetmem.core.index import nearness
from fleetmem.core.memory import private
from fleetmem.core.notes import escape
from fleetmem.host.memory.status import counts


def submit(aggregator: Aggregator, changes: list[Any]) -> list[dict[str, Any]]:
    return take_own(aggregator, changes)


def read(aggregator: Aggregator, path: str) -> str | None:
    aggregator.vault.require()
    is_shared = aggregator.sharing.allows(
        aggregator.hosts.policy_of(None), vault_paths.checked(path)
    )
    return aggregator.catalog.read(path) if is_shared else None


def paths(aggregator: Aggregator) -> list[str]:
    aggregator.catalog.refresh()
    return sorted(entry.path for entry in aggregator.catalog.after(0) if entry.digest)


def names_in(aggregator: Aggregator, folder: str) -> list[str]:
    aggregator.vault.require()
    return aggregator.vault.names_in(folder)


def project_folder(aggregator: Aggregator, project: str) -> str:
    """Reading gives no project a folder, so one that has none gets a place with nothing in it."""
    moved_projects.follow(aggregator, project)
    nowhere = f"{aggregator.vault.layout.projects}/{escape.file_name(f'(no folder) {project}')}"
    return aggregator.projects.folder_of(project) or nowhere


def note_of_item(aggregator: Aggregator, item_id: str) -> str | None:
    user_edits.apply_user_edits(aggregator)
    return VaultNotes(aggregator).note_of_item(item_id)


def given_to(aggregator: Aggregator, item: str) -> list[list[str]]:
    return recall_log.sessions_given(aggregator.store, item)


def memory_status(aggregator: Aggregator) -> dict[str, Any]:
    with aggregator.index.current() as index:
        holds = counts(index)
    fault = aggregator.store.get(user_edits.FAULT)
    return {"vault": str(aggregator.vault.root), "holds": holds, "fault": fault}


def forget_by_id(aggregator: Aggregator, id: str) -> dict[str, Any]:
    return forget.session_or_project(aggregator, id, host=None)


def allow_forgotten(aggregator: Aggregator, project: str) -> None:
    if not is_forgotten_project(aggregator.ledger, project):
        raise FleetmemError(
            f"No project with the id {project[:200]!r} was forgotten.",
            "Give the id that `fleetmem scan --json` shows for its sessions.",
        )
    allow_project(aggregator.ledger, project)
    native.ask_again(aggregator.store)
    publisher.catch_up(aggregator)


def recover_memory(aggregator: Aggregator, action: str, ids: list[str]) -> dict[str, Any]:
    return recover(aggregator, None, action, ids)


def note_states(aggregator: Aggregator, path: str, number: int | None) -> dict[str, Any]:
    """When each state of a note was seen, newest first; and the text of the one asked for."""
    user_edits.apply_if_vault_is_there(aggregator)
    history = aggregator.history
    note = history.find(path) or history.find(f"{path}.md")
    states = {state.id: state for state in history.states(note) if state.segments} if note else {}
    if not states or number not in (None, *states):
        raise FleetmemError(
            f"No such state of {path[:200]!r} is kept.",
            "Give a note of Meta/ or of a project, and a number that `--history` lists for it.",
        )
    return {
        "states": [{"number": s.id, "at": times.from_seconds(s.at)} for s in states.values()],
        "text": number and private.mask(history.text_of(states[number]) or ""),
    }


def import_sessions(aggregator: Aggregator, pieces: list[tuple[str | None, str]]) -> dict[str, Any]:
    """Each record comes with its host's name. A host that is not enrolled gets no key."""
    by_host: dict[str | None, list[str]] = {}
    for name, record in pieces:
        by_host.setdefault(name, []).append(record)
    stored, forgotten, refused = [], [], []
    for name, batch in by_host.items():
        try:
            host = aggregator.hosts.record(name or aggregator.store.get("own_name") or "imported")
        except FleetmemError as error:
            refused.append(error.cause)
            continue
        receipt = ingest(aggregator, host, "".join(batch).encode(), rules=None)
        stored += [(name, *session) for session in receipt.stored]
        forgotten += [(name, *session) for session in receipt.forgotten]
        refused += [reason for _, reason in receipt.refused]
    return {"stored": stored, "forgotten": forgotten, "refused": refused}


def publish_imported(aggregator: Aggregator) -> bool:
    """False before the first start, when there is no vault yet."""
    if aggregator.vault.marker:
        publisher.publish_all(aggregator)
    return aggregator.vault.marker is not None


def rebuild(aggregator: Aggregator, vault: str | None, new_vault: bool) -> dict[str, Any]:
    if runs_as() and vault and Path(vault) != aggregator.vault.root:
        raise FleetmemError(
            f"This aggregator's {runs_as()} was set up for the vault {aggregator.vault.root}.",
            "Change vault in the inventory, and run the rollout.",
        )
    with aggregator.store.lock:
        previous = aggregator.vault.root
        aggregator.vault.root = Path(vault) if vault else previous
        try:
            if new_vault and not aggregator.vault.is_available():
                setup.claim(aggregator.vault, aggregator.store, aggregator.settings.subfolder)
            publisher.open_vault(aggregator)
            aggregator.vault.require()
        except (FleetmemError, OSError):
            aggregator.vault.root = previous
            raise
        publisher.queue_everything(aggregator)
    return {"vault": str(aggregator.vault.root), "written": publisher.publish_all(aggregator)}


def plan_rebuild(aggregator: Aggregator, vault: str | None) -> dict[str, Any]:
    root = Path(vault) if vault else aggregator.vault.root
    return dry_run.plan(aggregator.settings.model_copy(update={"vault": root}))


def nearest(aggregator: Aggregator, query: str) -> dict[str, Any]:
    aggregator.catalog.refresh()
    return aggregator.meaning.nearest(query, nearness.PATIENT_SECONDS)._asdict()


def search(
    aggregator: Aggregator, query: str, limit: int, near: Sequence[Any] = (), **filters: str
) -> list[dict[str, Any]]:
    """`near` is what `nearest` gave."""
    near, read = [nearness.Near(*each) for each in near], aggregator.catalog.reader()
    with aggregator.index.current() as index:
        hits = index.search(query, limit=limit, read=read, near=near, **filters)
    return [hit._asdict() for hit in hits]


def list_changes(aggregator: Aggregator, **which: Any) -> list[dict[str, Any]]:
    with aggregator.index.current() as index:
        return [entry._asdict() for entry in index.logbook(**which)]


def dream(aggregator: Aggregator, overrides: dict[str, Any], dry_run: bool) -> dict[str, Any]:
    settings = aggregator.settings.dream.overridden(overrides)
    return asdict((nightly.dry_run if dry_run else nightly.run)(aggregator, settings))


def set_up_dream(aggregator: Aggregator, given: dict[str, Any], dry_run: bool) -> dict[str, Any]:
    return asdict(dream_setup.set_up(aggregator, given, dry_run))


def dream_status(aggregator: Aggregator) -> dict[str, Any]:
    return status.current(aggregator)._asdict()


def undo_dream(aggregator: Aggregator, number: int | None) -> dict[str, Any]:
    with status.exclusively(aggregator.locks):
        done = undo.undo(aggregator, number)
    evaluation.after_undo(aggregator)
    return done


def retry_dream(aggregator: Aggregator) -> int:
    count = len(progress.set_aside(aggregator.store))
    progress.retry(aggregator.store)
    return count


def list_proposals(aggregator: Aggregator) -> list[dict[str, Any]]:
    if aggregator.vault.is_available():
        check_proposals.flag_failing(aggregator)
    return [
        {
            "number": number,
            "what": review.described(plan),
            "flag": plan.flag,
            "note": aggregator.notes.path_of(subjects.session(plan.session)),
        }
        for number, plan in review.waiting(aggregator.store).items()
    ]


def approve_proposals(aggregator: Aggregator, numbers: list[int]) -> list[str]:
    with status.exclusively(aggregator.locks), aggregator.store.lock:
        outcomes = approval.approve(aggregator, review.chosen(aggregator.store, numbers))
        review.write_note(aggregator)
    publisher.publish(aggregator)
    return outcomes


def reject_proposals(aggregator: Aggregator, numbers: list[int]) -> None:
    with aggregator.store.lock:
        aggregator.vault.require()
        for number, plan in review.chosen(aggregator.store, numbers).items():
            review.reject(aggregator.store, number, plan)
        review.write_note(aggregator)


def verify(aggregator: Aggregator) -> dict[str, Any]:
    with suppress(FleetmemError, OSError):  # the vault's probe tells of it
        user_edits.apply_if_vault_is_there(aggregator)
        aggregator.fact_checks.all()  # so that the dials ask for the newest
    done = probe_run.verify(aggregator)
    states = [
        {"host": finding.name, "state": finding.state} for finding in done.findings if finding.host
    ]
    step = next_step.find(aggregator) if done.ok else None
    return {"ok": done.ok, "probes": done.probes, "hosts": states, "next_step": str(step or "")}


def try_alerts(aggregator: Aggregator) -> int:
    """Returns how many addresses took the alert."""
    remedy = "Set alerts.urls to Apprise URLs that work; then roll out, or restart the aggregator."
    if not aggregator.settings.alerts.urls:
        raise FleetmemError("No address for alerts is set.", remedy)
    if faults := alerts.try_out(aggregator.settings.alerts):
        raise FleetmemError(" ".join(faults), remedy)
    alerts.deliver(aggregator.health, aggregator.settings.alerts)  # those that were waiting
    return len(aggregator.settings.alerts.urls)


def page_link(aggregator: Aggregator) -> str:
    return access.sign_in_link(aggregator.store, aggregator.settings)


# A released command may call any of these, so names and arguments stay as they are.
OPERATIONS: dict[str, Callable[Concatenate[Aggregator, ...], object]] = {
    "dream.run": dream,
    "dream.set_up": set_up_dream,
    "dream.standing": dream_status,
    "dream.reverse": undo_dream,
    "dream.retry": retry_dream,
    "dream.held": list_proposals,
    "dream.approve": approve_proposals,
    "dream.reject": reject_proposals,
    "evaluation.run": evaluation.run,
    "evaluation.replay": evaluation.replay,
    "evaluation.add": evaluation.add,
    "hosts.server_key": hosts.server_key,
    "hosts.enrolled": hosts.enrolled,
    "hosts.machines": hosts.machines,
    "hosts.add": hosts.add,
    "hosts.change": hosts.change,
    "hosts.replace": hosts.replace,
    "hosts.rename": hosts.rename,
    "hosts.remove": hosts.remove,
    "memory.submit": submit,
    "memory.read": read,
    "memory.paths": paths,
    "memory.names_in": names_in,
    "memory.project_folder": project_folder,
    "memory.note_of_item": note_of_item,
    "memory.given_to": given_to,
    "memory.status": memory_status,
    "memory.forget": forget_by_id,
    "memory.allow": allow_forgotten,
    "memory.scrub": scrub.scrub,
    "memory.plan_scrub": scrub.dry_run,
    "memory.recover": recover_memory,
    "memory.record": user_edits.apply_if_vault_is_there,
    "memory.states": note_states,
    "sessions.take_in": import_sessions,
    "sessions.publish": publish_imported,
    "vault.rebuild": rebuild,
    "vault.rehearse": plan_rebuild,
    "vault.changes": list_changes,
    "vault.nearest": nearest,
    "vault.search": search,
    "verify.verify": verify,
    "verify.try_alerts": try_alerts,
    "web.link": page_link,
}


def run(aggregator: Aggregator, operation: str, arguments: dict[str, Any]) -> object:
    try:
        function = OPERATIONS[operation]
        inspect.signature(function).bind(aggregator, **arguments)
    except (KeyError, TypeError) as error:
        raise FleetmemError(
            f"The aggregator does not know the operation {operation} in this form ({error}).",
            "Restart it, so that it runs the same version as this command.",
        ) from None
    return function(aggregator, **arguments)
