"""Takes the generated lines out of a project's, host's, month's or the history's note."""

from __future__ import annotations

import re

from fleetmem.core.notes import generated

_REGION = re.compile(r"<!-- fleetmem:begin .*?(?:<!-- fleetmem:end -->|\Z)", re.S)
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
        r"\*\*(?:Objective|Open tasks):\*\*.*",
    )
)
_OURS = re.compile(rf"^(?:(?:#+ .*\n\n)?(?:{_ROW})|{_SENTENCE})", re.M)


def remarks(body: str) -> str:
    """What a person wrote in the note.

    A host has no record of the lines that we wrote, so in an edited region their shape decides.
    """
    body = body.replace("\r\n", "\n")
    if generated.is_unedited(body):
        return _REGION.sub("", body)
    if "<!-- fleetmem:begin " not in body:
        return _OURS.sub("", body)
    return _REGION.sub(lambda region: _OURS.sub("", region[0]), body)
