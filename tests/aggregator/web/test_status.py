"""The overview, the pages of hosts, and the same for machines."""

import time

from prometheus_client.parser import text_string_to_metric_families

from fleetmem.aggregator import nightly
from fleetmem.aggregator.web import activity
from fleetmem.core import times
from fleetmem.core.probe_result import as_optional, fail, ok
from tests.support import local
from tests.support.page import enrol, record, write

STOPPED = fail("timer", "It is stopped.", "It is active.", "Run `fleetmem triggers install`.")


def days_ago(days):
    return times.from_seconds(time.time() - days * 86_400)


def metrics(client):
    return {
        (sample.name.removeprefix("fleetmem_"), *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(client.get("/metrics").text)
        for sample in family.samples
    }


def test_a_new_aggregator_does_not_claim_that_all_is_well(look, client):
    assert "Not checked yet" in look("/").words("verdict")
    assert client.get("/api/status").json()["ok"] is False
    assert ("last_verify_timestamp_seconds",) not in metrics(client)
    assert "No session has arrived yet" in look("/search").text
    assert "No host is enrolled" in look("/drawer", 404).text


def test_a_fault_is_named_with_its_host_and_fix_until_it_is_repaired(aggregator, look, client):
    desk, nas = enrol(aggregator, "desk"), enrol(aggregator, "nas")
    record(aggregator, None, ok("vault", "It is there."))
    record(aggregator, desk, ok("timer", "It is active."))
    record(aggregator, nas, STOPPED)
    page = look("/")
    assert "Needs attention" in page.words("verdict")
    for told in (
        "nas · timer",
        "It is stopped.",
        "It is active.",
        "Run fleetmem triggers install.",
    ):
        assert told in page.words("faults")
    assert "desk" not in page.words("faults")
    assert "Run fleetmem triggers install." in look("/hosts/nas").words("probes")
    answer, gauges = client.get("/api/status").json(), metrics(client)
    assert (answer["ok"], [host["state"] for host in answer["hosts"]]) == (False, ["ok", "failing"])
    assert (gauges["ok",], gauges["host_ok", "desk"], gauges["host_ok", "nas"]) == (0, 1, 0)
    assert gauges["probe_ok", "nas", "false", "timer"] == 0

    record(aggregator, nas, ok("timer", "It is active."))
    page = look("/")
    assert "All is well" in page.words("verdict")
    assert "faults" not in page.texts
    assert "nas timer ok" in page.words("changes")
    assert [mark["class"] for mark in look("/hosts/nas").all("i") if mark] == ["bad", "good"]
    assert (client.get("/api/status").json()["ok"], metrics(client)["ok",]) == (True, 1)


def test_an_optional_probe_only_warns(aggregator, look):
    record(aggregator, enrol(aggregator, "desk"))
    record(aggregator, None, as_optional(fail("omnisearch", "Closed.", "Open.", "Start it.")))
    page = look("/")
    assert "All is well" in page.words("verdict")
    assert "1 warning omnisearch" in page.words("warnings")
    assert "Start it." in look("/aggregator").words("probes")


def test_old_results_are_not_passed_off_as_health(aggregator, look, client):
    record(aggregator, None, ok("vault", "It is there."), at=days_ago(3))
    assert "The probes last ran 3 days ago." in look("/").words("verdict")
    assert metrics(client)["ok",] == 0


def test_a_removed_host_keeps_its_page_and_an_unknown_one_has_none(aggregator, look):
    local.push(aggregator, local.session(title="From long ago"), host="old")
    page = look("/hosts/old")
    assert "removed" in page.words("summary")
    assert "From long ago" in page.words("latest")
    look("/hosts/nobody", 404)


def test_the_chart_counts_each_session_once_on_the_day_it_began(aggregator):
    copied = local.session(started_at=days_ago(0))
    for host, header in [
        ("desk", copied),
        ("nas", copied),
        ("nas", local.session(started_at=days_ago(29), agent="codex")),
        ("nas", local.session(started_at=days_ago(30))),
        ("nas", local.session(started_at=days_ago(-2))),
        ("nas", local.session(started_at=None, updated_at=None)),
    ]:
        local.push(aggregator, header, host=host, publish=False)
    chart = activity.per_day(aggregator)
    assert (chart.series, chart.total) == (["desk", "nas"], 2)
    assert (chart.days[0].counts, chart.days[-1].counts) == ([0, 1], [1, 0])
    of_nas = activity.per_day(aggregator, aggregator.hosts.named("nas"))
    assert (of_nas.series, of_nas.total) == (["claude-code", "codex"], 2)


def test_many_hosts_share_one_colour(aggregator):
    for number in range(9):
        header = local.session(started_at=days_ago(0))
        local.push(aggregator, header, host=f"pi{number}", publish=False)
    chart = activity.per_day(aggregator)
    assert (chart.series[-1], chart.days[-1].counts) == ("others", [1, 1, 1, 1, 1, 4])


def test_the_last_night_and_the_benchmark_are_shown(aggregator, look, client):
    assert "not yet" in look("/").words("night")
    assert "root causes" in look("/").words("night")
    local.push(aggregator, local.session(), local.events("Hello"))
    write(aggregator.vault.root, "Meta/memory.md", "- Jellyfin is on port 8920.\n")
    probe = '[{"id": "port", "query": "jellyfin", "target_file": "memory", "expected_all": [8920]}]'
    write(aggregator.vault.root, "Meta/eval-probes.json", probe)
    nightly.run(aggregator, aggregator.settings.dream)
    assert "2 of 2" in look("/").words("benchmark")

    write(aggregator.vault.root, "Meta/memory.md", "- Jellyfin is gone.\n")
    nightly.run(aggregator, aggregator.settings.dream)
    page, gauges = look("/"), metrics(client)
    assert "Cycle #2" in page.words("night")
    assert "at-dream-cycle-2" in look("/notes/Meta/dream-journal.md").texts
    assert "1 of 2" in page.words("benchmark")
    assert "Regressed port" in page.words("benchmark")
    assert page.all("polyline")[0]["points"].split() == ["0.0,0", "100.0,50"]
    assert (gauges["benchmark_passed",], gauges["benchmark_probes",]) == (1, 2)
    assert client.get("/api/status").json()["nightly"]["cycle"] == 2


def test_without_the_vault_the_status_still_shows_and_notes_say_why(aggregator, look, client):
    enrol(aggregator, "desk")
    local.push(aggregator, local.session(title="Kept in the store"))
    aggregator.vault.root.rename(aggregator.vault.root.with_name("unmounted"))
    assert "Kept in the store" in look("/").text
    assert metrics(client)["sessions",] == 1
    for path in ("/notes/Meta/memory.md", "/search?q=kept", "/drawer"):
        assert str(aggregator.vault.root) in look(path, 503).words("problem")
