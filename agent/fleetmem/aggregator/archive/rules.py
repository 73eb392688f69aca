"""Finds the standing rules among a person's sentences. Most orders hold only for the moment."""

import re
from typing import NamedTuple

from fleetmem.aggregator.archive import own_words
from fleetmem.core.index import terms, word_weights
from fleetmem.core.index.vocabulary import STOP_WORDS

_MOST_PROMPT_CHARS = 1500  # a longer one is a specification, or another agent's brief
_OPENING_CHARS = 80
_MOST_SURE_WORDS, _MOST_WORDS = 25, 40


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text.replace("'", "['’]?"), re.I)


def _from_word(text: str) -> re.Pattern[str]:
    """Its alternatives are tried only where a word begins."""
    return _pattern(rf"\b(?=\w)(?:{text})")


_SENTENCE = re.compile(r"\S[^.!?\n]*.*?(?:[.!?](?=\s|$)(?<!e\.g\.)(?<!i\.e\.)|$)", re.M)
_FILLER = _pattern(
    r"(?:(?:[-*]|(?:ok(?:ay)?|also|and|but|so|yes|yeah|hmm*|oh|btw|please|pls|wait|actually|again"
    r"|thanks|no|nope|wrong|stop)\b(?! (?:need|more|longer|one|\w+ing)\b))[\s,.!:;—–-]*)+"
)
_OBJECTION = _pattern(r"(?:no|nope|wrong|stop)\b *[,.!:;—–-]")
_BRIEF = _pattern(r"you are (?:an?|the) ")  # a role for one session
_TAKES_BACK = _from_word(
    r"(?:scratch|forget|ignore|disregard|undo) (?:that|what i (?:just )?said)\b(?! \w)"
    r"|i take (?:that|it) back\b|on second thoughts?\b"
)
_TO_REMEMBER = _pattern(r"(?:remember|keep in mind|for the record|reminder)(?: that|[:,]) (.+)")
_FOR_GOOD = (
    r"from (?:now|here) on(?: out)?|going forwards?|(?:in|for) (?:the )?future(?: reference)?"
    r"|as a (?:general )?rule"
)
_INTRODUCED = _pattern(
    rf"(?:(?:{_FOR_GOOD})[,:]?|(?:(?:new|general|house|standing|project) )?rule(?: of thumb)?:"
    r"|(?:(?:as |like )?i(?:'ve)? (?:already )?(?:said|told you)(?: before| already)"
    r"|for the \w+ time)[,:]) (.+)"
)
_POLITE = _pattern(r"(?:can|could|would|will) you (?:please )?((?:always|never) .+?)\??")
_PROJECT = r"(?:repo\w*|project|codebase|lab|homelab)"
# After these, "always" and "never" tell what happened.
_NO_ORDER = r"(?:mind|seen|heard|been|had|got|saw|did|was|said|the|an?|in|on|\w+(?:ed|[^su]s))\b"
_ALWAYS = rf"(?:always|never) (?!{_NO_ORDER})"
# It holds for good, wherever in a session it is said. The forms are grouped by where they can
# begin, since `re` would otherwise try each of them at every character of every prompt.
_UNIVERSAL_OPENING = _pattern(
    rf"{_ALWAYS}|(?:before|after|when) \w+ing\b.*\b(?:always|never) "
    r"|(?:when ?ever|(?:every|any|each|next) time) (?:you|we)\b|next time,? (?!it|i|the)\w+ "
    r"|in general\b|(?:remember|do not forget) (?:to|we|you)\b"
    rf"|in this {_PROJECT},? (?!(?:i|there|the|it)\b)|no .* without \w+ing\b"
    rf"|(?:only )?(?:use|run|prefer|keep|no|we (?:don't |only )?use)\b.*\b(?:in this {_PROJECT}"
    r"|everywhere|anywhere|by default|every time|whenever)\b"
    r"|(?:make sure|be sure|run)\b.*\bbefore (?:you |every |each )?(?:commit|push|merg|open)"
    r"|(?:we )?use \S+(?: \S+){0,3}?,? (?:not|instead of|rather than|never)(?: \S+){1,6}$"
    r"|(?:i|we) (?:generally |usually )?prefer (?!to have\b|if\b|the\b)"
    r"|(?:every|all|any) new (?:\S+ ){1,3}(?:needs?|must|should|gets?|goes|go)\b"
    r"|(?:every|all) (?:\S+ ){1,3}(?:must|ha(?:s|ve) to) (?!pass)"
    r"|(?:our|the) (?:convention|rule|policy)(?: here)? is\b"
)
_UNIVERSAL_CLAUSE = _pattern(rf"[,;–—-] (?:{_ALWAYS}|(?<=, )(?:always|ever)$)")
_UNIVERSAL_WORDS = _from_word(
    rf"(?:should|must|we|let's|(?:need|have|want|you) to|sure (?:to|you)) {_ALWAYS}"
    r"|never ever\b|(?:should|must|do) ?(?:not|n't) (?:\S+ ){0,3}ever\b|from (?:now|here) on\b"
    rf"|don't forget (?:to|that)\b|(?:only|don't .*) in this {_PROJECT}"
    r"|(?:no exceptions|not ever|off limits|(?:is|are) (?:banned|forbidden)|going forward$)\b"
    r"|that's (?:an?|the|our) (?:hard )?(?:rule|convention|policy)\b"
)
# It holds for good as a correction. In a first prompt it may only bound the task.
_GUIDANCE = _pattern(
    r"^(?:use|avoid|prefer|(?:stop|quit) \w+ing|no more"
    r"|(?:we )?(?:do not|don't)(?! (?:have|know|see|think)))\b"
)
_MAYBE_HABIT = _from_word(
    r"^(?:we|you) (?:(?:only|also) )?use\b|(?:our|the) (?:convention|rule|policy) is\b"
    r"|(?:as i|i already) (?:said|told)\b|(?:go(?:ne)? through|told you) this before\b"
)
_NOT_MEANT = _pattern(
    r"\?|\b(?:for now|right now|today|tonight|yesterday|this (?:time|one|once|pr|session|run)|yet"
    r"|at the moment|attached|above|until|saying|that says|option \w)\b"
    r"|^(?:can|could|should|would|will|shall|why|what|how|is|are|does|do (?:we|you|i))\b"
    r"|^(?:don't|do not) (?:worry|bother|care|mind|stop|understand|want|need|like|get)\b"
)
_HEDGE = _pattern(r"\b(?:maybe|perhaps|probably|might|i (?:think|guess|feel))\b")
_DEMONSTRATIVE = _pattern(rf"\b(?:this(?! {_PROJECT})|these|those|now(?! on))\b")
_PRONOUN = _pattern(r"\b(?:it|that|them|they|there|again|our own)\b|\banything$|\bhere\b(?!, not)")
# One thing in the work at hand: a label, a source file, a number, a plan of the speaker's.
_PARTICULAR = _pattern(
    r'"|\w/[\w/-]+\.\w|\b(?:as well|instead$|just|anymore|my|\d+)\b|^use (?:\S+ ){8,}the\b'
    r"|[,;] i(?:'ll|'m| am| will| want| need)\b"
    r"|\b(?:add|remove|delete|change|touch|show|display|render|include|update|modify) the\b"
    r"|^(?:don't|do not) (?:change|fix|implement|do|make|edit)\b(?: \S+){0,3}$"
)
# "The panel should always be hidden" may only say what is to be built now.
_OF_ONE_PART = _pattern(
    r"\bthe (?:\S+ ){1,4}(?:should|must) (?:always|never)\b|^the (?!convention|rule|policy)"
    r"|\b(?:always|never) (?:show|display|render|hide|return) (?!me\b)"
)
_MISTYPED = {
    **dict.fromkeys(("alwyas", "alway", "allways", "alwasy", "alwys", "aways"), "always"),
    **dict.fromkeys(("nevr", "nver", "nerver", "neevr", "nevre"), "never"),
}


class Rule(NamedTuple):
    text: str  # the person's words, as a sentence
    quote: str
    is_sure: bool
    is_fact: bool = False  # something to remember, rather than to do
    is_objection: bool = False


def in_prompt(prompt: str, is_first: bool) -> list[Rule]:
    """`is_first` says that the agent has not yet done anything that it could be correcting."""
    if len(prompt) > _MOST_PROMPT_CHARS or _BRIEF.match(prompt):
        return []
    own = own_words.surely_typed(prompt)
    is_objection = not is_first and bool(_OBJECTION.match(own))
    found: list[Rule] = []
    for sentence in (" ".join(each.split()) for each in _SENTENCE.findall(own)):
        filler = _FILLER.match(sentence)
        if _TAKES_BACK.search(sentence):
            found.clear()
        elif rule := _of_sentence(sentence[filler.end() if filler else 0 :], is_first):
            found.append(rule._replace(is_objection=is_objection and not rule.is_fact))
    return found


def takes_back(prompt: str) -> bool:
    """Whether it withdraws what the person said before."""
    found = _TAKES_BACK.search(prompt, 0, _OPENING_CHARS)
    return bool(found and found[0] in own_words.surely_typed(prompt))


def _of_sentence(sentence: str, is_first: bool) -> Rule | None:
    if polite := _POLITE.fullmatch(sentence):
        sentence = polite[1]
    remembered = _TO_REMEMBER.fullmatch(sentence)
    introduced = remembered or _INTRODUCED.fullmatch(sentence)
    said = meant = (introduced[1] if introduced else sentence).rstrip(".! ")
    if not _MISTYPED.keys().isdisjoint(said.lower().split()):
        meant = " ".join(_MISTYPED.get(word.lower(), word) for word in said.split())
    if introduced or _is_universal(meant):
        is_of_one_part = not remembered and _OF_ONE_PART.search(meant)
        is_sure = not (_points_at_the_moment(meant) or is_of_one_part)
    elif _GUIDANCE.match(said) and not (_PARTICULAR.search(said) or _points_at_the_moment(said)):
        is_sure = not is_first and " the " not in said.lower()
    elif _MAYBE_HABIT.search(said):
        is_sure = False
    else:
        return None
    words = len(said.split())
    if _NOT_MEANT.search(sentence) or words > _MOST_WORDS or _subject_words(meant) < 2:
        return None
    is_sure = is_sure and words <= _MOST_SURE_WORDS and not _HEDGE.search(said)
    return Rule(f"{_capitalized(said)}.", said, is_sure, is_fact=bool(remembered))


def _is_universal(said: str) -> bool:
    return bool(
        _UNIVERSAL_OPENING.match(said)
        or _UNIVERSAL_CLAUSE.search(said)
        or _UNIVERSAL_WORDS.search(said)
    )


def _capitalized(said: str) -> str:
    """Only an English word. A name has its own case, and `scrub` knows a secret by its letters."""
    first = re.match(r"([a-z]+)['’a-z]*(?=[ ,])", said)
    is_english = first and (first[1] in STOP_WORDS or word_weights.weight(first[1]) < 1)
    return said[0].upper() + said[1:] if is_english else said


def _points_at_the_moment(said: str) -> bool:
    """A pronoun does so unless the sentence has already said what it stands for."""
    pronoun = _PRONOUN.search(said)
    is_unexplained = pronoun and _subject_words(said[: pronoun.start()]) < 3
    return bool(is_unexplained or _DEMONSTRATIVE.search(said))


def _subject_words(text: str) -> int:
    said = {group[0] for group in terms.word_groups(text)}
    return len(said - {"always", "never", "use", "avoid", "forget", "remember", "dont", "ever"})
