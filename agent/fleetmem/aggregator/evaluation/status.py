"""What the scorecard says, for `verify` and the status page."""

from typing import NamedTuple

from fleetmem.aggregator.dream import undo
from fleetmem.aggregator.health.model import REGRESSED
from fleetmem.aggregator.store import Store
from fleetmem.aggregator.vault.disk import Vault
from fleetmem.core.errors import FleetmemError
from fleetmem.core.evaluation import cases, outcome, scorecard

SUSPECTS = "eval_suspects"  # for each failing case, the cycle after which it first failed
_MEND = (
    f"`fleetmem eval` says why. Mend the note, or the probe in {cases.PATH} if the note is "
    "right. Then run `fleetmem eval --save`."
)


class Standing(NamedTuple):
    rows: list[scorecard.Row]  # oldest first
    no_score: str = ""  # why the rows say nothing about recall
    problem: FleetmemError | None = None
    regressed: tuple[str, ...] = ()  # passed once, and have failed ever since
    suspects: tuple[int, ...] = ()  # cycles that can still be undone, newest first


def current(store: Store, vault: Vault) -> Standing:
    if not vault.is_available():
        return Standing([], "The scores are in the vault, which is not there.")
    try:
        rows = [row for row in scorecard.rows(vault.read(scorecard.PATH)) if row.total]
    except (FleetmemError, OSError) as error:
        return Standing([], "The scorecard cannot be read.", _unreadable(scorecard.PATH, error))
    try:
        has_cases, problem = bool(cases.parse(vault.read(cases.PATH))), None
    except (FleetmemError, OSError) as error:
        has_cases, problem = True, _unreadable(cases.PATH, error)
    regressed = _still_regressed(rows)
    suspects = _suspects(store, regressed) if regressed else ()  # the store may be busy
    if regressed:
        problem = FleetmemError(f"{REGRESSED}: {', '.join(regressed)}.", _remedy(suspects))
    elif rows and rows[-1].failing and not problem:
        problem = FleetmemError(f"Failing at the last save: {', '.join(rows[-1].failing)}.", _MEND)
    return Standing(rows, _no_score(rows, has_cases), problem, regressed, suspects)


def _suspects(store: Store, failing: tuple[str, ...]) -> tuple[int, ...]:
    known = store.get(SUSPECTS) or {}
    cycles = {known[case] for case in failing if case in known}
    return tuple(undo.with_successors(store, cycles))


def _still_regressed(rows: list[scorecard.Row]) -> tuple[str, ...]:
    """A row names a regression only once, and saving again must not hide it."""
    standing: tuple[str, ...] = ()
    for row in rows:
        standing = tuple(case for case in row.failing if case in (*standing, *row.regressed))
    return standing


def _remedy(suspects: tuple[int, ...]) -> str:
    if not suspects:
        return _MEND
    commands = ", then ".join(f"`fleetmem dream undo {number}`" for number in suspects)
    return (
        f"Run {commands}. If the change was right, correct the probe in {cases.PATH} "
        "instead, and run `fleetmem eval --save`."
    )


def _no_score(rows: list[scorecard.Row], has_cases: bool) -> str:
    """The built-in case is in every row, and is about secrets."""
    if not has_cases:
        return outcome.NO_CASES
    if not rows or rows[-1].total == 1:
        return "No score yet. Each night saves one, and so does `fleetmem eval --save`."
    return ""


def _unreadable(path: str, error: Exception) -> FleetmemError:
    if isinstance(error, FleetmemError):
        return error
    return FleetmemError(str(error), f"Make {path} readable.")
