from contextlib import closing

import pytest

from fleetmem.aggregator.api import evaluation, operations
from fleetmem.aggregator.health import alerts, heartbeat, state
from fleetmem.aggregator.probes import run as probe_run
from fleetmem.aggregator.publish import publisher
from fleetmem.core.durations import HOUR, MINUTE
from fleetmem.core.errors import FleetmemError
from tests.support.fleet import free_port
from tests.support.page import write
from tests.support.probing import Inbox, broken_timer, configure, end_sync, enrol, probe


@pytest.fixture
def host(aggregator, inbox):
    configure(aggregator, alerts={"urls": [f"json://{inbox.address}/secret-path"]})
    publisher.publish_all(aggregator)
    enrolled = enrol(aggregator)
    end_sync(aggregator, enrolled)
    return enrolled


def titles_after_run(aggregator, inbox):
    probe_run.verify(aggregator)
    return [alert["title"] for alert in inbox.take()]


def run_for(aggregator, clock, minutes):
    for _ in range(minutes // 10):
        clock.advance(10 * MINUTE)
        probe_run.verify(aggregator, thorough=False)


def test_once_when_it_breaks_and_once_when_it_recovers(aggregator, host, inbox):
    assert titles_after_run(aggregator, inbox) == []
    end_sync(aggregator, host, triggers=broken_timer())
    probe_run.verify(aggregator)
    (alert,) = inbox.take()
    assert (alert["title"], alert["type"]) == ("fleetmem: Failing: desk", "failure")
    assert alert["message"].splitlines() == [
        "desk, triggers: It stopped.",
        "Run `start it` on desk. Then run `fleetmem doctor` on desk.",
    ]
    aggregator.health = state.HealthState(aggregator.locks)  # as a restart does
    assert titles_after_run(aggregator, inbox) == []
    end_sync(aggregator, host)
    assert titles_after_run(aggregator, inbox) == ["fleetmem: Recovered: desk"]
    assert titles_after_run(aggregator, inbox) == []


def test_what_follows_from_a_fault_is_not_news_but_another_fault_is(aggregator, host, inbox, clock):
    end_sync(aggregator, host, triggers=broken_timer())
    run_for(aggregator, clock, 30)
    assert probe(aggregator, "desk", "sync")["state"] == "fail"
    assert len(inbox.take()) == 1
    end_sync(aggregator, host, triggers=broken_timer(), installation={"missing": ["known_hosts"]})
    assert titles_after_run(aggregator, inbox) == ["fleetmem: Failing: desk"]


def test_a_host_recovers_only_as_a_whole_and_a_fault_that_returns_is_news(aggregator, host, inbox):
    damaged = {"installation": {"missing": ["known_hosts"]}}
    for faults, expected in [
        (damaged | {"triggers": broken_timer()}, ["fleetmem: Failing: desk"]),
        (damaged, []),
        (damaged | {"triggers": broken_timer()}, ["fleetmem: Failing: desk"]),
        (damaged, []),
    ]:
        end_sync(aggregator, host, **faults)
        assert titles_after_run(aggregator, inbox) == expected
    end_sync(aggregator, host)
    probe_run.verify(aggregator)
    (alert,) = inbox.take()
    assert alert["message"].count("well again") == 2


@pytest.mark.parametrize("has_good_night", [True, False])
def test_after_an_outage_of_the_vault(aggregator, host, inbox, tmp_path, has_good_night):
    root = aggregator.vault.root
    root.rename(tmp_path / "away")
    operations.dream(aggregator, {}, False)
    assert [alert["title"] for alert in inbox.take()] == ["fleetmem: Failing: aggregator"]
    (tmp_path / "away").rename(root)
    assert titles_after_run(aggregator, inbox) == []
    remedy = probe(aggregator, "aggregator", "nightly")["remedy"]
    assert remedy == "With the vault in place, run `fleetmem dream`."
    if has_good_night:
        operations.dream(aggregator, {}, False)
        assert [alert["title"] for alert in inbox.take()] == ["fleetmem: Recovered: aggregator"]
    operations.dream(aggregator, {"engine": "claude", "program": str(tmp_path / "absent")}, False)
    (alert,) = inbox.take()
    assert alert["message"].startswith("aggregator, nightly:")


def test_warnings_and_optional_probes_send_nothing(aggregator, host, inbox):
    closed = {"port": free_port(), "address": "127.0.0.1", "optional": True}
    aggregator.hosts.set_policy(host, host.policy.changed({"probes": [closed]}))
    end_sync(aggregator, host, version="0.0.1")
    assert titles_after_run(aggregator, inbox) == []


def test_a_new_host_gets_time_for_its_first_sync(aggregator, host, inbox, clock):
    aggregator.hosts.revoke(host)
    enrol(aggregator, "nas")
    assert titles_after_run(aggregator, inbox) == []
    run_for(aggregator, clock, 30)
    assert [alert["title"] for alert in inbox.take()] == ["fleetmem: Failing: nas"]


def test_hosts_get_time_to_catch_up_after_the_aggregator_was_down(aggregator, host, inbox, clock):
    probe_run.verify(aggregator)
    clock.advance(5 * HOUR)
    assert titles_after_run(aggregator, inbox) == []
    run_for(aggregator, clock, 30)
    assert [alert["title"] for alert in inbox.take()] == ["fleetmem: Failing: desk"]


def test_a_fault_may_have_to_last(aggregator, host, inbox, clock):
    configure(aggregator, alerts={"urls": aggregator.settings.alerts.urls, "after": "4m"})
    for fields in ({"triggers": broken_timer()}, {}, {"triggers": broken_timer()}):
        end_sync(aggregator, host, **fields)
        assert titles_after_run(aggregator, inbox) == []
        clock.advance(5 * MINUTE)
    assert titles_after_run(aggregator, inbox) == ["fleetmem: Failing: desk"]


def test_many_faults_make_one_short_alert(aggregator, host, inbox):
    for number in range(12):
        end_sync(aggregator, enrol(aggregator, f"pi{number}"), triggers=broken_timer())
    probe_run.verify(aggregator)
    (alert,) = inbox.take()
    assert alert["title"] == "fleetmem: Failing: 12 hosts"
    assert alert["message"].endswith("And 2 more: run `fleetmem verify`.")


def test_an_address_that_is_down_gets_its_alert_later_and_the_others_not_twice(
    aggregator, host, inbox, capfd
):
    with closing(Inbox()) as flaky:
        flaky.status = 500
        urls = [f"json://{inbox.address}", f"json://{flaky.address}/secret-path"]
        configure(aggregator, alerts={"urls": urls})
        alerts.announce(aggregator.health, aggregator.settings.alerts, "Regressed", "Two probes.")
        found = probe(aggregator, "aggregator", "alerts")
        assert (found["state"], found["detail"]) == (
            "warn",
            "Alert address 2 (json://) did not take an alert.",
        )
        flaky.status = 200
        probe_run.verify(aggregator)
        assert probe(aggregator, "aggregator", "alerts")["state"] == "ok"
        assert len(flaky.take()) == len(inbox.take()) == 1
    assert "secret-path" not in "".join(capfd.readouterr())


def test_a_trial_alert(aggregator, host, inbox):
    assert operations.try_alerts(aggregator) == len(inbox.take()) == 1
    configure(aggregator, alerts={"urls": ["pigeon://loft"]})
    with pytest.raises(FleetmemError, match="not one that Apprise can use"):
        operations.try_alerts(aggregator)


def test_only_a_ping_reaches_the_heartbeat_and_a_failed_one_is_shown(
    aggregator, inbox, monkeypatch
):
    monkeypatch.setattr(heartbeat, "_ATTEMPTS", 1)
    configure(aggregator, alerts={"heartbeat_url": f"http://{inbox.address}/ping/abc"})
    probe_run.verify(aggregator)
    inbox.status = 404
    heartbeat.ping(aggregator.health, aggregator.settings.alerts, aggregator.stopping)
    assert "status 404" in probe(aggregator, "aggregator", "alerts")["detail"]
    inbox.status = 200
    heartbeat.ping(aggregator.health, aggregator.settings.alerts, aggregator.stopping)
    assert probe(aggregator, "aggregator", "alerts")["state"] == "ok"
    assert inbox.take() == ["/ping/abc"]


def test_a_service_that_cannot_start_says_so_once_and_then_its_recovery(stopped, inbox):
    stopped.environ["FLEETMEM_RUNS_AS"] = "service"
    stopped.environ["FLEETMEM_ALERTS__URLS"] = f"json://{inbox.address}/"
    stopped.serve().stop()
    store = stopped.state / "aggregator/store.db"
    whole = store.read_bytes()
    ((page,),) = stopped.query("SELECT rootpage FROM sqlite_master WHERE name = 'hosts'")
    store.write_bytes(whole[: (page - 1) * 4096] + b"U" * 4096 + whole[page * 4096 :])
    for _ in range(2):
        assert "fleetmem restore FILE" in stopped.run("serve", expect=1).stderr
    (alert,) = inbox.take()
    assert "is damaged" in alert["message"]
    store.write_bytes(whole)
    stopped.serve().call("verify.verify")
    assert [alert["title"] for alert in inbox.take()] == ["fleetmem: Recovered: aggregator"]


def test_a_regression_fails_the_probes_but_alerts_only_once(aggregator, host, inbox):
    write(aggregator.vault.root, "Meta/memory.md", "- Jellyfin is on port 8920.\n")
    case = '[{"id": "port", "query": "jellyfin", "target_file": "memory", "expected_all": [8920]}]'
    write(aggregator.vault.root, "Meta/eval-probes.json", case)
    evaluation.run(aggregator, save=True)
    write(aggregator.vault.root, "Meta/memory.md", "- Jellyfin is gone.\n")
    evaluation.run(aggregator, save=True)
    assert probe(aggregator, "aggregator", "eval")["state"] == "fail"
    assert titles_after_run(aggregator, inbox) == ["fleetmem: memory has regressed"]
