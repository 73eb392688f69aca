"""What a project's sessions have in common: routines, files and rules, for its index.md."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from fleetmem.aggregator.archive import work
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.store import ledger
from fleetmem.aggregator.vault import subjects
from fleetmem.core import routines
from fleetmem.core.memory.erased import words_digest
from fleetmem.core.notes import escape, project_note

_MOST_ROUTINES = 8
_MOST_FILES = 8
_MOST_NEW_RULES = 12
_LEAST_SESSIONS_OF_ROUTINE = 3
_LEAST_SESSIONS_OF_FILE = 2
# Habits change. These are the latest sessions, less those from long before the last one.
_RECENT = """
    SELECT identity, coalesce(iif(kind = 'subagent', parent, NULL), identity) AS family,
        substr(updated_at, 1, 10) AS day, work,
        EXISTS (SELECT 1 FROM dream_progress WHERE session = identity
            AND dream_progress.revision = listed.revision) AS is_dreamed
    FROM listed WHERE project = ? ORDER BY updated_at DESC, identity LIMIT 500"""
_ALWAYS_RECENT = 30
_RECENT_DAYS = 180


@dataclass
class _Seen:
    """Where a routine or a file came up. A subagent counts as the session that started it."""

    latest: tuple[str, str]  # that session's identity and day
    families: set[str] = field(default_factory=set)
    uses: dict[str, list[work.Use]] = field(default_factory=lambda: defaultdict(list))


def sections(aggregator: Aggregator, project: str) -> dict[str, list[str]]:
    """Bullets by heading."""
    commands: dict[str, _Seen] = {}
    files: dict[str, _Seen] = {}
    rules: dict[str, tuple[str, str]] = {}
    rows = aggregator.store.rows(_RECENT, project)
    query = f"SELECT date(?, '-{_RECENT_DAYS} days')"
    since = aggregator.store.value(query, rows[0]["day"]) if rows else None
    for number, (identity, family, day, stored, is_dreamed) in enumerate(rows):
        done, source = work.from_json(stored), (identity, day or "undated")
        if not is_dreamed:
            rules |= {rule: source for rule in done.rules if rule not in rules}
        if number >= _ALWAYS_RECENT and (day or "") < (since or ""):
            continue
        for name, use in done.routines.items():
            seen = commands.setdefault(name, _Seen(source))
            seen.families.add(family)
            seen.uses[family].append(use)
        for path in done.files:
            files.setdefault(path, _Seen(source)).families.add(family)
    return {
        project_note.ROUTINES: [
            _counted(aggregator, f"{purpose}: {escape.code_span(line)}", seen)
            for purpose, line, seen in _routines(commands)
        ],
        project_note.NEW_RULES: [
            project_note.bullet(escape.inline(rule), "", _link(aggregator, source))
            for rule, source in rules.items()
            if _is_news(aggregator, rule)
        ][:_MOST_NEW_RULES],
        project_note.FILES: [
            _counted(aggregator, escape.code_span(path), files[path])
            for path in _most_often(files, _LEAST_SESSIONS_OF_FILE)[:_MOST_FILES]
        ],
    }


def _routines(commands: dict[str, _Seen]) -> list[tuple[str, str, _Seen]]:
    """Each purpose gets its most used one, and the rest go by use."""
    purposes = {name: next(iter(seen.uses.values()))[0].purpose for name, seen in commands.items()}
    often = _most_often(commands, _LEAST_SESSIONS_OF_ROUTINE)
    working = [name for name in often if _mostly_passes(commands[name])]
    firsts = {purposes[name]: name for name in reversed(working)}.values()
    chosen = sorted(working, key=lambda name: name not in firsts)[:_MOST_ROUTINES]
    chosen.sort(key=lambda name: (routines.PURPOSES.index(purposes[name]), working.index(name)))
    return [(purposes[name], _usual_line(name, commands[name]), commands[name]) for name in chosen]


def _most_often(found: dict[str, _Seen], least: int) -> list[str]:
    often = [name for name, seen in found.items() if len(seen.families) >= least]
    return sorted(often, key=lambda name: (-len(found[name].families), name))


def _mostly_passes(seen: _Seen) -> bool:
    """Tests fail while work goes on, so one pass in a session will do."""
    passed = sum(any(use.has_passed for use in uses) for uses in seen.uses.values())
    return passed * 2 >= len(seen.families)


def _usual_line(name: str, seen: _Seen) -> str:
    """The longest line that was run as it stands, and with which most sessions began theirs."""
    lines = [{line for use in uses for line in use.lines} for uses in seen.uses.values()]
    for own in lines:  # a shell may have been in that folder already
        own |= {line.partition(" && ")[2] for line in own if line.startswith("cd ")}
    usual = [
        line
        for line, _ in Counter(line for own in lines for line in sorted(own)).most_common(10)
        if sum(any(f"{each} ".startswith(f"{line} ") for each in own) for own in lines) * 2
        > len(lines)
    ]
    return max(usual, key=len, default=f"{name} …")


def _is_news(aggregator: Aggregator, rule: str) -> bool:
    """Not an item already, nor one that a person removed, nor for a person to approve first."""
    digest = words_digest(rule)
    return not (
        aggregator.settings.dream.review
        or aggregator.ledger.holds(ledger.ITEM, digest)
        or aggregator.store.value("SELECT 1 FROM seen_items WHERE mark = ?", digest)
    )


def _counted(aggregator: Aggregator, text: str, seen: _Seen) -> str:
    source = f"{len(seen.families):,} sessions, last on "
    return project_note.bullet(text, source, _link(aggregator, seen.latest))


def _link(aggregator: Aggregator, source: tuple[str, str]) -> str:
    return aggregator.notes.link(subjects.session(source[0]), source[1])
