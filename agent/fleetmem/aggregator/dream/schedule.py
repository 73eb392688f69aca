"""When the night's run is due. Dates are compared, and never hours added, so clocks may change."""

from datetime import date, datetime, timedelta
from typing import NamedTuple

from fleetmem.aggregator.settings.dream import DreamSettings
from fleetmem.aggregator.store import Store

_MOST_TRIES = 3  # a run that takes the process down must not spend the budget for ever
_ON_TIME = timedelta(hours=1)
_DAY = timedelta(days=1)


class Night(NamedTuple):
    date: str  # the local one of the last run
    tries: int = 0  # that were begun since, and did not end


def load(store: Store) -> Night | None:
    stored = store.get("dream_night")
    return Night(*stored) if stored else None


def save(store: Store, night: Night) -> None:
    store.set("dream_night", list(night))


def latest_night(settings: DreamSettings, now: datetime) -> date:
    """The last local date whose time has come. A skipped time has come once it is past."""
    local = _local(settings, now)
    return local.date() if f"{local:%H:%M}" >= settings.at else local.date() - _DAY


def baseline(settings: DreamSettings, now: datetime, last: Night | None) -> Night:
    """A new aggregator waits for its first night. So does one whose clock was far ahead."""
    if last and last.date <= str(_local(settings, now).date() + _DAY):
        return last
    return Night(str(latest_night(settings, now)))


def is_due(settings: DreamSettings, now: datetime, last: Night) -> bool:
    return last.date < str(latest_night(settings, now))


def is_hopeless(last: Night) -> bool:
    return last.tries >= _MOST_TRIES


def after_run(settings: DreamSettings, now: datetime) -> Night:
    """A run that catches up after downtime stands for today's too."""
    night = latest_night(settings, now)
    is_on_time = latest_night(settings, now - _ON_TIME) < night
    return Night(str(night if is_on_time else _local(settings, now).date()))


def _local(settings: DreamSettings, now: datetime) -> datetime:
    return now.astimezone(settings.time_zone)
