"""The whole night: dream, back up, evaluate, verify. A step that fails does not stop the next."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from fleetmem.aggregator.backup import nightly
from fleetmem.aggregator.dream import journal, progress, review, status
from fleetmem.aggregator.dream.dreamer import Dreamer
from fleetmem.aggregator.dream.engines.contract import Stopped
from fleetmem.aggregator.dream.settings import HEURISTIC, DreamSettings
from fleetmem.aggregator.evaluation import saving
from fleetmem.aggregator.logs import log
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.verify import alerts, heartbeat
from fleetmem.aggregator.verify import run as verifying
from fleetmem.core import times
from fleetmem.core.errors import FleetmemError
from fleetmem.core.faults import explain_fault
from fleetmem.core.notes import escape

_STOPPED = FleetmemError(
    "The aggregator was stopped in mid-run.", "Run `fleetmem dream`, or wait for the next night."
)


@dataclass
class Report:
    number: int | None
    changes: list[str] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)  # as in the journal
    faults: list[tuple[str, str]] = field(default_factory=list)  # causes and remedies
    warning: str = ""
    regression: str = ""


def is_running() -> bool:
    return status.RUNNING.locked()


@contextmanager
def exclusively() -> Iterator[None]:
    if not status.RUNNING.acquire(blocking=False):
        raise FleetmemError("A cycle is running.", "Wait for it; `fleetmem dream status` shows it.")
    try:
        yield
    finally:
        status.RUNNING.release()


def begin(aggregator: Aggregator, engine: str) -> int:
    """Returns the new cycle's number."""
    with aggregator.store.lock:
        last = aggregator.store.value("SELECT max(number) FROM dream_cycles") or 0
        with suppress(FleetmemError, OSError):  # the dream will say what is wrong with the vault
            last = max(last, journal.last_number(aggregator))
        query = "INSERT INTO dream_cycles (number, engine, started_at) VALUES (?, ?, ?)"
        aggregator.store.execute(query, last + 1, engine, times.now())
    return int(last + 1)


def run(aggregator: Aggregator, settings: DreamSettings, is_scheduled: bool = False) -> Report:
    with exclusively():
        cycle = _Cycle(aggregator, settings, begin(aggregator, settings.chosen_engine))
        cycle.dream()
        if not aggregator.stopping.is_set():
            # Runs by hand must not push the earlier nights' backups out.
            if is_scheduled or not nightly.was_made_today(aggregator):
                cycle.back_up()
            cycle.evaluate()
        cycle.finish()
        if not aggregator.stopping.is_set():
            cycle.verify()
            if not cycle.report.faults and not cycle.report.regression:
                heartbeat.ping(aggregator)
    log.info("Dreamed", cycle=cycle.report.number, faults=len(cycle.report.faults))
    return cycle.report


def rehearse(aggregator: Aggregator, settings: DreamSettings) -> Report:
    """The model is asked, and paid, but nothing is written."""
    with exclusively():
        cycle = _Cycle(aggregator, settings, None)
        cycle.dream()
    return cycle.report


class _Cycle:
    def __init__(self, aggregator: Aggregator, settings: DreamSettings, number: int | None) -> None:
        self._aggregator, self._settings = aggregator, settings
        self._dreamer = Dreamer(aggregator, settings, number)
        self._model_name = settings.model
        self.report = Report(number, changes=self._dreamer.tally.lines)

    def dream(self) -> None:
        aggregator, dreamer, engine = self._aggregator, self._dreamer, self._settings.chosen_engine
        with self._step():
            aggregator.vault.require()
            if self.report.number:
                heading = f"Dream Cycle #{self.report.number}"
                journal.append(aggregator, [f"- Started: {journal.now()}"], heading)
                aggregator.publish()  # so that every session has a note to link to
            self._tell(f"Engine: {engine}")
            if model := dreamer.connect():
                self._model_name, self.report.warning = model.engine.model, model.engine.warning
                self._tell(f"Model: {model.engine.model}")
            if self.report.warning:
                self._tell(f"Warning: {self.report.warning}")
            dreamer.dream()
        self._tell_totals()
        if dreamer.fault:
            self._fail(dreamer.fault)
        configured = aggregator.settings.dream.chosen_engine
        if engine == HEURISTIC != configured and self._pending(configured):
            cause = (
                f"The run fell back to the heuristic; its sessions stay pending for {configured}."
            )
            self._fail(FleetmemError(cause, "Run `fleetmem dream`."))
        if self.report.number and aggregator.vault.is_available():
            with self._step():
                review.write_note(aggregator)
                aggregator.publish()

    def back_up(self) -> None:
        with self._step("The backup failed. "):
            self._tell(f"Backup: {nightly.run(self._aggregator).name}")

    def evaluate(self) -> None:
        with self._step("Eval did not run. "):
            outcome = saving.save(self._aggregator)
            self.report.regression = outcome["regression"]
            self._tell(f"Eval: {outcome['summary']} {outcome['regression']}".strip())

    def verify(self) -> None:
        """After `finish`, since one of its probes is about this very run."""
        with self._step("Verify did not run. "):
            probes = verifying.verify(self._aggregator)
            failing = [f"{p['name']} on {p['host']}" for p in probes.probes if p["state"] == "fail"]
            self._tell("Verify: ok" if probes.ok else f"Verify: FAILED ({', '.join(failing)})")

    def finish(self) -> None:
        budget, faults = self._dreamer.budget, self.report.faults
        self._aggregator.store.execute(
            """UPDATE dream_cycles SET model = ?, finished_at = ?, tokens = ?, cost = ?,
               replayed = ?, problem = ?, remedy = ? WHERE number = ?""",
            *(self._model_name, times.now(), budget.tokens, budget.cost),
            len(self._dreamer.replayed),
            " ".join(cause for cause, _ in faults),
            self._lasting_remedy() if faults else "",
            self.report.number,
        )
        alerts.note_night(self._aggregator)

    def _lasting_remedy(self) -> str:
        """It is shown until a run succeeds, so the vault's remedy is left to the vault's probe."""
        if not self._aggregator.vault.is_available():
            return "With the vault in place, run `fleetmem dream`."
        remedy = " ".join(dict.fromkeys(remedy for _, remedy in self.report.faults))
        return remedy if "`fleetmem dream`" in remedy else f"{remedy} Then run `fleetmem dream`."

    def _tell_totals(self) -> None:
        dreamer, budget, tally = self._dreamer, self._dreamer.budget, self._dreamer.tally
        pending = self._pending(self._settings.chosen_engine)
        aside = len(progress.set_aside(self._aggregator.store))
        self._tell(
            f"Sessions replayed: {len(dreamer.replayed)}; pending: {pending}; set aside: {aside}",
            f"Changes: {tally.changes}; for review: {tally.held}; rejected: {tally.rejected}",
            f"Tokens: {budget.tokens}"
            + " (estimated: the server gave no count)" * budget.is_estimate,
            f"Cost: ${budget.cost:.4f}",
            *([f"Stopped at the cap of {dreamer.cap}; the rest waits."] if dreamer.cap else []),
        )

    def _pending(self, engine: str) -> int:
        return progress.Progress(self._aggregator.store, engine).count_pending()

    @contextmanager
    def _step(self, prefix: str = "") -> Iterator[None]:
        try:
            yield
        except Stopped:
            self._fail(_STOPPED)
        except Exception as error:
            fault = explain_fault(error)
            if fault is None:
                log.error("The nightly cycle met a bug", exc_info=error)
                cause = f"The cycle met a bug ({type(error).__name__})."
                fault = FleetmemError(cause, "The aggregator's log has the traceback.")
            self._fail(FleetmemError(prefix + fault.cause, fault.remedy))

    def _fail(self, fault: FleetmemError) -> None:
        redact = self._aggregator.redactor().redact
        self.report.faults.append((redact(fault.cause), redact(fault.remedy)))
        self._write([f"Error: {fault}"])

    def _tell(self, *lines: str) -> None:
        self.report.lines += lines
        self._write(list(lines))

    def _write(self, lines: list[str]) -> None:
        """A journal that cannot be written has failed the dream already, at its heading."""
        redact = self._aggregator.redactor().redact
        if self.report.number:
            with suppress(FleetmemError, OSError):
                journal.append(self._aggregator, [f"- {escape.inline(redact(t))}" for t in lines])
