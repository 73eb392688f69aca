"""Checks that a person types or the night proposes, and what a machine makes of them."""

import socket
import time

import pytest

from fleetmem.aggregator.api import operations
from fleetmem.aggregator.dream import check_proposals
from fleetmem.aggregator.memory import user_edits
from fleetmem.aggregator.probes import run as probe_run
from fleetmem.core.durations import DAY
from fleetmem.core.memory import fact_checks, items
from fleetmem.host.checks import facts
from tests.support.fleet import free_port
from tests.support.probing import end_sync, enrol, probe

MEMORY = "Meta/memory.md"


def typed(aggregator, text):
    (aggregator.vault.root / "Meta").mkdir(exist_ok=True)
    (aggregator.vault.root / MEMORY).write_text(text)
    user_edits.apply_user_edits(aggregator)


def recalled(aggregator):
    with aggregator.index.current() as index:
        return fact_checks.in_words(index.items()[0].verdict, time.time())


@pytest.mark.parametrize(
    ("line", "check"),
    [
        ("check: port:8920", "port:8920"),
        ("Check: Port 8920", "port:8920"),
        ("**check:** `file:/srv/my_*_file`", "file:/srv/my_*_file"),
        ("check:: unit: jellyfin.service ^ab12", "unit:jellyfin.service"),
        ("check: the oil", ""),
        ("check: port forwarding on the router", ""),
    ],
)
def test_a_check_as_people_type_it(line, check):
    (item,) = items.parse(MEMORY, f"- Jellyfin is up.\r\n\t- on: nas\r\n\t- {line}\r\n")
    assert (item.checks, item.text == "Jellyfin is up.") == (check, bool(check))


def test_a_machine_looks_only_at_itself(tmp_path):
    with socket.create_server(("127.0.0.2", 0)) as other_address:
        wanted = {
            f"port:{other_address.getsockname()[1]}": "passed",
            f"port:{free_port()}": "failing",
            f"file:{tmp_path}": "passed",
            f"file:{tmp_path}/$(touch made)": "failing",
        }
        refused = ["port:router:80", "unit:--root=/", "unit:a; touch made", "file:made", "url:x", 7]
        found = facts.results([*wanted, *refused])
    assert found == {fact_checks.digest(check): state for check, state in wanted.items()}


def test_a_machine_that_is_asleep_leaves_it_unknown(aggregator, clock):
    laptop = enrol(aggregator, "laptop", often_asleep=True)
    typed(aggregator, "- It serves the wiki.\n  - on: laptop\n  - check: port:80\n")
    assert recalled(aggregator) == "result of its check unknown"
    end_sync(aggregator, laptop, facts={fact_checks.digest("port:80"): "failing"})
    assert recalled(aggregator).startswith("check failing since 20")
    assert probe(aggregator, "laptop", "facts")["state"] == "warn"
    clock.advance(DAY)
    probe_run.verify(aggregator)
    assert probe(aggregator, "laptop", "facts")["state"] == "skipped"
    assert recalled(aggregator) == "result of its check unknown"
    assert operations.list_proposals(aggregator) == []


@pytest.mark.parametrize(
    ("lines", "why"),
    [
        (["check: port:80"], "names no machine"),
        (["on: router", "check: port:80"], "which is no host"),
        (["on: nas", "check: port:http"], "not understood"),
    ],
)
def test_a_check_that_no_host_can_make_is_named(aggregator, lines, why):
    enrol(aggregator, "nas")
    typed(aggregator, "\n  - ".join(["- It is up.", *lines]))
    assert why in probe(aggregator, "aggregator", "facts")["detail"]


@pytest.mark.parametrize(
    ("fact", "proposed"),
    [
        ("Jellyfin listens on port 8920 on the NAS.", ("nas", "port:8920")),
        ("Grafana is at http://pi.lan:3000/.", ("pi", "port:3000")),
        ("Backups on nas are run by `restic.timer`.", ("nas", "unit:restic.timer")),
        ("Caddy on the pi reads /etc/caddy/Caddyfile.", ("pi", "file:/etc/caddy/Caddyfile")),
        ("The pi backs up to /tank/pi on the NAS.", None),
        ("Jellyfin listens on port 8920.", None),
        ("Port 8096 is closed on the NAS.", None),
        ("The NAS serves port 80 and port 443.", None),
        ("The NAS reaches the mail relay on port 587.", None),
        ("The NAS starts its scrub at 03:30.", None),
    ],
)
def test_only_a_plain_fact_gets_a_proposal(fact, proposed):
    (item,) = items.parse(MEMORY, f"- {fact}\n")
    assert check_proposals.proposed_for(item, {"nas": ["nas"], "pi": ["pi"]}) == proposed


def test_a_proposal_is_made_once_and_changes_the_note_only_when_approved(aggregator):
    enrol(aggregator, "nas")
    note = "1. Jellyfin listens on port 8920 on the NAS.\n"
    typed(aggregator, note)
    for _ in range(2):
        operations.dream(aggregator, {}, dry_run=False)
    (proposal,) = operations.list_proposals(aggregator)
    assert aggregator.vault.read(MEMORY) == note
    operations.approve_proposals(aggregator, [proposal["number"]])
    assert aggregator.vault.read(MEMORY) == f"{note}   - machine: nas\n   - check: `port:8920`\n"
    assert aggregator.fact_checks.wanted_of(aggregator.hosts.named("nas")) == ["port:8920"]
