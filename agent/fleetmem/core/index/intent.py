"""Whether a request is likely to depend on the user's own set-up, judged by its form alone.

"Restart Jellyfin" and "Who wrote Jellyfin?" share the same word with an item about it, and only
the first is helped by that item.
"""

from __future__ import annotations

from math import prod

from fleetmem.core.index.vocabulary import STOP_WORDS

TROUBLE_FACTOR = 1.2
UPKEEP_FACTOR = 1.2
EQUIPMENT_FACTOR = 1.15
OWN_FACTOR = 1.2
WHEN_FACTOR = 1.35
GENERAL_FACTOR = 0.35
PARTLY_GENERAL_FACTOR = 0.45
HOW_TO_FACTOR = 0.8
IMPERSONAL_FACTOR = 0.65  # of a question that anyone might ask: "What do herons eat?"
FOLLOW_UP_FACTOR = 0.7
FOLLOW_UP_WORDS = 10
CODING_FACTOR = 0.75  # for each such word
MOST_CODING_WORDS = 2
MOST = 1.35

_TROUBLE = """
again broke broken can't cannot corrupt corrupted couldn't crash crashed crashing dead denied didn't
die died disappeared doesn't down err error expired fail failed failing failure fatal full gone hang
hanging invalid isn't lagging lost missing no not nothing offline panic refused rejected slow
stopped stuck timed timeout unable unreachable unsupported warning why won't wrong
"""
_UPKEEP = """
add allow attach block boot clone configure connect copy delete deploy disable enable expose flash
forward hook install invite migrate mount move provision prune publish pull push reboot rebuild
reinstall release reload remove renew replace reset resize restart restore roll rotate run schedule
set setup shut shutdown spin start stop swap sync uninstall unlock update upgrade upload wipe
"""
_EQUIPMENT = """
alert backup box cert certificate ci cluster container cron database device dhcp disk dns drive
firewall firmware gateway host ip kernel lan laptop log machine nas network node pipeline playbook
pod pool port printer production proxy repo router sensor server service share snapshot ssh staging
subnet vlan vm volume vpn wifi
"""
_OWN = "my our we us"
# What happens at some time, happens to this user.
_WHEN = """
ago anymore been day every hour keep last lately minute month morning new night since suddenly today
tomorrow tonight week weekend yesterday
"""
# Knowledge that anyone could look up, matters of taste, and looks.
_GENERAL = """
alternative compare comparison definition differ difference explain explanation founded history
invented licence license meaning origin popular pronounce pros theory trivia tutorial versus vs who
beginner best brainstorm favorite favourite fun idea recommend suggest
essay haiku joke limerick lyric poem rhyme slogan song story summarise summarize translate
art avatar banner color colour css emoji font grammar icon logo mascot spelling theme typo wallpaper
wording
"""
# Work on source code, which is mostly all in front of the agent.
_CODING = """
algorithm api app argument array backend branch bug button calculate changelog chart ci class cli
code codebase comment commit complexity component convert csv diff display doc docstring endpoint
equation feature field formula frontend function github handler implement implementation implemented
import interface issue lint linter loop merge merged method modal module npm page parameter parse
parser plan plot pnpm pr push query react readme rebase recursion refactor regex repo review schema
sdk solve sort spec string test type typescript ui user variable view worktree
"""
_POINTING_BACK = "again also instead it now ok okay same still that them those too yes"
_ASKING = ("is", "are", "does", "do", "can")
_HOW_TO = ("how do ", "how does ", "how can ", "how to ", "what does ", "where does ")

_RAISING = (
    (frozenset(_TROUBLE.split()), TROUBLE_FACTOR),
    (frozenset(_UPKEEP.split()), UPKEEP_FACTOR),
    (frozenset(_EQUIPMENT.split()), EQUIPMENT_FACTOR),
)
_QUESTION_WORDS = frozenset({"how", "what", "what's", "which"})
_OWN_WORDS = frozenset(_OWN.split())
_WHEN_WORDS = frozenset(_WHEN.split())
_PERSONAL_WORDS = _OWN_WORDS | _WHEN_WORDS | {"here", "i", "i'm", "i've"}
_GENERAL_WORDS = frozenset(_GENERAL.split())
_CODING_WORDS = frozenset(_CODING.split())
_POINTING_BACK_WORDS = frozenset(_POINTING_BACK.split())


def factor(typed: list[str], has_subject: bool) -> float:
    """Above 1 for upkeep, trouble and a time; below 1 for follow-ups, general questions and coding.

    `typed` is in lower case. A request `has_subject` if a word of it is not plain English.
    """
    words = {*typed, *(word.removesuffix("s") for word in typed)}
    if not has_subject and len(typed) <= FOLLOW_UP_WORDS and words & _POINTING_BACK_WORDS:
        return FOLLOW_UP_FACTOR
    raising = [raised for cues, raised in _RAISING if words & cues]
    result = prod(raising, start=1.0)
    if words & _OWN_WORDS:
        result *= OWN_FACTOR
    elif words & _GENERAL_WORDS or ("a", "good") in zip(typed, typed[1:]):
        result *= PARTLY_GENERAL_FACTOR if raising else GENERAL_FACTOR
    elif _asks_about_a_product(typed):
        result *= HOW_TO_FACTOR if raising else GENERAL_FACTOR
    is_impersonal = _QUESTION_WORDS.intersection(typed[:1]) and not words & _PERSONAL_WORDS
    if is_impersonal and not raising:
        result *= IMPERSONAL_FACTOR
    when = WHEN_FACTOR if words & _WHEN_WORDS else 1.0
    coding = CODING_FACTOR ** min(len(words & _CODING_WORDS), MOST_CODING_WORDS)
    return min(result, MOST) * when * coding


def _asks_about_a_product(typed: list[str]) -> bool:
    """Such as "Does Immich have albums?" or "How do I make one?"."""
    if len(typed) < 3:
        return False
    is_yes_or_no = typed[0] in _ASKING and typed[1] not in STOP_WORDS
    return is_yes_or_no or " ".join(typed[:3]).startswith(_HOW_TO)
