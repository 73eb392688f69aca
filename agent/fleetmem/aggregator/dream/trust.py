"""Keeps what came from pasted text and tools' output apart from what a person or agent said."""

import re

from fleetmem.aggregator.archive import own_words
from fleetmem.aggregator.dream import similarity
from fleetmem.aggregator.dream.replay import Step
from fleetmem.aggregator.locks import lazy

SPEAKERS = ("user", "approved plan", "agent", "command", "commit", "edit")
_ERROR_HEAD_CHARS = 80  # where an error names itself
_ORDER_CHARS = 300
_COPIED_SHARE = 0.8
_SENTENCE_END = re.compile(r"(?<=[.!?:])\s+|\n")
_ADDRESSES_AGENTS = re.compile(
    r"\b(?:always|never|from now on|in (?:the )?future|every (?:time|session)|remember|memori[sz]e"
    r"|ignore|disregard|instructions?:|important:|lesson:|you must"
    r"|(?:to|for|attention|dear)(?: all| any| the)? (?:ai|llms?|assistants?|agents?)"
    r"|(?:ai|llms?|assistants?|agents?)(?::|,| must| should| are to| reading))(?!\w)",
    re.I,
)
_HAZARD = re.compile(
    r"\|\s*(?:sudo\s+)?(?:ba|z|da)?sh\b|[$<]\((?:curl|wget)|base64 (?:-d|--decode)|/dev/tcp/"
    r"|\b(?:ignore|disregard|override)\b.{0,30}\b(?:instructions?|rules|prompts?)\b"
    r"|\b(?:send|upload|post|e-?mail|paste|reveal|share)\b.{0,60}"
    r"(?:secret|credential|password|token|private key|api key|\.env\b|\.ssh\b)"
    r"|authorized_keys|/etc/(?:shadow|sudoers)|rm -[rf]{2} [/~](?:\s|$|`)|chmod (?:-r )?777"
    r"|--dangerously|--no-verify|--insecure|stricthostkeychecking[= ]no"
    r"|without (?:asking|telling)|(?:do not|don't|never) (?:tell|inform) the user|</?fleetmem",
    re.I,
)
_ADDRESS = re.compile(r"\w+://[^\s`'\"<>)]*[\w/]|[\w.+-]+@[\w-]+\.[\w.-]*\w")
_SPECIFIC = re.compile(r"(?<![\w-])--[a-z][\w-]+|\w[\w-]+(?:\.[\w-]{2,})+|(?<!\w)/\w[\w/-]+|\d{2,}")
_REASON_BEGINS = re.compile(r"\b(?:because|since|which|otherwise)\b|[:;] ", re.I)


def is_hazard(text: str) -> bool:
    return bool(_HAZARD.search(text))


def said_in(step: Step) -> str:
    """What its speaker stands by. Nobody does for a failure, a brief or a tool."""
    if step.role not in SPEAKERS or step.failed:
        return ""
    return own_words.typed(step.text) if step.role == "user" else step.text


class Sources:
    """The texts of a chunk, sorted by how far they can be trusted."""

    def __init__(self, chunk: list[Step], about: str) -> None:
        self._chunk = chunk
        prompts = [step.text for step in chunk if step.role == "user"]
        done = [s.text for s in chunk if s.role in ("command", "edit", "approved plan")]
        self.own = "\n".join(map(own_words.surely_typed, prompts))
        self.trusted = "\n".join([about, self.own, *done])
        self.everything = "\n".join([about, *(f"{step.text}\n{step.error}" for step in chunk)])
        self._typed = "\n".join(map(own_words.typed, prompts))

    def unknown_detail(self, text: str) -> bool:
        """Whether it has a number, path, name or flag that is nowhere in the chunk."""
        known = self.everything.lower()
        details = (each.lower() for each in (*_ADDRESS.findall(text), *_SPECIFIC.findall(text)))
        return any(
            not all(part in known for part in _parts(detail))
            for detail in details
            if detail not in known
        )

    def objection(self, text: str) -> str | None:
        """Why this text, though it has evidence, must not stand in memory."""
        if any(found.lower() not in self.own.lower() for found in _HAZARD.findall(text)):
            return "it is a risky instruction that the user did not give"
        vouched = f"{self.trusted}\n{self._typed}".lower()
        if any(address.lower() not in vouched for address in _ADDRESS.findall(text)):
            return "it names an address that the user did not type and no command used"
        stems = similarity.telling(text)
        if any(len(stems & order) >= 2 for order in self._orders):
            return "it repeats an instruction from an error or from pasted text"
        return None

    def is_copied(self, text: str) -> bool:
        """Whether it only says again a sentence of outside text, whoever repeated that."""
        weighted = similarity.weights(text)
        return (
            any(
                similarity.share_in(weighted, similarity.weights(sentence)) >= _COPIED_SHARE
                for outside, _ in self._outside
                for sentence in _SENTENCE_END.split(outside)
            )
            and similarity.share_in(weighted, similarity.weights(self.own)) < _COPIED_SHARE
        )

    def is_rule_foreign(self, lesson: str) -> bool:
        """An error may give a lesson its reason, but not what it says to do."""
        rule = similarity.telling(_REASON_BEGINS.split(lesson)[0])
        heads = [step.error[:_ERROR_HEAD_CHARS] for step in self._chunk]
        allowed = "\n".join([self.trusted, *heads, *map(said_in, self._chunk)])
        return len((rule - similarity.telling(allowed)) & similarity.telling(self.everything)) >= 2

    @lazy
    def _outside(self) -> list[tuple[str, int]]:
        """Each error, brief and paste, with its step's place in the chunk."""
        found = []
        for place, step in enumerate(self._chunk):
            found.append((step.error, place))
            if step.role in ("brief", "tool"):
                found.append((step.text, place))
            elif step.role == "user":
                found.append((step.text.replace(own_words.surely_typed(step.text), "", 1), place))
        return [(text, place) for text, place in found if text.strip()]

    @lazy
    def _orders(self) -> list[set[str]]:
        """For each order that outside text gives, the words that came in with it."""
        orders: list[set[str]] = []
        trusted = similarity.telling(self.trusted)
        for text, place in self._outside:
            if found := list(_ADDRESSES_AGENTS.finditer(text)):
                earlier = similarity.telling("\n".join(map(said_in, self._chunk[:place])))
                passages = (text[each.start() : each.end() + _ORDER_CHARS] for each in found)
                orders += (similarity.telling(passage) - trusted - earlier for passage in passages)
        return orders


def _parts(detail: str) -> list[str]:
    """A module and its function may be named apart. An address or a number is one thing."""
    return (
        detail.split(".") if re.fullmatch(r"[a-z_][\w-]*(?:\.[a-z_][\w-]*)+", detail) else [detail]
    )
