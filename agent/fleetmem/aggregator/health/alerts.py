"""Alerts through Apprise. Each waits until every address has taken it, and is sent there once."""

from collections.abc import Sequence
from dataclasses import replace

from fleetmem.aggregator.health import incidents
from fleetmem.aggregator.health.model import AGGREGATOR_ID, REGRESSED, Finding
from fleetmem.aggregator.health.state import HealthState, Message, Saved
from fleetmem.aggregator.logs import log
from fleetmem.aggregator.settings import Settings
from fleetmem.aggregator.settings.probes import AlertSettings
from fleetmem.core import digests
from fleetmem.core.durations import MINUTE
from fleetmem.core.home import runs_as
from fleetmem.core.probe_result import FAIL

_UNSENT_KEPT = 20
_LINES_LISTED = 10
_STOP_SYNCS = ("vault", "store", "disk")


def announce(health: HealthState, settings: AlertSettings, title: str, body: str) -> None:
    """For news that no probe carries. It never raises; what cannot be sent now is sent later."""
    if settings.urls:
        with health.locks.health:
            _queue(health.saved, Message(title=title, body=body, kind="warning"))
            health.save()
        deliver(health, settings)


def note(health: HealthState, settings: Settings, findings: Sequence[Finding], now: float) -> None:
    """Queue one alert for all that broke in this run, and one for all that recovered."""
    saved, chosen = health.saved, settings.alerts
    if runs_as() and not health.is_serving:
        return  # someone is looking at a stopped aggregator, which has not recovered
    with health.locks.health:
        _note_outage(saved, findings, settings.verify.interval, now)
        broken: list[tuple[str, str]] = []
        recovered: list[tuple[str, str]] = []
        for finding in findings if chosen.urls else ():
            news = _advance(saved, finding, chosen.after, now)
            name = finding.name
            broken += [_entry(name, r.name, r.detail, r.remedy) for r in news.broken]
            if not saved.failing_since[finding.id]:
                mended = saved.mended.pop(finding.id, [])
                recovered += [(name, f"{name}, {probe}: well again.") for probe in mended]
        if recovered:
            _queue(saved, _message("Recovered", recovered, "success"))
        if broken:
            _queue(saved, _message("Failing", broken, "failure"))
        health.save()


def deliver(health: HealthState, settings: AlertSettings) -> None:
    saved = health.saved
    with health.locks.alerts:
        if not (waiting := list(saved.unsent)):
            return
        faults = send(settings.urls, waiting)
    addresses = set(map(digests.of_value, settings.urls))
    with health.locks.health:
        saved.unsent = [m for m in saved.unsent if not addresses <= set(m.delivered_to)]
        saved.alert_fault = " ".join(faults)
        health.save()


def try_out(settings: AlertSettings) -> list[str]:
    """Send a trial alert to every address, and return what went wrong."""
    trial = [Message(title="fleetmem: Test", body="Alerts will arrive here.", kind="info")]
    return send(settings.urls, trial)


def send(urls: Sequence[str], messages: list[Message]) -> list[str]:
    """Returns what went wrong, for each address that did not take them."""
    faults = [_deliver_to(url, messages, number) for number, url in enumerate(urls, 1)]
    return [fault for fault in faults if fault]


def _note_outage(saved: Saved, findings: Sequence[Finding], interval: float, now: float) -> None:
    """After an outage of ours every host is late, through no fault of its own."""
    for own in (finding for finding in findings if finding.id == AGGREGATOR_ID):
        last_run_at = saved.last_run_at or now
        if any(r.state == FAIL and r.name in _STOP_SYNCS for r in own.results):
            saved.outage_at = saved.blocked_at = now
        elif now - last_run_at > 2 * interval + MINUTE:
            saved.outage_at, saved.blocked_at = now, last_run_at
        saved.last_run_at = now


def _advance(saved: Saved, finding: Finding, after: float, now: float) -> incidents.News:
    # A regression is announced when it is saved.
    results = [r for r in finding.results if not r.detail.startswith(REGRESSED)]
    finding = replace(finding, results=results)
    before, announced = (
        saved.failing_since.get(finding.id, {}),
        saved.announced.get(finding.id, []),
    )
    since = {r.name: min(before.get(r.name, now), now) for r in finding.results if r.state == FAIL}
    is_owed = saved.night_ended_at <= saved.blocked_at
    news = incidents.news_of(finding, announced, since, after, saved.outage_at, is_owed, now)
    saved.failing_since[finding.id] = since
    still_open = [name for name in announced if name not in news.cleared]
    saved.mended[finding.id] = sorted({*saved.mended.get(finding.id, []), *news.cleared})
    saved.announced[finding.id] = still_open + [result.name for result in news.broken]
    return news


def failure_of(name: str, probe: str, detail: str, remedy: str) -> Message:
    return _message("Failing", [_entry(name, probe, detail, remedy)], "failure")


def _entry(name: str, probe: str, detail: str, remedy: str) -> tuple[str, str]:
    return name, f"{name}, {probe}: {detail}\n{remedy}"


def _message(what: str, entries: list[tuple[str, str]], kind: str) -> Message:
    hosts = list(dict.fromkeys(host for host, _ in entries))
    lines = [line for _, line in entries[:_LINES_LISTED]]
    if len(entries) > _LINES_LISTED:
        lines.append(f"And {len(entries) - _LINES_LISTED} more: run `fleetmem verify`.")
    who = ", ".join(hosts) if len(hosts) <= 3 else f"{len(hosts)} hosts"
    return Message(title=f"fleetmem: {what}: {who}", body="\n\n".join(lines), kind=kind)


def _queue(saved: Saved, message: Message) -> None:
    saved.unsent = [*saved.unsent, message][-_UNSENT_KEPT:]


def _deliver_to(url: str, messages: list[Message], number: int) -> str:
    """In order, up to the first failure. The URL is a secret, so a fault names it by its number."""
    import apprise

    digest, sender = digests.of_value(url), apprise.Apprise()
    which = f"Alert address {number} ({url.partition(':')[0]}://)"
    if not sender.add(url):
        return f"{which} is not one that Apprise can use."
    for message in (m for m in messages if digest not in m.delivered_to):
        kind, text = apprise.NotifyType(message.kind), apprise.NotifyFormat.TEXT
        if not sender.notify(message.body, message.title, notify_type=kind, body_format=text):
            log.warning("An alert was not delivered", address=number)
            return f"{which} did not take an alert."
        message.delivered_to.append(digest)
    return ""
