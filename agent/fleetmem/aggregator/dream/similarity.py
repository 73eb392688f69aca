"""Compares texts by their words: whether they say the same, or contradict."""

import re
from collections.abc import Collection

from fleetmem.core.index import terms, word_weights
from fleetmem.core.memory.items import bare_words, exact_parts, normalized

Weights = dict[str, float]  # by stem, in the order of the text

RARE = 1.0
_NEGATION = re.compile(r"\b(?:not|no|never|instead|without|avoid|rather)\b|n['’]t\b", re.I)
_NUMBER = re.compile(r"(?:(?<!\w)[-+])?\d+")
_ELLIPSIS = re.compile(r"\[?(?:\.\.\.|…)\]?")

# Only after these does a thing have one value. "Port 80 is open" says nothing of port 443.
_STATEMENT = re.compile(
    r"(?P<subject>.+?) (?P<verb>(?:is|are|listens?|runs?|lives?|uses? (?=port|version)|has|have) ?"
    r"(?:(?:on|at|in|to|under|the|port|version|address|ip|set|pinned|stored|listening|running) )*)"
    r"(?<= )(?P<value>v?\d\S*?|[/~]\S*?)(?P<rest>[,;]? .*)?",
    re.I,
)
_ONE_OF_SEVERAL = re.compile(
    r"^(?:an?|one|some|there)\b|n['’]t\b|\b(?:also|too|as well|another|and|or|not|never|sometimes"
    r"|open|closed|blocked|allowed|exposed|forwarded|free|reserved|mounted|installed)\b",
    re.I,
)
_FORBIDS = re.compile(r"\b(?:not|never|don['’]?t|instead of|rather than|avoid)\b", re.I)
_OF_ANY_RULE = frozenset(map(terms.term, ("always", "ever", "use", "prefer", "must")))
_NOW = re.compile(r"\b(?:now|currently)\b,?|^the\b", re.I)


def weights(text: str) -> Weights:
    """Everyday words weigh little. A number weighs fully: it is often all that a fact says."""
    return {
        terms.term(word): RARE if word[0].isdigit() else word_weights.weight(word)
        for group in terms.word_groups(text)
        for word in group
    }


def telling(text: str) -> set[str]:
    """The stems that say something about the subject."""
    return {stem for stem, weight in weights(text).items() if weight > word_weights.EVERYDAY_WEIGHT}


def share_in(weighted: Weights, others: Collection[str]) -> float:
    found = sum(weight for stem, weight in weighted.items() if stem in others)
    return found / (sum(weighted.values()) or 1)


def gist(text: str) -> list[object]:
    """Equal for texts that differ only in their grammar and their everyday words."""
    kept = telling(text)
    stems = [stem for stem in weights(text) if stem in kept]
    details = re.findall(r"\d+", text) + exact_parts(text)
    return [stems or normalized(text), details, bool(_NEGATION.search(text))]


def is_quoted_from(quote: str, text: str) -> bool:
    """Case, spacing and punctuation may differ, and "..." may stand for left-out words."""
    whole = f" {bare_words(text)} "
    parts = [bare_words(part) for part in _ELLIPSIS.split(quote) if re.search(r"\w", part)]
    return bool(parts) and all((f" {part} " if part.isascii() else part) in whole for part in parts)


def adds_nothing(new: str, old: str) -> bool:
    """Whether `old` says all that `new` does. "A, not B" and "B, not A" differ."""
    ours, theirs = weights(new), weights(old)
    rare = [stem for stem, weight in ours.items() if weight == RARE]
    is_negated = bool(_NEGATION.search(new))
    if is_negated != bool(_NEGATION.search(old)) or not theirs.keys() >= set(rare):
        return False
    if is_negated and rare != [stem for stem in theirs if stem in rare]:
        return False
    if not set(exact_parts(new)) <= set(exact_parts(old)):
        return False
    has_its_digits = set(_NUMBER.findall(new)) <= set(_NUMBER.findall(old))
    return has_its_digits and share_in(ours, theirs) >= 0.75


def contradict(first: str, second: str) -> bool:
    """Whether they say the same but for one number, address, version or path.

    In doubt, they are different facts.
    """
    ours, theirs = _statement(first), _statement(second)
    return bool(ours and theirs and ours[0] == theirs[0] and ours[1] != theirs[1])


def reverse(first: str, second: str) -> bool:
    """Whether one rule forbids just what the other asks for."""
    (wanted, unwanted), theirs = _sides(first), _sides(second)
    return wanted != unwanted and (unwanted, wanted) == theirs


def _sides(rule: str) -> tuple[list[str], list[str]]:
    """The stems before and after its first "not", without its reason."""
    sides = _FORBIDS.split(rule.partition(": ")[0], maxsplit=1)
    wanted, unwanted = (
        [stem for stem in weights(side) if stem not in _OF_ANY_RULE] for side in [*sides, ""][:2]
    )
    return wanted, unwanted


def _statement(text: str) -> tuple[str, str] | None:
    """Its words around the value, and the value."""
    plain = " ".join(_NOW.sub("", text.replace("`", "")).split()).rstrip(".! ")
    found = _STATEMENT.fullmatch(plain)
    if not found or _ONE_OF_SEVERAL.search(plain) or not weights(found["subject"]):
        return None
    is_path = found["value"][0] in "/~"
    if is_path and found["verb"].split()[0].lower() not in ("is", "lives"):
        return None
    frame = f"{found['subject']} {found['verb']}{'/' if is_path else '#'}{found['rest'] or ''}"
    return frame.casefold(), found["value"].rstrip("/")
