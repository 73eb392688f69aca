"""Takes the generated lines out of a listing, such as a project's, host's or day's note."""

from __future__ import annotations

import re

from fleetmem.core.notes import generated, logbook_note
from fleetmem.core.notes.patterns import pattern

_END = "!-- fleetmem:end -->"
# From one "<" to the next: `.*?` would try for the end at every character of a long note.
_REGION = re.compile(rf"<!-- fleetmem:begin [^<]*(?:<(?!{_END})[^<]*)*(?:<{_END})?")
_LINK = r"\[\[[^\[\]|\n]*/[^\[\]|\n]*\|[^\[\]\n]*\]\]"  # ours have a whole path and a label
_ROW = "|".join(
    (
        r"\|.*\|",
        rf"- .*\([^()\[\]\n]*{_LINK}\)",
        rf"- (?:On |\w+: )?{_LINK}(?: · {_LINK})*(?: in `.*`|$)",
        r"- And [\d,]+ more in .*",
    )
)
_SENTENCE = "|".join(
    (
        r"<!-- fleetmem:[\w ]* -->",
        r"# .*",
        rf"(?:[\d,]+ sessions?\b.*)?{_LINK}(?: · {_LINK})*",
        r"[\d,]+ sessions? and .* UTC\.",
        r"These are the newest .* has them all\.",
        rf"## (?:Logbook|What (?:broke|was \w+(?: on)?))$|### {_LINK}$",
        r"[\d,]+ earlier changes? of this session: .*",
        r"\*\*(?:Objective|Open tasks):\*\*.*",
    )
)
_OURS = rf"(?m)^(?:(?:#+ .*\n\n)?(?:{_ROW})|{_SENTENCE})"


def remarks(body: str) -> str:
    """What a person wrote in the note.

    A host has no record of the lines that we wrote, so in an edited region their shape decides.
    """
    body = body.replace("\r\n", "\n")
    if generated.is_unedited(body):
        return _REGION.sub("", body)
    if "<!-- fleetmem:begin " not in body:
        return _without_ours(body)
    return _REGION.sub(lambda region: _without_ours(region[0]), body)


def _without_ours(text: str) -> str:
    return pattern(_OURS).sub("", pattern(logbook_note.PARTS).sub("", text))
