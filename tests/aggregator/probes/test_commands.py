import json

import httpx

from tests.support.damage import damage_table
from tests.support.fleet import TOKEN, Account, wait_until
from tests.support.stores import ClaudeSession


def test_verify_and_doctor_from_enrolment_to_a_damaged_store(stopped, inbox):
    stopped.environ["FLEETMEM_ALERTS__URLS"] = f"json://{inbox.address}"
    stopped.environ["FLEETMEM_VERIFY__INTERVAL"] = "1s"
    served = stopped.serve()
    desk = served.add_host("desk")
    failed = served.run("verify", expect=1)
    assert "desk        never seen" in failed.stdout
    assert "Remedy: Run `fleetmem sync` on desk." in failed.stdout

    ClaudeSession(desk.home).prompt("Hello.")
    desk.sync()
    found = served.json("verify")
    assert found["ok"] is True
    assert {probe["state"] for probe in found["probes"]} == {"ok"}
    assert all({"host", "name", "state", "detail"} <= set(probe) for probe in found["probes"])
    assert "claude-code deletes its sessions after 30 days" in desk.run("doctor").stdout

    # Nobody runs a command: the schedule finds the fault.
    marker = served.vault / ".fleetmem"
    marker.rename(served.folder / "marker")
    wait_until(lambda: inbox.received, what="an alert")
    (served.folder / "marker").rename(marker)
    wait_until(lambda: len(inbox.received) > 1, what="a second alert")
    served.stop()
    assert [alert["type"] for alert in inbox.take()] == ["failure", "success"]

    while_down = served.json("verify")
    assert while_down["ok"]
    assert [p["name"] for p in while_down["probes"] if p["state"] != "ok"] == ["listener"]

    (served.state / "aggregator/store.db").write_bytes(b"not a database" * 500)
    damaged = served.run("verify", "--json", expect=1)
    assert [(p["name"], p["state"]) for p in json.loads(damaged.stdout)["probes"]] == [
        ("store", "fail")
    ]
    assert "fleetmem restore" in damaged.stderr


def test_damage_that_a_sync_meets_is_in_the_verdict_at_once(served):
    def status():
        address, bearer = f"http://{served.web_address}/api/status", f"Bearer {TOKEN}"
        return httpx.get(address, headers={"Authorization": bearer}, trust_env=False).json()

    desk = served.add_host("desk")
    desk.sync()
    served.run("verify")
    assert status()["ok"]
    damage_table(served.state / "aggregator/store.db", "events")
    ClaudeSession(desk.home).prompt("Hello.")
    assert "is damaged" in desk.sync(expect=1).stderr
    assert not status()["ok"]


def test_verify_where_there_is_no_aggregator(tmp_path):
    assert "There is no aggregator" in Account(tmp_path).run("verify", expect=1).stderr
