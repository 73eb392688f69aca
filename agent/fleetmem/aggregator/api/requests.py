"""What an enrolled host can ask during a sync."""

import json
import time
from collections.abc import Callable
from dataclasses import asdict
from functools import cache, partial
from typing import Any, TypeVar

from fleetmem.aggregator.api import changes, moves
from fleetmem.aggregator.erasure import forget
from fleetmem.aggregator.health.model import HostStatus
from fleetmem.aggregator.hosts.registry import Host
from fleetmem.aggregator.logs import log
from fleetmem.aggregator.memory import native, offers, user_edits
from fleetmem.aggregator.memory.recall_log import record, sessions_given
from fleetmem.aggregator.memory.writer import Writer
from fleetmem.aggregator.probes import checked_facts, history, host_facts, judge, reports
from fleetmem.aggregator.probes.of_host import clock, freshness, key, version
from fleetmem.aggregator.publish import ledger_copy, publisher
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.sessions.ingest import ingest
from fleetmem.core import digests, times, vault_paths
from fleetmem.core.index import nearness
from fleetmem.core.probe_result import DOWN, FAIL, WARN
from fleetmem.core.untrusted_json import UntrustedJson
from fleetmem.core.wire import Message, WireError

_T = TypeVar("_T")
_FILES_PER_PAGE = 5000
_BYTES_PER_REPLY = 2 * 2**20


def push(aggregator: Aggregator, host: Host, message: Message, body: bytes) -> Message:
    """The reply is the acknowledgement, so it follows the commit."""
    with aggregator.store.transaction():
        receipt = ingest(aggregator, host, body, field(message, "rules", str))
        received = aggregator.store.value(
            "UPDATE hosts SET received = received + 1 WHERE id = ? RETURNING received", host.id
        )
    if receipt.refused:
        log.warning("Refused records", host=host.name, count=len(receipt.refused))
    return asdict(receipt) | {"received": received}


def filed(aggregator: Aggregator, host: Host, message: Message, body: bytes) -> Message:
    return moves.filed(aggregator.store, host, field(message, "after", int))


def move(aggregator: Aggregator, host: Host, message: Message, body: bytes) -> Message:
    return moves.take(aggregator, host, field(message, "moves", list))


def list_native(aggregator: Aggregator, host: Host, message: Message, body: bytes) -> Message:
    """The host names its agents' memory files, and is told which of them to send."""
    stamps, is_whole = field(message, "stamps", dict), field(message, "is_whole", bool)
    return {"wanted": native.compare(aggregator, host, stamps, is_whole)}


def push_native(aggregator: Aggregator, host: Host, message: Message, body: bytes) -> Message:
    native.take(aggregator, host, field(message, "files", list))
    return {}


def publish(aggregator: Aggregator, host: Host, message: Message, body: bytes) -> Message:
    """One slice of the work. The host asks again while any is `left`."""
    if message.get("first"):
        with aggregator.store.transaction():
            if aggregator.logbook.take_aliases(host, message.get("aliases")):
                aggregator.archive.work_out_again(aggregator.logbook.sessions_misfiled())
        aggregator.publish_queue.release(host)
        ledger_copy.reconcile(aggregator)
    # Hosts queue here, so that other requests wait for one slice, and not for one of each host's.
    with aggregator.locks.publishing:
        if aggregator.publish_queue.count_due():
            publisher.publish_some(aggregator)
    publisher.finish_erasure(aggregator)
    return {
        "left": aggregator.publish_queue.count_due(),
        "failed": aggregator.publish_queue.errors(host)[:3],
    }


def list_changes(aggregator: Aggregator, host: Host, message: Message, body: bytes) -> Message:
    """What changed after a position; or everything, if the host's `scope` is out of date."""
    after, policy = field(message, "after", int), host.policy
    aggregator.catalog.refresh()
    with aggregator.store.lock:
        share = [policy.vault, policy.shared_folders]
        scope = digests.of_value([aggregator.catalog.generation, *share])
        # A store put back by hand has not reached the position that the host has.
        if after > aggregator.catalog.position:
            aggregator.catalog.start_generation()
            return list_changes(aggregator, host, {"after": 0}, body)
        after = after if message.get("scope") == scope else 0
        page = aggregator.catalog.after(after, _FILES_PER_PAGE)
    return {
        "scope": scope,
        "position": page[-1].position if page else after,
        "files": [
            (path, digest)
            for path, digest, _ in page
            if aggregator.sharing.allows(policy, path, gone=digest is None)
        ],
        "more": len(page) == _FILES_PER_PAGE,
    }


def fetch(
    aggregator: Aggregator, host: Host, message: Message, body: bytes
) -> tuple[Message, bytes]:
    """As many of the files as fit. One that the host may not have reads as absent."""
    contents: list[bytes | None] = []
    size, read = 0, aggregator.catalog.reader()
    for path in field(message, "paths", list)[:_FILES_PER_PAGE]:
        contents.append(_shared_bytes(aggregator, host, vault_paths.checked(path), read))
        size += len(contents[-1] or b"")
        if size > _BYTES_PER_REPLY:
            break
    aggregator.vault.require()  # or the files of an unmounted disk would read as deleted
    sizes = [None if data is None else len(data) for data in contents]
    return {"sizes": sizes}, b"".join(filter(None, contents))


def _shared_bytes(
    aggregator: Aggregator, host: Host, path: str, read: Callable[[str], str | None]
) -> bytes | None:
    if not aggregator.sharing.allows(host.policy, path) or not aggregator.catalog.holds(path):
        return None
    text = read(path)
    return None if text is None else text.encode()


def nearest(aggregator: Aggregator, host: Host, message: Message, body: bytes) -> Message:
    """Where in the host's share a query's meaning is. The text comes from its own replica."""
    allows = cache(partial(aggregator.sharing.allows, host.policy))
    seconds = min(field(message, "seconds", float), nearness.PATIENT_SECONDS)
    return aggregator.meaning.nearest(field(message, "query", str), seconds, allows)._asdict()


def change(aggregator: Aggregator, host: Host, message: Message, body: bytes) -> Message:
    records, behind = field(message, "changes", list), time.time() - field(message, "clock", float)
    return {"receipts": changes.take(Writer(aggregator, host), records, behind)}


def ledger(aggregator: Aggregator, host: Host, message: Message, body: bytes) -> Message:
    """The host returns its copies of the ledger, and is given the current one."""
    for copy in field(message, "copies", list):
        copy = copy if isinstance(copy, dict) else {}
        text, signature = field(copy, "text", str), field(copy, "signature", str)
        ledger_copy.take_from_host(aggregator, host, text, signature)
    is_current = message.get("version") == ledger_copy.version(aggregator.ledger)
    return {} if is_current or host.policy.vault == "none" else ledger_copy.signed(aggregator)


def offer(aggregator: Aggregator, host: Host, message: Message, body: bytes) -> Message:
    """A memory note that the host had before the vault was new or restored."""
    path = vault_paths.checked(field(message, "path", str))
    age = None if message.get("age") is None else field(message, "age", float)
    user_edits.apply_user_edits(aggregator)
    return {"lacking": offers.take(aggregator, host, path, vault_paths.decode(path, body), age)}


def recover(aggregator: Aggregator, host: Host, message: Message, body: bytes) -> Message:
    action, ids = field(message, "action", str), field(message, "ids", list)
    return changes.recover(aggregator, host, action, ids)


def given(aggregator: Aggregator, host: Host, message: Message, body: bytes) -> Message:
    record(aggregator.store, host, field(message, "rows", list))
    return {}


def given_to(aggregator: Aggregator, host: Host, message: Message, body: bytes) -> Message:
    rows = sessions_given(aggregator.store, field(message, "item", str))
    return {"rows": [row for row in rows if host.policy.vault != "none" or row[0] == host.name]}


def forget_session(aggregator: Aggregator, host: Host, message: Message, body: bytes) -> Message:
    return forget.session_or_project(aggregator, field(message, "id", str), host)


def checks(aggregator: Aggregator, host: Host, message: Message, body: bytes) -> Message:
    user_edits.apply_user_edits(aggregator)
    return {"checks": aggregator.fact_checks.wanted_of(host)}


def report(aggregator: Aggregator, host: Host, message: Message, body: bytes) -> Message:
    """The last request of a sync that succeeded."""
    said = _report_in(message)
    with aggregator.store.transaction():
        aggregator.hosts.note_report(host, said)
        reports.follow_sync_line(aggregator.store, host, UntrustedJson(said).record("line"))
        checked_facts.take_results(aggregator, host, UntrustedJson(said), times.now())
        reports.drop_dialled(aggregator.store, host)
        aggregator.health.reported.setdefault(host.id, False)
        return {"lab": _lab_status(aggregator, host)}


def _lab_status(aggregator: Aggregator, host: Host) -> Message:
    """For recall and briefings, as far as the host's share goes."""
    checks = (
        c for c in aggregator.fact_checks.all() if aggregator.sharing.allows(host.policy, c.path)
    )
    failing: dict[str, list[list[str]]] = {}
    for each in aggregator.hosts.enrolled() if host.policy.vault == "own" else [host]:
        for probe in history.probes(aggregator.store, each.id):
            if probe.state in (FAIL, DOWN):
                failing.setdefault(each.name, []).append([probe.name, probe.detail, probe.since])
    return {"verdicts": aggregator.fact_checks.verdicts(checks), "failing": failing}


def examine(aggregator: Aggregator, host: Host, message: Message, body: bytes) -> Message:
    """A report that ends no sync: of `doctor`, a repair or a failure. It counts as a dial's does.

    The reply has the probes of it that need the aggregator's side.
    """
    now, grace = time.time(), aggregator.settings.verify.asleep_grace
    answer = host_facts.Answer(_report_in(message), now)
    reports.keep_dialled(aggregator.store, host, *answer)
    aggregator.health.reported[host.id] = True
    known = host_facts.facts_of(aggregator, host, answer, aggregator.vault.is_available())
    context = judge.context_for(known, grace, now)._replace(where="here")
    results = [probe.judge(known, context, now) for probe in (freshness, key, clock, version)]
    return {"probes": [result._asdict() for result in results if result]}


def fleet_status(aggregator: Aggregator, host: Host, message: Message, body: bytes) -> Message:
    """A host that is given no sessions of others is told about itself only."""
    fleet = history.overview(aggregator, samples=0)
    if host.policy.vault == "own":
        shown, summary = [fleet.aggregator, *fleet.hosts], fleet.summary
    else:
        shown = [history.of_host(aggregator, host, samples=0, with_changes=False)]
        summary = "This host may see only its own status."
    return {
        "summary": summary,
        "checked_at": fleet.checked_at,
        "hosts": list(map(_in_brief, shown)),
    }


def _in_brief(host: HostStatus) -> dict[str, Any]:
    unwell = [asdict(probe) for probe in host.probes if probe.state in (FAIL, WARN, DOWN)]
    return {**asdict(host), "probes": unwell}


def _report_in(message: Message) -> dict[str, Any]:
    said = field(message, "report", dict)
    if len(json.dumps(said)) > reports.MAX_REPORT_CHARS:
        raise WireError(f"A host's report is over {reports.MAX_REPORT_CHARS // 1024} KiB.")
    return said


def field(message: Message, name: str, kind: type[_T]) -> _T:
    value = message.get(name)
    if not isinstance(value, kind):
        raise WireError(f"A request lacks its field {name!r}, or has the wrong type in it.")
    return value


# The reply is a message, or a message and a body. An enrolled host can call nothing else.
REQUESTS: dict[
    str, Callable[[Aggregator, Host, Message, bytes], Message | tuple[Message, bytes]]
] = {
    "push": push,
    "filed": filed,
    "move": move,
    "list_native": list_native,
    "push_native": push_native,
    "publish": publish,
    "list": list_changes,
    "fetch": fetch,
    "nearest": nearest,
    "change": change,
    "ledger": ledger,
    "offer": offer,
    "recover": recover,
    "given": given,
    "given_to": given_to,
    "forget": forget_session,
    "checks": checks,
    "report": report,
    "examine": examine,
    "fleet_status": fleet_status,
}
