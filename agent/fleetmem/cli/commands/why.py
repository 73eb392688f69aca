"""Show where a memory item came from, and which sessions were given it, on every host."""

from __future__ import annotations

import argparse
import time
from typing import Any

from fleetmem.cli import aggregator_link, output, packets
from fleetmem.cli.arguments import add_json_flag
from fleetmem.core.errors import FleetmemError
from fleetmem.core.memory import fact_checks, note_paths
from fleetmem.core.memory.item import Item
from fleetmem.core.plurals import counted
from fleetmem.core.project import display_name
from fleetmem.host import enrolment
from fleetmem.host.connection import connect
from fleetmem.host.recall import local, recall_log
from fleetmem.host.recall.packet import harmless
from fleetmem.host.recall.recall_log import RecallRecord

_ROWS_SHOWN = 40
_OCCASIONS = {
    "start": "at the start",
    "prompt": "with a prompt",
    "failure": "after a failed command",
    "command": "with a command",
    recall_log.TOOL: "through a tool",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", help="such as m-3a9c1f")
    add_json_flag(parser)


def run(arguments: argparse.Namespace) -> None:
    with packets.open_index() as index:
        item = index.item(arguments.id.strip())
        if item is None:
            raise note_paths.no_such_item(arguments.id)
        records, is_whole = _recall_records(item.id)
        notes = {s.session_id: s.path for s in index.sessions(limit=None)} if records else {}
    rows = [{**record._asdict(), "note": notes.get(record.session_id)} for record in records]
    if arguments.json:
        output.print_json({**item._asdict(), "given_to": rows, "all_hosts": is_whole})
    else:
        _show_item(item)
        _show_records(rows, "on any host" if is_whole else "on this host")


def _recall_records(item_id: str) -> tuple[list[RecallRecord], bool]:
    """Newest first, and whether those of other hosts are among them."""
    if aggregator_link.acts_on_aggregator():
        return _newest_first(aggregator_link.call("memory.given_to", item=item_id)), True
    rows: list[Any] = [
        g._replace(host=local.host_name()) for g in recall_log.to_sessions_here(item_id)
    ]
    try:
        with connect(enrolment.load()) as connection:
            rows += connection.ask("given_to", item=item_id)[0]["rows"]
    except FleetmemError as error:
        output.notice(f"warning: other hosts' sessions are not shown. {error.cause}")
        return _newest_first(rows), False
    return _newest_first(rows), True


def _newest_first(rows: list[Any]) -> list[RecallRecord]:
    records = set(map(RecallRecord._make, rows))
    return sorted(records, key=lambda record: (record.at, str(record)), reverse=True)


def _show_item(item: Item) -> None:
    scope = f"{item.scope} ({display_name(item.owner)})" if item.owner else item.scope
    unknown = "not recorded" if item.id_written else "typed into the note"
    details = {
        "Kind": "lesson" if item.kind == "lesson" else f"{item.category}, scope {scope}",
        "Kept in": f"{item.path}, line {item.first_line}",
        "Date": item.date,
        "Check": item.checks and f"{item.checks} on {item.machine}: {_checked(item)}",
        "Source": item.source or unknown,
        "Session": item.source_path,
    }
    print(f"{item.id}: {harmless(item.text)}\n")
    for name, value in details.items():
        if value:
            print(f"{name + ':':<9}{harmless(value)}")


def _checked(item: Item) -> str:
    return fact_checks.in_words(item.verdict, time.time())


def _show_records(rows: list[dict[str, Any]], where: str) -> None:
    sessions = {(row["host"], row["agent"], row["session_id"]) for row in rows}
    print(f"\nGiven to {counted(len(sessions), 'session')} {where}{':' if rows else '.'}")
    table = [["WHEN", "HOST", "AGENT", "HOW", "SESSION", "NOTE"]]
    for row in rows[:_ROWS_SHOWN]:
        how = _OCCASIONS.get(row["moment"], row["moment"])
        cells = (row["at"], row["host"], row["agent"], how, row["session_id"], row["note"])
        table.append([harmless(cell or "") for cell in cells])
    if rows:
        output.print_table(table)
    if len(rows) > _ROWS_SHOWN:
        print(f"and {len(rows) - _ROWS_SHOWN:,} earlier times; --json lists them all")
