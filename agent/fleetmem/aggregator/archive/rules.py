"""Finds the standing rules among a person's sentences. Most orders hold only for the moment."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from fleetmem.aggregator.archive import own_words
from fleetmem.core.index import terms

_MOST_PROMPT_CHARS = 1500  # a longer one is a specification, or another agent's brief
_MOST_SURE_WORDS, _MOST_WORDS = 25, 40


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text.replace("'", "['’]?"), re.I)


_SENTENCE = re.compile(r"\S.*?(?:[.!?](?=\s|$)(?<!e\.g\.)(?<!i\.e\.)|$)", re.M)
_FILLER = _pattern(
    r"(?:(?:[-*]|(?:ok(?:ay)?|also|and|but|so|yes|yeah|hmm*|oh|btw|please|pls|wait|actually|again"
    r"|thanks|no|nope|wrong|stop)\b(?! (?:need|more|longer|one|\w+ing)\b))[\s,.!:;—–-]*)+"
)
_OBJECTION = _pattern(r"(?:no|nope|wrong|stop)\b *[,.!:;—–-]")
_TO_REMEMBER = _pattern(r"(?:remember|keep in mind|for the record|reminder)(?: that|[:,]) (.+)")
_FROM_NOW_ON = _pattern(r"(?:from now on|going forward|in (?:the )?future|as a rule),? (.+)")
# It holds for good, wherever in a session it is said.
_UNIVERSAL = _pattern(
    r"(?:^|[,;:–—-] )(?:always|never) (?!mind|seen|heard|been|had|\w+(?:ed|[^su]s)\b)"
    r"|\b(?:should|must|we|let's|(?:need|have|want|you) to|sure (?:to|you)) (?:always|never)\b"
    r"|^(?:when ?ever|(?:every|any|each|next) time) (?:you|we)\b|^in general\b|\bnever ever\b"
    r"|\b(?:should|must|do) ?(?:not|n't) (?:\S+ ){0,3}ever\b|\b(?:from now on|going forward)\b"
    r"|\bdon't forget (?:to|that)\b|^(?:remember|do not forget) (?:to|we|you)\b"
    r"|^(?:use|run|prefer|keep|we (?:don't )?use)\b.*\b(?:in this (?:repo\w*|project|codebase)"
    r"|everywhere|by default|every time|whenever)\b"
    r"|^(?:make sure|be sure|run)\b.*\bbefore (?:you )?(?:commit|push|merg|open)"
    r"|^(?:we )?use \S+(?: \S+){0,3}?,? (?:not|instead of|rather than|never)(?: \S+){1,6}$"
    r"|^(?:i|we) (?:generally |usually )?prefer (?!to have\b|if\b)"
)
# It holds for good as a correction. In a first prompt it may only bound the task.
_GUIDANCE = _pattern(
    r"^(?:use|avoid|prefer|stop using|(?:we )?(?:do not|don't)(?! (?:have|know|see|think)))\b"
)
_MAYBE_HABIT = _pattern(
    r"^(?:we|you) (?:(?:only|also) )?use\b|\b(?:our|the) (?:convention|rule|policy) is\b"
    r"|\b(?:as i|i already) (?:said|told)\b|\b(?:go(?:ne)? through|told you) this before\b"
)
_NOT_MEANT = _pattern(
    r"\?|\b(?:for now|right now|today|tonight|this time|yet|at the moment|anymore|attached|above)\b"
    r"|^(?:can|could|should|would|will|shall|why|what|how|is|are|does|do (?:we|you|i))\b"
    r"|^(?:don't|do not) (?:worry|bother|care|mind|stop|understand|want|need|like|get)\b"
)
_HEDGE = _pattern(r"\b(?:maybe|perhaps|probably|might|i (?:think|guess|feel))\b")
_DEMONSTRATIVE = _pattern(r"\b(?:this(?! (?:repo|project|codebase))|these|those|now)\b")
_PRONOUN = _pattern(r"\b(?:it|that|them|they|here|there|anything|again|our own)\b")
# One thing in the work at hand: a label, a source file, or the object of an edit.
_PARTICULAR = _pattern(
    r'"|\w/[\w/-]+\.\w|\bas well\b|^use (?:\S+ ){8,}the\b'
    r"|\b(?:add|remove|delete|change|touch|show|display|render|include|update|modify) the\b"
    r"|^(?:don't|do not) (?:change|fix|implement|do|make|edit)\b(?: \S+){0,3}$"
)
# "The panel should always be hidden" may only say what is to be built now.
_OF_ONE_PART = _pattern(r"\bthe (?:\S+ ){1,4}(?:should|must) (?:always|never)\b")


class Rule(NamedTuple):
    text: str  # the person's words, as a sentence
    quote: str
    is_sure: bool
    is_fact: bool = False  # something to remember, rather than to do
    is_objection: bool = False


def in_prompt(prompt: str, is_first: bool) -> Iterator[Rule]:
    """`is_first` says that the agent has not yet done anything that it could be correcting."""
    if len(prompt) > _MOST_PROMPT_CHARS:
        return
    own = own_words.surely_typed(prompt)
    is_objection = not is_first and bool(_OBJECTION.match(own))
    for sentence in (" ".join(each.split()) for each in _SENTENCE.findall(own)):
        filler = _FILLER.match(sentence)
        if rule := _of_sentence(sentence[filler.end() if filler else 0 :], is_first):
            yield rule._replace(is_objection=is_objection and not rule.is_fact)


def _of_sentence(sentence: str, is_first: bool) -> Rule | None:
    remembered, ordered = _TO_REMEMBER.fullmatch(sentence), _FROM_NOW_ON.fullmatch(sentence)
    introduced = remembered or ordered
    said = (introduced[1] if introduced else sentence).rstrip(".! ")
    if introduced or _UNIVERSAL.search(said):
        is_sure = not (_points_at_the_moment(said) or _OF_ONE_PART.search(said))
    elif _GUIDANCE.match(said) and not (_PARTICULAR.search(said) or _points_at_the_moment(said)):
        is_sure = not is_first and not said.lower().startswith("use the ")
    elif _MAYBE_HABIT.search(said):
        is_sure = False
    else:
        return None
    words = len(said.split())
    if _NOT_MEANT.search(sentence) or words > _MOST_WORDS or _subject_words(said) < 2:
        return None
    text = said[0].upper() + said[1:] if re.match(r"[a-z'’]+\b(?![./_-])", said) else said
    is_sure = is_sure and words <= _MOST_SURE_WORDS and not _HEDGE.search(said)
    return Rule(f"{text}.", said, is_sure, is_fact=bool(remembered))


def _points_at_the_moment(said: str) -> bool:
    """A pronoun does so unless the sentence has already said what it stands for."""
    pronoun = _PRONOUN.search(said)
    is_unexplained = pronoun and _subject_words(said[: pronoun.start()]) < 3
    return bool(is_unexplained or _DEMONSTRATIVE.search(said))


def _subject_words(text: str) -> int:
    said = {group[0] for group in terms.word_groups(text)}
    return len(said - {"always", "never", "use", "avoid", "forget", "remember", "dont", "ever"})
