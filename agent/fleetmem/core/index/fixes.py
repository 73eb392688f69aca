"""Commands that failed and the commands that then worked, found again by their error."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from fleetmem.core.index.catalog import names
from fleetmem.core.index.text import storable

if TYPE_CHECKING:
    from fleetmem.core.index.note_index import NoteIndex
    from fleetmem.core.session import Event

LOOKAHEAD = 4  # commands
MAX_COMMAND_CHARS = 500
LEAST_LIKENESS = 0.5
ERROR_EDGE_CHARS = 2000

_TROUBLE = re.compile(
    r"error|fatal|fail|denied|refused|not found|no such|cannot|can't|could not|couldn't|unable"
    r"|invalid|unknown|unrecognized|not permitted|timed out|missing|exception|^e: "
)
# Lines that say that something failed, but not what.
_FILLER = re.compile(
    r"\W*(?:(?:error: )?(?:process |command )?(?:exit(?:ed)?|failed)(?: with)?(?: exit)?"
    r" (?:code|status):? -?\d+\W*$|traceback |warning|hint:|note:|usage:|(?:see|try|run) .*help"
    r"|make.*\*\*\* .*error \d|npm (?:err!|error) a complete log|(?:wall time|output):)"
)
_TEST_FAILURE = re.compile(
    r"assertion ?(?:error|failed)|\b\d+ (?:tests? )?(?:failed|failing)\b|^--- fail"
    r"|^fail(?:ed)?[: ]\s*\S*test|test result: failed|^e\s+assert",
    re.I | re.M,
)
_CHANGING = re.compile(
    r"\x1b\[[0-9;]*m|^(?:/\S*/)?-?(?:ba|z|da)?sh: (?:line )?(?:\d+: )?"
    r"|\d{4}[-/]\d\d[-/]\d\dt?|\d\d:\d\d:\d\d[.,\d]*z?|\b(?:0x[0-9a-f]+|[0-9a-f][0-9a-f-]{11,})\b"
    r"|\[\d+\]|\b(?:line|pid|process) \d+|\b[\d.]+ ?m?s\b|/tmp/\S+|/(?:home|users)/[^/\s]+|/root\b"
)
# A command that adds one of these words investigates the failure, and is not its fix.
_LOOKING = frozenset(
    """--help -h help --version version man which type status log logs journalctl ls list ps show
    cat head tail less grep rg find stat file echo diff inspect --dry-run true ping""".split()  # noqa: SIM905
)
# One that adds these gets past a check, which is not to be advised.
_FORCING = frozenset({"--force", "--no-verify"})
# It changes only what is shown.
_TRIMMING = re.compile(r" 2>&1| \| (?:head|tail|grep)(?: [^\s;&]+)+")
_ENTERING = re.compile(r"^cd (\S+) *(?:&&|;)")


class Fix(NamedTuple):
    failed: str
    worked: str
    path: str  # of the session's note
    host: str | None
    agent: str | None
    date: str | None


def known_fixes(index: NoteIndex, command: str, error: str, limit: int = 2) -> list[Fix]:
    """What worked after the same program gave the same error. Most similar, then newest, first."""
    with index.snapshot() as db:
        rows = db.execute(
            """SELECT failed, worked, path, hosts, agent, substr(started_at, 1, 10)
            FROM fixes JOIN notes ON id = note WHERE signature = ?
            ORDER BY started_at DESC LIMIT 200""",
            (signature(storable(error)),),
        ).fetchall()
    if not rows:
        return []
    from fleetmem.core.touched.programs import program_of  # most hook calls end above

    tokens, program = _tokens(command), program_of(command[: 2 * MAX_COMMAND_CHARS])
    found: dict[str, Fix] = {}
    for failed, worked, path, hosts, *rest in sorted(
        rows, key=lambda row: -_likeness(tokens, _tokens(row[0]))
    ):
        is_new = _tokens(worked) != tokens or _moves(failed, worked, command)
        if program_of(failed) == program and is_new:
            found.setdefault(
                gist(worked), Fix(failed, worked, path, next(iter(names(hosts)), None), *rest)
            )
    return list(found.values())[: max(limit, 0)]


def find(events: Sequence[Event]) -> list[tuple[str, str, str]]:
    """The signature, the failed command and the working command of each fix in a session."""
    fixes = []
    events = [event for event in events if not event.get("retracted")]
    for position, event in enumerate(events):
        if event.get("type") != "command" or not event.get("failed") or event.get("inherited"):
            continue
        failed = event.get("text", "")
        worked = _what_worked(failed, events[position + 1 : position + 1 + 5 * LOOKAHEAD])
        if worked and (signed := signature(event.get("error", ""))):
            fixes.append((signed, failed, worked))
    return list(dict.fromkeys(fixes))


def gist(command: str) -> str:
    """The same for a command in any folder, however it is quoted."""
    return " ".join(_tokens(command))


def signature(error: str) -> str:
    """The lines that name the trouble, without what differs from one run or machine to the next.

    Empty where the output names none, or is a failing test's.
    """
    if is_test_failure(_both_ends(error)):
        return ""
    lines = error_lines(error)
    troubled = [line for line in lines if names_trouble(line)] or lines[-1:]
    words = re.findall(r"\w+", " ".join(dict.fromkeys(troubled[:1] + troubled[-1:])))
    return " ".join(words[:60]) if len(words) >= 3 else ""


def error_lines(error: str) -> list[str]:
    """In lower case, without times, ids and the like, and without lines that say nothing."""
    lines = _both_ends(error).lower().splitlines()
    lines = [_CHANGING.sub(" ", line.strip()).strip() for line in lines]
    return [line for line in lines if line and not _FILLER.match(line)]


def names_trouble(line: str) -> bool:
    return bool(_TROUBLE.search(line))


def is_test_failure(error: str) -> bool:
    """A failing test is the code's fault, so no other command counts as its fix."""
    return bool(_TEST_FAILURE.search(error))


def _both_ends(error: str) -> str:
    if len(error) <= 2 * ERROR_EDGE_CHARS:
        return error
    return f"{error[:ERROR_EDGE_CHARS]}\n{error[-ERROR_EDGE_CHARS:]}"


def _what_worked(failed: str, following: Sequence[Event]) -> str | None:
    before = _tokens(failed)
    tries = 0
    for event in following:
        if event.get("type") == "edit" or tries == LOOKAHEAD:
            break
        if event.get("type") != "command":
            continue
        tries += 1
        command = event.get("text", "")
        if event.get("failed") or event.get("abridged"):
            continue
        after = _tokens(command)
        if after == before and _folder(command) == _folder(failed):
            break
        if event.get("failed") is None:
            continue
        is_short = max(len(failed), len(command)) <= MAX_COMMAND_CHARS
        if is_short and _is_correction(before, after):
            return command
    return None


def _is_correction(before: list[str], after: list[str]) -> bool:
    added, dropped = set(after) - set(before), set(before) - set(after)
    is_look = not _LOOKING.isdisjoint(before[:1])
    looks_elsewhere = is_look and any(not word.startswith("-") for word in dropped)
    # What follows these decides the exit status, whatever became of the command itself.
    hides_status = any(word == "||" or word.endswith(";") for word in added)
    is_other_work = looks_elsewhere or hides_status or not added.isdisjoint(_LOOKING | _FORCING)
    return not is_other_work and _likeness(before, after) >= LEAST_LIKENESS


def _moves(failed: str, worked: str, command: str) -> bool:
    """Whether the fix was to enter another folder, which this command has not done."""
    return _folder(worked) not in (_folder(failed), _folder(command))


def _folder(command: str) -> str:
    entering = _ENTERING.match(command)
    return entering[1] if entering else ""


def _tokens(command: str) -> list[str]:
    bare = _TRIMMING.sub("", _ENTERING.sub("", command[: 2 * MAX_COMMAND_CHARS]))
    return bare.replace('"', " ").replace("'", " ").split()


def _likeness(first: list[str], second: list[str]) -> float:
    """Dice's coefficient of the two commands' words, taking docker-compose as two."""
    one, other = (set(re.findall(r"[^\W\d_]+|\d{2,}", " ".join(each))) for each in (first, second))
    return 2 * len(one & other) / (len(one) + len(other) or 1)
