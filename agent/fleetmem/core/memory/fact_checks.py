"""The check that a fact may carry, such as `port:8920`, and what its machine last found."""

from __future__ import annotations

from zlib import crc32

from fleetmem.core.notes.patterns import pattern

PASSED, FAILING, UNKNOWN = "passed", "failing", "unknown"
ASLEEP = "asleep"  # it had passed when its machine was last awake
REMEDY = "Write it as port:8920, unit:jellyfin.service or file:/path, with no `*`."

_VALUES = {"port": r"[1-9][0-9]{0,4}", "unit": r"\w[\w:.@\\-]{0,254}", "file": r"/[^*]{0,1000}"}


def plain(typed: str) -> str:
    """Equal for "Port: 8920", "port 8920" and "port:8920"."""
    found = pattern(r"(?is)(port|unit|file)\b[\s:=]*(.*)").fullmatch(typed.strip())
    return f"{found[1].lower()}:{found[2]}" if found else typed.strip()


def is_valid(check: str) -> bool:
    kind, _, value = check.partition(":")
    if not (kind in _VALUES and value.isprintable() and pattern(_VALUES[kind]).fullmatch(value)):
        return False
    return kind != "port" or int(value) < 2**16


def digest(check: str) -> str:
    """Results go by this, so that no report or record holds words of a fact."""
    return f"{crc32(check.encode(errors='replace')):08x}"


def verdict(state: str, when: str = "") -> str:
    """As an item holds it. `when` is the day since which it fails, or else when it passed."""
    return f"{state} {when}".strip()


def is_failing(said: str) -> bool:
    return said.startswith(FAILING)


def in_words(said: str, now: float) -> str:
    from fleetmem.core import durations, times

    state, _, when = said.partition(" ")
    if state == FAILING:
        return f"check failing since {when}"
    if state in (PASSED, ASLEEP) and (at := times.normalize(when)):
        age = durations.ago(now - times.to_seconds(at))
        return f"checked {age}" + "; unknown now, as its machine is asleep" * (state == ASLEEP)
    return "result of its check unknown"
