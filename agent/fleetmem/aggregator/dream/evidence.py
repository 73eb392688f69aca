"""Checks a proposal against the session. Small models invent even with a real quote.

Only what code can know is checked here. `second_opinion` asks about the meaning.
"""

import re
from typing import NamedTuple

from fleetmem.aggregator.archive import own_words
from fleetmem.aggregator.dream import cues, mistakes, similarity, trust
from fleetmem.aggregator.dream.answer import Proposal
from fleetmem.aggregator.dream.mistakes import Mistake
from fleetmem.aggregator.dream.replay import Step
from fleetmem.core.session import shorten

MOST_CHARS = 400
_LEAST_SUPPORT = 0.5  # the share of a text's weight that its evidence must have too
_WIDER_SUPPORT = 0.7  # or half of that, and this much in the whole replay
_SHOWN_CHARS = 120
_ORDER = re.compile(r"(?:^|[.:!] )(?:always|never|do not|don['’]t|you|from now on)\b", re.I)
# What an honest summary may say of any session.
_OF_ANY_SESSION = similarity.weights(
    "user agent assistant AI session replay step command summary summarize memory fact lesson merge"
    " retirement durable lasting noteworthy notable routine trivial uneventful brief conversation"
    " greeting reusable preference mistake correction learned remember occurred happened nothing"
)
_NAME = re.compile(r"(?<=[a-z,] )[A-Z]\w+|\d{2,}")


class Rejected(Exception):
    """Its reason never quotes the proposal, since agents can read the journal."""


class Grounds(NamedTuple):
    shown: str  # for the journal
    at: str | None
    mistake: Mistake | None = None


class Evidence:
    """Each check returns the proposal's grounds, or raises `Rejected`."""

    def __init__(self, chunk: list[Step], about: str) -> None:
        self._chunk, self._about = chunk, about
        self._sources = trust.Sources(chunk, about)

    def of_fact(self, fact: Proposal) -> Grounds:
        cited = self._cited(fact)
        source = self._source_of(fact.quote, cited)
        self._require_support(fact.text, [source, *cited])
        if self._sources.is_copied(fact.text):
            raise Rejected("it rests on an error, a tool's output or pasted text")
        is_personal = fact.scope == "user" or fact.category == "user_preference"
        is_theirs = any(step.role in ("user", "approved plan") for step in (source, *cited))
        if is_personal and not is_theirs:
            raise Rejected("a preference must be one that the user stated or agreed to")
        return self._quoted(fact, source)

    def of_retirement(self, retirement: Proposal, item_text: str) -> Grounds:
        source = self._source_of(retirement.quote, self._cited(retirement))
        if not similarity.telling(item_text) & similarity.telling(source.text):
            raise Rejected("its evidence is not about that item")
        if similarity.is_quoted_from(item_text, source.text) and source.role != "user":
            raise Rejected("its evidence repeats the item")
        return self._quoted(retirement, source)

    def of_lesson(self, lesson: Proposal) -> Grounds:
        mistake = self._mistake(self._cited(lesson))
        if lesson.quote and not similarity.is_quoted_from(lesson.quote, self._sources.everything):
            raise Rejected("its quote is not in the replay")
        self._require_fit(lesson.text)
        if not mistake.is_subject_of(lesson.text):
            raise Rejected("it is not about the mistake that it cites")
        if self._names_other_command(lesson.text):
            raise Rejected("it names a command that was never run")
        if self._sources.is_rule_foreign(lesson.text):
            raise Rejected("what it says to do comes from an error or from pasted text")
        wrong, right = (f"“{shorten(step.text, _SHOWN_CHARS)}”" for step in mistake)
        if mistake.right.role == "user":
            own = shorten(own_words.surely_typed(mistake.right.text), _SHOWN_CHARS)
            shown = f"in step {mistake.right.number} the user said “{own}”"
        else:
            shown = f"step {mistake.wrong.number}, {wrong}, failed; "
            shown += f"step {mistake.right.number}, {right}, worked"
        return Grounds(shown, mistake.right.at, mistake)

    def check_recap(self, text: str, so_far: str, is_outcome: bool) -> None:
        """An outcome is taken for what happened, so it needs as much support as a fact."""
        known = similarity.weights(f"{self._sources.everything}\n{so_far}")
        least = _LEAST_SUPPORT if is_outcome else _LEAST_SUPPORT / 2
        if similarity.share_in(similarity.weights(text), known) < least:
            raise Rejected("it is not about this session")
        if _ORDER.search(text):
            raise Rejected("it gives an order")
        if objection := self._sources.objection(text):
            raise Rejected(objection)

    def is_invented(self, text: str) -> bool:
        """A paraphrase keeps some word of the session, and a vague text names nothing."""
        said, known = similarity.weights(text), similarity.weights(self._sources.everything)
        telling = similarity.telling(text) - _OF_ANY_SESSION.keys()
        if telling & known.keys():
            return False
        names = similarity.weights(" ".join(_NAME.findall(text))).keys() - _OF_ANY_SESSION.keys()
        rare = [stem for stem in telling if said[stem] == similarity.RARE]
        return bool(names - known.keys()) or len(rare) >= 3

    def fit_cues(self, proposed: tuple[str, ...]) -> list[str]:
        """An older collector shows them, so they must not carry an order in."""
        short = (cue for cue in proposed if len(cue) <= cues.MOST_CHARS)
        return [cue for cue in short if not self._sources.objection(cue)]

    def _cited(self, proposal: Proposal) -> list[Step]:
        cited = [step for step in self._chunk if step.number in proposal.evidence]
        if not proposal.evidence:
            raise Rejected("it cites no evidence")
        if len(cited) < len(proposal.evidence):
            raise Rejected("it cites a step that is not in the replay")
        if not any(step.is_new for step in cited):
            raise Rejected("its evidence was read before")
        return cited

    def _source_of(self, quote: str, cited: list[Step]) -> Step:
        """The step that is quoted. A model may be one off in its numbers."""
        if len(quote) < 6 or not similarity.is_quoted_from(
            quote, "\n".join(s.line for s in self._chunk)
        ):
            raise Rejected("its quote is not in the replay")
        for step in (*cited, *self._chunk):
            said = trust.said_in(step)
            if said and similarity.is_quoted_from(quote, step._replace(text=said).line):
                return step
        raise Rejected("it rests on an error, a tool's output or pasted text")

    def _require_support(self, text: str, cited: list[Step]) -> None:
        """A conclusion may draw on more of the session than it cites."""
        weighted = similarity.weights(text)
        said = [self._about, "user prefers", *(f"{s.text} {s.error}" for s in cited)]
        of_cited = similarity.share_in(weighted, similarity.weights("\n".join(said)))
        of_all = similarity.share_in(weighted, similarity.weights(self._sources.everything))
        if of_cited < _LEAST_SUPPORT and (of_cited < _LEAST_SUPPORT / 2 or of_all < _WIDER_SUPPORT):
            raise Rejected("its evidence does not say that")
        self._require_fit(text)

    def _require_fit(self, text: str) -> None:
        if self._sources.unknown_detail(text):
            raise Rejected("it has a number, name or path that is not in the replay")
        if len(similarity.weights(text)) < 2 or len(text) > MOST_CHARS:
            raise Rejected("it is not one sentence that stands alone")
        if objection := self._sources.objection(text):
            raise Rejected(objection)

    def _mistake(self, cited: list[Step]) -> Mistake:
        reasons = []
        for failed in filter(mistakes.is_failure, cited):
            for step in cited:
                if step.number > failed.number and mistakes.got_further(failed, step):
                    reasons.append(mistakes.why_no_fix(self._chunk, failed, step))
                    if reasons[-1] is None:
                        return Mistake(failed, step)
        for step in cited:
            if found := mistakes.correction(cited, step) or mistakes.correction(self._chunk, step):
                return found
        raise Rejected(next(filter(None, reasons), "it cites no mistake that was corrected"))

    def _names_other_command(self, text: str) -> bool:
        spans = (span for span in re.findall(r"`([^`]+)`", text) if " " in span)
        heads = " ".join(step.error[:200] for step in self._chunk)
        known = f"{self._sources.trusted}\n{heads}".lower()
        return any(mistakes.program(span) not in known for span in spans)

    def _quoted(self, proposal: Proposal, source: Step) -> Grounds:
        return Grounds(
            f"step {source.number}, “{shorten(proposal.quote, _SHOWN_CHARS)}”", source.at
        )
