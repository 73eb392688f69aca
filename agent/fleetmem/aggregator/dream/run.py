"""One dream: every pending session in turn, until the work, the budget or the model runs out."""

from functools import cache, partial

from fleetmem.aggregator.archive.model import Session
from fleetmem.aggregator.dream import (
    cues,
    heuristic,
    memory_view,
    progress,
    prompt,
    replay,
    second_opinion,
    similarity,
)
from fleetmem.aggregator.dream.answer import SCHEMA, Answer, parse
from fleetmem.aggregator.dream.apply import VerdictApplier
from fleetmem.aggregator.dream.budget import Budget, CapReached
from fleetmem.aggregator.dream.engines.contract import (
    BadAnswer,
    OutOfRoom,
    SessionFault,
    Stopped,
    TooLong,
)
from fleetmem.aggregator.dream.model_client import LEAST_CONTEXT_TOKENS, Model
from fleetmem.aggregator.dream.planning import MOST_REMOVALS_AT_ONCE, Planner, Verdict
from fleetmem.aggregator.dream.replay import Step
from fleetmem.aggregator.memory.nightly_writer import NightlyWriter
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.settings.dream import HEURISTIC, DreamSettings
from fleetmem.aggregator.vault import subjects
from fleetmem.core.cleaning import clean_text
from fleetmem.core.errors import FleetmemError

_MOST_FAILURES_IN_A_ROW = 5
_HEURISTIC_CHUNK_CHARS = 200_000
_REMOVAL_SHARE = 10  # a cycle may remove one item in this many


class Dreamer:
    """With no cycle's number, nothing is written or remembered."""

    def __init__(self, aggregator: Aggregator, settings: DreamSettings, cycle: int | None) -> None:
        self._aggregator, self._settings, self._is_dry = aggregator, settings, cycle is None
        self._weigh = cache(similarity.weights)
        self._model: Model | None = None
        self._progress = progress.Progress(aggregator.store, settings.chosen_engine)
        self._applier = VerdictApplier(aggregator, settings, cycle)
        self.budget, self.tally = Budget(settings), self._applier.tally
        self.replayed: set[str] = set()
        self.failed: dict[str, BadAnswer] = {}
        self.cap = ""  # the one that ended the run

    def connect(self) -> Model | None:
        """Raises if the engine lacks a setting or its program, even with nothing to dream about."""
        if self._settings.chosen_engine != HEURISTIC:
            self._model = Model(self._aggregator, self._settings, self.budget)
        return self._model

    def dream(self) -> None:
        """Raises `Stopped`, or whatever put the model or the vault out of reach."""
        name = f"{self._settings.chosen_engine} {self._model and self._model.engine.model}"
        if self._model and not self._is_dry:
            progress.retry(self._aggregator.store, unless_failed_with=name)
        in_a_row = 0
        try:
            for identity in self._progress.pending():
                try:
                    self._session(identity)
                    in_a_row *= identity not in self.replayed
                except BadAnswer as fault:
                    self._fail(identity, fault, name)
                    in_a_row += 1
                    if in_a_row == _MOST_FAILURES_IN_A_ROW:
                        return
            if self._model and not self._is_dry:
                self._give_cues(self._model)
        except CapReached as cap:
            self.cap = str(cap)
        finally:
            self._strike()

    def _give_cues(self, model: Model) -> None:
        """After the sessions, with what is left of the budget."""
        aggregator = self._aggregator
        due = cues.lacking(aggregator.store, NightlyWriter(aggregator).items())
        redactor = aggregator.redactor()
        for batch in cues.batches(due, prompt.reply_tokens(model.context_tokens)):
            self._require_go_ahead()
            question = redactor.redact(cues.text(batch))
            try:
                given = model.ask(cues.SYSTEM, question, cues.SCHEMA, cues.parse)
            except BadAnswer as fault:
                self.tally.lines.append(f"No cues were added. {redactor.redact(fault.cause)}")
                return
            with aggregator.store.lock:
                for item in (item for item in batch if given.get(item.id)):
                    self._applier.add_cues(item, [clean_text(c, redactor) for c in given[item.id]])
                cues.mark_asked(aggregator.store, [item.id for item in batch])

    def _session(self, identity: str) -> None:
        self._require_go_ahead()
        aggregator, read_now = self._aggregator, set[bytes]()
        while True:
            with aggregator.store.lock:
                session = aggregator.archive.get(identity)
                if session is None:
                    return
                replayed = self._progress.replayed(identity) | read_now
                events = aggregator.archive.events(identity)
                steps, is_whole = replay.read(events, replayed, aggregator.redactor())
            try:
                for chunk in replay.chunks(steps, self._room(identity)[0]):
                    if not self._chunk(identity, chunk, steps):
                        return
                    read_now |= {step.digest for step in chunk}
            except TooLong:
                if self._model and self._model.shrink():
                    continue
                raise
            if is_whole:
                self._advance(identity, [], session.revision)
                if session.project and not self._is_dry:  # its page shows rules until they are read
                    aggregator.publish_queue.add(subjects.project(session.project))
                return

    def _chunk(self, identity: str, chunk: list[Step], steps: list[Step]) -> bool:
        """False if the session was forgotten meanwhile. No lock is held while the model thinks."""
        self._require_go_ahead()
        aggregator = self._aggregator
        session = aggregator.archive.get(identity)
        if session is None:
            return False
        answer = self._propose(session, chunk)
        sifted = second_opinion.Sifted(answer.proposals)
        if self._model and answer.proposals:
            checked = self._judge(session, chunk, Answer({}, answer.proposals))
            room, redactor = self._room(identity)[0], aggregator.redactor()
            sifted = second_opinion.sift(self._model, checked, steps, room, redactor) or sifted
        left_out = heuristic.left_out(chunk, answer.proposals) if self._model else ()
        with aggregator.store.lock:
            session = aggregator.archive.get(identity)
            if session is None:
                return False
            verdict = self._judge(session, chunk, Answer(answer.recap, [*sifted.left, *left_out]))
            verdict.rejections += sifted.rejections
            verdict.unjudged = sifted.unjudged
            new = [step for step in chunk if step.is_new]
            what = f"steps {new[0].number} to {new[-1].number}"
            self._applier.apply(identity, what, verdict)
            if verdict.is_invented and self._model:
                raise SessionFault(
                    "The model's answer was invented: the session does not show what it claims.",
                    "Use a larger model. The journal says what was wrong with each proposal.",
                )
            self._advance(identity, new, None)
        self.replayed.add(identity)
        return True

    def _propose(self, session: Session, chunk: list[Step]) -> Answer:
        if self._model is None:
            return heuristic.propose(chunk)
        redactor = self._aggregator.redactor()
        related = self._known(session).related(chunk, self._room(session.identity)[1])
        shown = [item._replace(text=redactor.redact(item.text)) for item in related]
        answer = self._model.ask(prompt.SYSTEM, prompt.text(session, chunk, shown), SCHEMA, parse)
        return answer.cleaned(partial(clean_text, redactor=redactor))

    def _judge(self, session: Session, chunk: list[Step], answer: Answer) -> Verdict:
        if not answer.proposals and not answer.recap:
            return Verdict()
        memory = self._known(session)
        allowed = max(2 * MOST_REMOVALS_AT_ONCE, len(memory.items) // _REMOVAL_SHARE)
        return Planner(session, chunk, memory, allowed - self.tally.removed).judge(answer)

    def _known(self, session: Session) -> memory_view.MemoryView:
        return memory_view.observe(self._aggregator, session, self._settings.curate, self._weigh)

    def _room(self, identity: str) -> tuple[int, int]:
        """A session that failed before is tried in smaller chunks."""
        if self._model is None:
            return _HEURISTIC_CHUNK_CHARS, 0
        tokens = self._model.context_tokens >> self._progress.strikes(identity)
        return prompt.room(max(tokens, LEAST_CONTEXT_TOKENS))

    def _require_go_ahead(self) -> None:
        if self._aggregator.stopping.is_set():
            raise Stopped
        if self.replayed or self.failed:
            self.budget.require_time()

    def _advance(self, identity: str, steps: list[Step], revision: int | None) -> None:
        if not self._is_dry:
            self._progress.advance(identity, (step.digest for step in steps), revision)

    def _fail(self, identity: str, fault: BadAnswer, model: str) -> None:
        self.failed[identity] = fault
        cause = self._aggregator.redactor().redact(fault.cause)
        with self._aggregator.store.lock:
            if not self._is_dry and self._aggregator.archive.get(identity):
                self._progress.fail(identity, cause, model)
                self._applier.record(identity, f"failed, and stays pending. {cause}", [])

    def _strike(self) -> None:
        """A model that answers nobody, as when it is logged out, is no session's fault."""
        for identity, fault in self.failed.items():
            is_to_blame = isinstance(fault, SessionFault) or self.replayed
            if is_to_blame and not (self._is_dry or isinstance(fault, OutOfRoom)):
                self._progress.strike(identity)

    @property
    def fault(self) -> FleetmemError | None:
        """What to say of the sessions that failed."""
        if not self.failed:
            return None
        first, count = next(iter(self.failed.values())), len(self.failed)
        sessions = (
            "1 session failed and stays" if count == 1 else f"{count} sessions failed and stay"
        )
        return FleetmemError(f"{sessions} pending. {first.cause}", first.remedy)
