import json
import time

import pytest

from fleetmem.aggregator.hosts import dial
from fleetmem.aggregator.probes import history
from fleetmem.aggregator.probes import run as probe_run
from tests.support.fleet import free_port
from tests.support.probing import configure, end_sync, enrol, faults, new_key, probe, report_bytes
from tests.support.sshd import answering, saying_nothing

TEN_MEGABYTES = b"x" * 10**7


def reporting():
    return answering(lambda _: report_bytes())


def synced_host(aggregator, name="desk", **policy):
    host = enrol(aggregator, name, **policy)
    end_sync(aggregator, host)
    return host


def test_fifty_hosts_with_five_hanging_take_one_deadline(aggregator, sshd):
    configure(aggregator, verify={"deadline": 8})
    hanging = [None, None, saying_nothing, saying_nothing, saying_nothing]
    for number, behaviour in enumerate(hanging + [reporting()] * 45):
        synced_host(aggregator, f"host{number:02}", **sshd(behaviour).policy)
    began = time.monotonic()
    done = probe_run.verify(aggregator)
    assert time.monotonic() - began < 8 + 5
    assert faults(done) == [(f"host{number:02}", "reachable") for number in range(5)]
    details = [p["detail"] for p in done.probes if p["name"] == "reachable"]
    assert all("accepted the connection but did not answer" in detail for detail in details[:5])
    assert len(details) == 50


def test_a_flood_on_both_streams_ends_and_holds_up_no_other_host(aggregator, sshd):
    synced_host(aggregator, "flood", **sshd(answering(TEN_MEGABYTES, TEN_MEGABYTES)).policy)
    synced_host(aggregator, "quiet", **sshd(reporting()).policy)
    done = probe_run.verify(aggregator)
    assert faults(done) == [("flood", "reachable")]
    assert "over 4 MiB" in next(p["detail"] for p in done.probes if p["state"] == "fail")


def test_a_host_that_drips_bytes_is_cut_off_at_the_deadline(aggregator, sshd):
    def dripping(channel):
        while channel.send(b" "):
            time.sleep(0.05)

    with pytest.raises(dial.Hung):
        dial.run(aggregator.key, enrol(aggregator, **sshd(dripping).policy), "report", 0.5)


def test_a_changed_host_key_is_told_from_a_host_that_is_off(aggregator, sshd):
    policy = sshd(reporting()).policy
    synced_host(aggregator, "changed", **policy | {"host_key": new_key()})
    synced_host(aggregator, "off", **policy | {"address": f"127.0.0.1:{free_port()}"})
    assert "host key of changed" in probe(aggregator, "changed", "reachable")["detail"]
    assert "cannot be reached" in probe(aggregator, "off", "reachable")["detail"]


@pytest.mark.parametrize(
    ("behaviour", "admits", "words"),
    [
        (answering(b""), False, "does not admit the aggregator's key"),
        (answering(b"", b"sh: fleetmem: not found\x1b[2J", 127), True, "exited 127: sh: fleetmem"),
        (answering(b"Welcome!"), True, "not with a report"),
        (answering(b"[1]"), True, "not with a report"),
        (answering(b"[" * 100_000), True, "not with a report"),
    ],
    ids=["key refused", "program gone", "text", "not an object", "deeply nested"],
)
def test_a_bad_answer_is_named(aggregator, sshd, behaviour, admits, words):
    synced_host(aggregator, **sshd(behaviour, admits).policy)
    found = probe(aggregator, "desk", "reachable")
    assert found["state"] == "fail"
    assert words in found["detail"]
    assert found["detail"].isprintable()


def test_a_login_script_may_print_before_the_report(aggregator, sshd):
    synced_host(aggregator, **sshd(answering(lambda _: b"Welcome!\n" + report_bytes())).policy)
    assert probe_run.verify(aggregator).ok


def test_the_host_is_asked_to_run_its_own_inventory_probes_only(aggregator, sshd):
    asked = []
    server = sshd(answering(lambda stdin: asked.append(json.loads(stdin)) or report_bytes()))
    secret = {"url": f"http://127.0.0.1:{free_port()}/?token=private", "optional": True}
    synced_host(aggregator, probes=[{"unit": "jellyfin"}, secret], **server.policy)
    probe_run.verify(aggregator)
    assert asked == [{"probes": [{"unit": "jellyfin"}], "checks": []}]


def test_a_backlog_that_makes_no_progress_fails_with_its_age_and_then_clears(
    aggregator, sshd, clock
):
    backlog = {"batches": 3, "size": 900, "oldest": time.time() - 3 * 3600}
    host = synced_host(
        aggregator, **sshd(answering(lambda _: report_bytes(backlog=backlog))).policy
    )
    clock.advance(5)
    found = probe(aggregator, "desk", "backlog")
    assert found["state"] == "fail"
    assert "the oldest for 3 h" in found["detail"]
    assert history.of_host(aggregator, host).backlog.count == 3
    backlog.update(batches=0, oldest=None)
    assert probe_run.verify(aggregator).ok
    assert history.overview(aggregator).ok
