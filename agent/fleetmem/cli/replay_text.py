"""The result of `eval --replay`, for a person."""

from __future__ import annotations

from typing import Any

from fleetmem.cli import output
from fleetmem.core.plurals import counted
from fleetmem.core.session import shorten
from fleetmem.host.recall.packet import harmless

_HOOKS = {"start": "Start", "prompt": "Prompt", "failure": "Failed command"}
_FIXES_SHOWN = 10
_LINE_CHARS = 160


def show(found: dict[str, Any]) -> None:
    if not found["sessions"]:
        print("There are no sessions to replay yet. `fleetmem sync` collects them.")
        return
    _show_scope(found)
    _show_hooks(found)
    _show_noisiest(found["noisiest"])
    _show_fixes(found["failures_with_known_fix"], found["known_fixes"][:_FIXES_SHOWN])
    _show_guards(found["guards"])


def _show_scope(found: dict[str, Any]) -> None:
    items = found["items"]
    print(
        f"Replayed {counted(found['sessions'], 'session')}, {found['first_day']} to "
        f"{found['last_day']}, each with only the sessions and items from before it."
    )
    if untimed := found["sessions_without_time"]:
        print(f"Left out: {counted(untimed, 'session')} without a time.")
    print(
        f"Memory has {counted(items['total'], 'item')}: {items['undated']:,} undated and taken as "
        f"always there, {items['too_new']:,} too new for any session.\n"
        "Start packets lack tasks, wrap-ups, routines and working state, which have no past.\n"
    )


def _show_hooks(found: dict[str, Any]) -> None:
    table = [["HOOK", "CALLS", "SPOKE", "GAVE AN ITEM", "TOKENS"]]
    for moment, name in _HOOKS.items():
        counts = found["hooks"][moment]
        shares = (_share(counts[key], counts["calls"]) for key in ("spoke", "with_items"))
        table.append([name, f"{counts['calls']:,}", *shares, f"{counts['tokens']:,}"])
    output.print_table(table)
    print(f"In all {found['tokens']:,} tokens, {found['tokens'] // found['sessions']:,} a session.")


def _show_noisiest(items: list[dict[str, Any]]) -> None:
    if not items:
        print("\nNo item was given for a prompt or a failure.")
        return
    print("\nItems given most often for prompts and failures:")
    for item in items:
        where = f"{counted(item['times'], 'time')} in {counted(item['projects'], 'project')}"
        print(f"{item['id']}  {where}: {_line(item['text'])}")
        print(f'    Last for "{_line(item["last_given_for"])}" ({_line(item["reason"])})')
        print(f"    If that is noise, {harmless(item['remedy'])}.")


def _show_fixes(count: int, fixes: list[dict[str, Any]]) -> None:
    is_all = count == sum(fix["times"] for fix in fixes)
    ending = "." if not count else ":" if is_all else "; the commonest:"
    print(f"\n{counted(count, 'failure')} had a known fix{ending}")
    for fix in fixes:
        print(f"{counted(fix['times'], 'time')}, last on {fix['last_day']}: {_line(fix['failed'])}")
        print(f"    {_line(fix['fix'])}")


def _show_guards(guards: list[dict[str, Any]]) -> None:
    print("\nGuards:" if guards else "\nThere are no guards.")
    for guard in guards:
        where = f" on {guard['machine']}" if guard["machine"] else ""
        verb = "asked about" if guard["asks"] else "stopped"
        outcome = guard["fault"] or f"would have {verb} {counted(guard['stopped'], 'command')}"
        print(harmless(f"{guard['id']}: `{guard['pattern']}`{where} {outcome}."))
        for command in guard["latest"]:
            print(f"    $ {_line(command)}")


def _share(part: int, whole: int) -> str:
    return f"{part:,} ({part / whole:.1%})" if whole else "0"


def _line(text: str) -> str:
    return harmless(shorten(text, _LINE_CHARS))
