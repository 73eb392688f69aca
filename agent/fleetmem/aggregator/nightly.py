"""The nightly run: prune, dream, back up, evaluate, verify. A failed step stops no other."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from fleetmem.aggregator.backup import bundle
from fleetmem.aggregator.dream import check_proposals, journal, progress, review, status
from fleetmem.aggregator.dream.engines.contract import Stopped
from fleetmem.aggregator.dream.run import Dreamer
from fleetmem.aggregator.evaluation import run as eval_run
from fleetmem.aggregator.faults import explained
from fleetmem.aggregator.health import heartbeat
from fleetmem.aggregator.logs import log
from fleetmem.aggregator.memory import pruning, user_edits
from fleetmem.aggregator.probes import run as probe_run
from fleetmem.aggregator.publish import publisher
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.settings import Settings
from fleetmem.aggregator.settings.dream import HEURISTIC, DreamSettings
from fleetmem.core import times
from fleetmem.core.errors import FleetmemError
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
    hint: str = ""  # what a model would add


def run(aggregator: Aggregator, settings: DreamSettings, is_scheduled: bool = False) -> Report:
    with status.exclusively(aggregator.locks):
        night = _Night(
            aggregator,
            settings,
            status.begin(aggregator.store, aggregator.vault, settings.chosen_engine),
        )
        night.prune()
        with suppress(Exception):  # `evaluate` will tell of it
            eval_run.note_failing(aggregator)
        night.dream()
        if not aggregator.stopping.is_set():
            # Runs by hand must not push the earlier nights' backups out.
            if is_scheduled or not _has_backup_of_today(aggregator.settings):
                night.back_up()
            night.evaluate()
        night.finish()
        if not aggregator.stopping.is_set():
            night.verify()
            if not night.report.faults and not night.report.regression:
                heartbeat.ping(aggregator.health, aggregator.settings.alerts, aggregator.stopping)
    log.info("Dreamed", cycle=night.report.number, faults=len(night.report.faults))
    return night.report


def dry_run(aggregator: Aggregator, settings: DreamSettings) -> Report:
    """The model is asked, and paid, but nothing is written."""
    with status.exclusively(aggregator.locks):
        night = _Night(aggregator, settings, None)
        night.dream()
    return night.report


class _Night:
    def __init__(self, aggregator: Aggregator, settings: DreamSettings, number: int | None) -> None:
        self._aggregator, self._settings = aggregator, settings
        self._dreamer = Dreamer(aggregator, settings, number)
        self._model_name = settings.model
        self._configured = aggregator.settings.dream.chosen_engine  # `setup` may come in mid-run
        self.report = Report(number, changes=self._dreamer.tally.lines)
        if self._configured == HEURISTIC:
            self.report.hint = status.hint_for(settings.chosen_engine)

    def prune(self) -> None:
        with self._step("Old records were not pruned. "):
            pruning.prune(self._aggregator, time.time())

    def dream(self) -> None:
        aggregator, dreamer, engine = self._aggregator, self._dreamer, self._settings.chosen_engine
        with self._step():
            aggregator.vault.require()
            if self.report.number:
                heading = f"Dream Cycle #{self.report.number}"
                journal.append(aggregator, [f"- Started: {journal.now()}"], heading)
                publisher.publish(aggregator)  # so that every session has a note to link to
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
        configured = self._configured
        if engine == HEURISTIC != configured and self._pending(configured):
            cause = (
                f"The run fell back to the heuristic; its sessions stay pending for {configured}."
            )
            self._fail(FleetmemError(cause, "Run `fleetmem dream`."))
        if self.report.number and aggregator.vault.is_available():
            with self._step():
                self.report.changes += check_proposals.propose(aggregator)
                review.write_note(aggregator)
                publisher.publish(aggregator)

    def back_up(self) -> None:
        with self._step("The backup failed. "):
            user_edits.apply_if_vault_is_there(self._aggregator)
            self._tell(f"Backup: {back_up(self._aggregator.settings).name}")

    def evaluate(self) -> None:
        with self._step("Eval did not run. "):
            outcome = eval_run.save(self._aggregator)
            self.report.regression = outcome["regression"]
            self._tell(f"Eval: {outcome['summary']} {outcome['regression']}".strip())

    def verify(self) -> None:
        """After `finish`, since one of its probes is about this very run."""
        with self._step("Verify did not run. "):
            probes = probe_run.verify(self._aggregator)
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
        self._aggregator.health.saved.night_ended_at = time.time()  # `verify` saves it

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
            *([f"Older items that were given cues: {tally.cued}"] if tally.cued else []),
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
            self._aggregator.health.note(error)
            fault = explained(error, "The nightly run")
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


def _has_backup_of_today(settings: Settings) -> bool:
    return any(settings.backup.place.glob(f"nightly-{times.now()[:10]}-*.tar.gz"))


def back_up(settings: Settings) -> Path:
    chosen = settings.backup
    path = chosen.place / f"nightly-{times.now_for_names()}.tar.gz"
    bundle.save(path)
    # Never the new one, even if the clock went back.
    older = sorted(set(chosen.place.glob("nightly-*.tar.gz")) - {path}, reverse=True)
    for surplus in older[chosen.keep - 1 :]:
        surplus.unlink()
    return path
