"""Collection with no command typed. The workstations' timers are daily unless a test says so."""

import fcntl
import json
import time
import uuid
from contextlib import contextmanager

from tests.fleet.lab.waiting import wait_until
from tests.fleet.rollout import DAILY, STATE, add_session, hand_over
from tests.support.stores import AntigravityIndex, AntigravityTranscript

PROMISED_SECONDS = 5


@contextmanager
def timer_every(fleet, host, seconds):
    fleet.fleetmem(host, "triggers", "install", "--interval", str(seconds))
    try:
        yield
    finally:
        fleet.fleetmem(host, "triggers", "install", "--interval", str(DAILY))


def seconds_until(predicate, after):
    started = time.monotonic()
    after()
    wait_until(predicate, 60)
    return time.monotonic() - started


def test_a_commit_to_a_live_database_is_in_the_vault_within_seconds(fleet, record_property):
    with AntigravityIndex(fleet.desk.path()) as index:
        index.add(title="Opens the log")
        fleet.wait_for_vault("Opens the log")
        fleet.wait_until_idle(fleet.desk)
        database = index.path.stat().st_mtime_ns
        title = "Only in the log"
        took = seconds_until(lambda: fleet.in_vault(title), after=lambda: index.add(title=title))
        assert index.path.stat().st_mtime_ns == database
    record_property("seconds", took)
    assert took < PROMISED_SECONDS


def test_the_watch_survives_a_burst_and_then_rests(fleet):
    desk = fleet.desk
    with AntigravityIndex(desk.path()) as index:
        for number in range(1000):
            index.add("burst", title=f"Write {number} of the burst")
            time.sleep(0.008)
        fleet.wait_for_vault("Write 999 of the burst")
        fleet.wait_until_idle(desk)
        index.add(title="After the burst")
        fleet.wait_for_vault("After the burst")
        fleet.wait_until_idle(desk)
        last_sync = desk.path(f"{STATE}/host/last-sync.json").stat().st_mtime_ns
        time.sleep(2)  # long enough for our own reading to start another run, if it did
        assert desk.path(f"{STATE}/host/last-sync.json").stat().st_mtime_ns == last_sync
    assert all(json.loads(fleet.fleetmem(desk, "triggers", "--json").stdout)["parts"].values())


def test_a_new_project_is_watched_from_then_on(fleet):
    session = add_session(fleet.laptop, "First words here.", cwd="/srv/100% new")
    fleet.wait_for_vault("First words here.")
    fleet.wait_until_idle(fleet.laptop)
    session.prompt("Later words here.")
    fleet.wait_for_vault("Later words here.")


def test_a_write_during_a_sync_causes_one_more(fleet):
    laptop = fleet.laptop
    fleet.wait_until_idle(laptop)
    fleet.server.disconnect()  # which holds the sync after it has collected
    try:
        session = add_session(laptop, "Starts the sync.")
        wait_until(lambda: laptop.succeeds("pgrep -x ssh"))
        session.prompt("Written while it ran.")
    finally:
        fleet.server.reconnect()
    fleet.wait_for_vault("Written while it ran.")


def test_the_timer_alone_delivers_a_write_that_no_event_announces(fleet):
    desk = fleet.desk
    transcript = AntigravityTranscript(desk.path()).prompt("Makes the folders.")
    hand_over(desk)
    fleet.fleetmem(desk, "sync")
    fleet.wait_until_idle(desk)
    transcript.prompt("Too deep for the watch.")
    with timer_every(fleet, desk, 10):
        fleet.wait_for_vault("Too deep for the watch.")


def test_a_host_that_was_cut_off_catches_up_by_itself(fleet):
    laptop = fleet.laptop
    last_sync = laptop.path(f"{STATE}/host/last-sync.json")
    fleet.wait_until_idle(laptop)
    laptop.disconnect()
    with timer_every(fleet, laptop, 10):
        try:
            session = add_session(laptop, "Typed on the train.")
            wait_until(lambda: json.loads(last_sync.read_text())["error"], 90)
            wait_until(lambda: list(laptop.path(f"{STATE}/host/outbox").glob("[!.]*")), 90)
            assert not fleet.in_vault("Typed on the train.")
            session.path.unlink()
        finally:
            laptop.reconnect()
        fleet.wait_for_vault("Typed on the train.")


def test_collection_goes_on_after_a_reboot_with_nobody_logged_in(fleet):
    laptop = fleet.laptop
    laptop.reboot()
    wait_until(lambda: laptop.succeeds("systemctl --user is-active fleetmem-sync.path"))
    # The aggregator's probe logs in for a moment.
    wait_until(lambda: laptop.run("loginctl list-sessions --no-legend").stdout == "")
    add_session(laptop, "After the reboot.")
    fleet.wait_for_vault("After the reboot.")


def test_a_stopped_timer_is_reported_with_a_command_that_repairs_it(fleet):
    laptop = fleet.laptop
    laptop.run("systemctl --user stop fleetmem-sync.timer")
    status = json.loads(fleet.fleetmem(laptop, "triggers", "--json", check=False).stdout)
    laptop.run(["env", "-i", "/bin/sh", "-c", status["remedy"]])
    assert status["parts"] == {"linger": True, "timer": False, "watch": True}
    fleet.fleetmem(laptop, "triggers")


def test_busybox_cron_runs_the_sync(fleet):
    log = fleet.nas.path(f"{STATE}/host/last-trigger.log")
    wait_until(log.exists, 130, "cron to fire")
    add_session(fleet.nas, "Collected by cron.")
    # The entry's own command, which saves waiting for another minute.
    entry = fleet.nas.run("crontab -l").stdout.splitlines()[-1]
    fleet.nas.run(["env", "-i", "/bin/sh", "-c", entry.split(maxsplit=5)[5]])
    fleet.wait_for_vault("Collected by cron.", timeout=10)


def test_sync_now_returns_at_once_and_is_not_lost_behind_a_running_sync(fleet):
    nas = fleet.nas
    with nas.path(f"{STATE}/host/sync.lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        add_session(nas, "Asked for while busy.")
        fleet.as_aggregator(nas, "sync")
        assert not fleet.in_vault("Asked for while busy.")
    fleet.wait_for_vault("Asked for while busy.", timeout=20)


def test_a_fact_added_on_one_host_is_injected_on_another_within_seconds(fleet, record_property):
    fact = "Restart the zigbee2mqtt bridge on heron after flashing its coordinator firmware."
    prompt = "How do I flash the coordinator firmware of the zigbee2mqtt bridge on heron?"

    def is_injected():
        payload = json.dumps({"session_id": str(uuid.uuid4()), "cwd": "/", "prompt": prompt})
        hook = ("hook", "claude-code", "UserPromptSubmit")
        return fact in fleet.fleetmem(fleet.nas, *hook, input=payload).stdout

    # The NAS has no watch, and cron's next run must not be what brings the fact.
    wait_until(lambda: 5 < time.time() % 60 < 45)
    assert not is_injected()
    took = seconds_until(is_injected, after=lambda: fleet.fleetmem(fleet.desk, "add-note", fact))
    record_property("seconds", took)
    assert took < PROMISED_SECONDS
