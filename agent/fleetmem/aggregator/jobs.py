"""All recurring work of a running aggregator.

To add a job, write a function and list it in `add_jobs`.
"""

import time
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta
from functools import partial

from apscheduler.schedulers.base import BaseScheduler

from fleetmem.aggregator import nightly
from fleetmem.aggregator.api import changes
from fleetmem.aggregator.dream import schedule
from fleetmem.aggregator.logs import log
from fleetmem.aggregator.meaning.worker import Worker
from fleetmem.aggregator.memory import user_edits
from fleetmem.aggregator.memory.notify_hosts import HostNotifier
from fleetmem.aggregator.probes import news
from fleetmem.aggregator.probes import run as probe_run
from fleetmem.aggregator.publish import publisher
from fleetmem.aggregator.service import Aggregator
from fleetmem.core.faults import explain_fault

_CATCH_UP_SECONDS = 10

_TELL_EVERY_SECONDS = 0.5  # an agent's write is news without a look
_LOOK_EVERY_SECONDS, _LOOK_AT_LEAST_EVERY_SECONDS = 1, 2
_REST_PER_WORK = 20  # a very large vault is looked at less often
_AFTER_A_BUG_SECONDS = 60

_FIRST_PROBE_SECONDS = 5
_FOLLOW_UP_SECONDS = 2
_FOLLOW_UPS_AT_ONCE = 4  # so that a host which hangs does not keep the others waiting


def add_jobs(scheduler: BaseScheduler, aggregator: Aggregator) -> None:
    now, interval = datetime.now(UTC), aggregator.settings.verify.interval
    first_probe = now + timedelta(seconds=min(_FIRST_PROBE_SECONDS, interval))
    add = partial(scheduler.add_job, args=(aggregator,))
    add(watch_memory)
    add(embed)
    add(catch_up, "interval", seconds=_CATCH_UP_SECONDS, next_run_time=now)
    add(probe_all, "interval", seconds=interval, next_run_time=first_probe)
    add(follow_up, "interval", seconds=_FOLLOW_UP_SECONDS, max_instances=_FOLLOW_UPS_AT_ONCE)
    add(run_if_due, "cron", minute="*", next_run_time=now)


def catch_up(aggregator: Aggregator) -> None:
    """Write the notes that no sync waits for: after a crash, a cut connection or a remount."""
    aggregator.publish_queue.release_abandoned()
    publisher.catch_up(aggregator)


def watch_memory(aggregator: Aggregator) -> None:
    """Polls, since that works on every file system, network shares included."""
    notifier, next_look, had_vault = HostNotifier(aggregator), 0.0, aggregator.vault.is_available()
    while not aggregator.stopping.is_set():
        try:
            # The verdict on a vault that went or came back must not wait for its turn.
            if aggregator.vault.is_available() != had_vault:
                had_vault = not had_vault
                probe_all(aggregator)
            if time.monotonic() >= next_look:
                rest = _look(aggregator)
                next_look = time.monotonic() + rest
            notifier.send()
        except Exception as error:
            aggregator.health.note(error)
            if explain_fault(error) is None:  # faults of the vault or disk are for `verify`
                log.error("Watching memory met a bug", exc_info=error)
                aggregator.stopping.wait(_AFTER_A_BUG_SECONDS)
        aggregator.stopping.wait(_TELL_EVERY_SECONDS)


def _look(aggregator: Aggregator) -> float:
    """Returns the seconds until the next look."""
    began = time.thread_time()
    if user_edits.apply_user_edits(aggregator):
        changes.settle(aggregator)
    changes.take_own(aggregator, [])
    rest = (time.thread_time() - began) * _REST_PER_WORK
    return min(max(_LOOK_EVERY_SECONDS, rest), _LOOK_AT_LEAST_EVERY_SECONDS)


def embed(aggregator: Aggregator) -> None:
    if aggregator.settings.meaning.enabled:
        with closing(Worker(aggregator.meaning, aggregator.catalog, aggregator.stopping)) as worker:
            worker.run()


def probe_all(aggregator: Aggregator) -> None:
    with suppress(probe_run.Stopping):
        probe_run.verify(aggregator, thorough=False)


def follow_up(aggregator: Aggregator) -> None:
    """For hosts that are new, and those whose report changes what is shown of them."""
    if aggregator.health.unrecorded:
        return
    with news.claimed_hosts(aggregator) as due, suppress(probe_run.Stopping):
        if due:
            probe_run.verify(aggregator, only=due)


def run_if_due(aggregator: Aggregator, now: datetime | None = None) -> None:
    """Whether the nightly run is due is worked out afresh each minute, from the store."""
    now = now or datetime.now(UTC)
    settings, store = aggregator.settings.dream, aggregator.store
    last = schedule.baseline(settings, now, schedule.load(store))
    schedule.save(store, last)
    if not schedule.is_due(settings, now, last) or aggregator.locks.dreaming.locked():
        return
    if not schedule.is_hopeless(last):
        schedule.save(store, last._replace(tries=last.tries + 1))
        nightly.run(aggregator, settings, is_scheduled=True)
    if not aggregator.stopping.is_set():
        schedule.save(store, schedule.after_run(settings, now))
