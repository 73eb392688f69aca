"""A machine's commands as Markdown, by day and session, and read back exactly as they were run."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import datetime, timezone
from itertools import groupby
from typing import NamedTuple

from fleetmem.core.notes import escape
from fleetmem.core.notes.guard import release
from fleetmem.core.notes.patterns import pattern
from fleetmem.core.plurals import counted

MACHINE = "logbook_of"  # the property of a note that holds all of a machine's month
AT_WORK_SECONDS = 15 * 60  # after its last command, an agent counts as at work on a machine

_OUTCOMES = {True: " · failed", False: "", None: " · outcome unknown"}
_FAILED = {said: failed for failed, said in _OUTCOMES.items()}
PARTS = "(?m)^(?:{})$".format(
    "|".join(
        (
            r"#+ (?P<day>\d{4}-\d\d-\d\d) · UTC(?P<offset>[+-]\d\d:\d\d)",
            r"#+ (?:\[\[(?P<path>[^|\n]*)\|(?P<label>.*)\]\]|(?P<title>.*))\n\n"
            r"(?P<agent>\S+) on (?P<host>\S+) · (?P<ticks>`+) ?(?P<id>.*?) ?(?P=ticks)",
            r"Asked: (?P<asked>.*)",
            r"> \[!example\]- [\d,]+ looks?",
            r"(?P<quote>> |)\*\*(?P<clock>\d\d:\d\d:\d\d)\*\*"
            r"(?P<outcome> · failed| · outcome unknown|)"
            r"\n(?P=quote)(?P<fence>`{3,})bash\n(?P<code>(?s:.*?))\n(?P=quote)(?P=fence)",
        )
    )
)


class Entry(NamedTuple):
    """One command, on one machine."""

    machine: str
    at: str
    command: str
    failed: bool | None
    host: str  # where the agent ran
    agent: str
    session_id: str
    is_change: bool
    asked: str
    title: str  # the session's
    path: str | None  # of its note


def day_heading(moment: datetime) -> str:
    """With the zone's offset, by which the times below it are read back."""
    written = moment.isoformat(timespec="minutes")  # several times as fast as `strftime`
    return f"{written[:10]} · UTC{written[16:22]}"


def session(timed: list[tuple[datetime, Entry]], level: int) -> list[str]:
    """The paragraphs for one session's entries of one day. Looks are folded."""
    first = timed[0][1]
    title = escape.link(first.path, first.title) if first.path else escape.inline(first.title)
    paragraphs = [
        f"{'#' * level} {title}",
        f"{first.agent} on {first.host} · {escape.code_span(first.session_id)}",
    ]
    for asked, turn in groupby(timed, lambda pair: pair[1].asked):
        paragraphs += [f"Asked: {escape.inline(asked)}"] * bool(asked)
        for is_change, run in groupby(turn, lambda pair: pair[1].is_change):
            blocks = [_command(moment, entry) for moment, entry in run]
            paragraphs += blocks if is_change else [_folded(blocks)]
    return paragraphs


def _command(moment: datetime, entry: Entry) -> str:
    label = f"**{moment.time().isoformat('seconds')}**{_OUTCOMES[entry.failed]}"
    return f"{label}\n{escape.code_block(entry.command, 'bash')}"


def _folded(blocks: list[str]) -> str:
    text = "\n".join([f"[!example]- {counted(len(blocks), 'look')}", *blocks])
    return "> " + text.replace("\n", "\n> ")


def read(machine: str, body: str) -> Iterator[Entry]:
    """Whatever else the note holds, such as the user's remarks, is passed over."""
    day = offset = ""
    who: tuple[str, str, str] | None = None  # host, agent and session
    asked = title = ""
    path: str | None = None
    for found in pattern(PARTS).finditer(body.replace("\r\n", "\n")):
        if found["day"]:
            day, offset = found["day"], found["offset"]
        elif found["agent"]:
            title = escape.unescape(found["label"] or found["title"] or "")
            path = found["path"] and f"{release(found['path'])}.md"
            who, asked = (found["host"], found["agent"], release(found["id"])), ""
        elif who and found["asked"] is not None:
            asked = escape.unescape(found["asked"])
        elif who and found["clock"] and (at := _utc(f"{day}T{found['clock']}{offset}")):
            is_look, code = bool(found["quote"]), found["code"]
            command = release(pattern(r"(?m)^> ?").sub("", code) if is_look else code)
            failed = _FAILED[found["outcome"]]
            yield Entry(machine, at, command, failed, *who, not is_look, asked, title, path)


def _utc(local: str) -> str | None:
    try:
        return datetime.fromisoformat(local).astimezone(timezone.utc).isoformat()[:19] + "Z"
    except (ValueError, OverflowError):
        return None
