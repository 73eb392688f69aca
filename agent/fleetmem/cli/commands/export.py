"""Write sessions as `import` reads them, or curated packs for NotebookLM."""

from __future__ import annotations

import argparse
import json
import os
import sys
from typing import TYPE_CHECKING

from fleetmem.cli import output
from fleetmem.cli.arguments import positive_number
from fleetmem.core import files
from fleetmem.core.errors import FleetmemError
from fleetmem.core.notes import escape

if TYPE_CHECKING:
    from fleetmem.aggregator.service import Aggregator


def add_arguments(parser: argparse.ArgumentParser) -> None:
    forms = parser.add_subparsers(dest="form", required=True, metavar="FORM")
    sessions = forms.add_parser("sessions", help="every session whole, one JSON object a line")
    sessions.add_argument("-o", "--output", metavar="FILE", help="default: stdout")
    packs = forms.add_parser("notebooklm", help="facts, lessons and summaries; no transcripts")
    packs.add_argument(
        "-o", "--output", metavar="DIR", default="fleetmem-notebooklm", help="a new or empty folder"
    )
    packs.add_argument(
        "--max-sources", type=positive_number, default=50, metavar="N", help="default 50"
    )
    for form in (sessions, packs):
        form.add_argument("--project", help="only this one: its name, folder or id")


def run(arguments: argparse.Namespace) -> None:
    from fleetmem.aggregator import service, settings

    with service.snapshot(settings.load()) as aggregator:
        projects = aggregator.projects.matching(arguments.project) if arguments.project else None
        if projects == []:
            raise FleetmemError(
                f"There is no project {arguments.project!r}.", "Use a folder's name in Projects/."
            )
        if arguments.form == "sessions":
            _write_sessions(aggregator, projects, arguments.output)
        else:
            _write_packs(aggregator, projects, arguments.output, arguments.max_sources)


def _write_sessions(aggregator: Aggregator, projects: list[str] | None, path: str | None) -> None:
    from fleetmem.aggregator.export.sessions import exported

    lines = (json.dumps(session) + "\n" for session in exported(aggregator, projects))
    if path in (None, "-"):
        sys.stdout.writelines(lines)
        return
    temporary = f"{path}{files.TEMPORARY_SUFFIX}"
    with files.staged(temporary, b"", 0o600):
        with open(temporary, "w", encoding="ascii") as file:
            file.writelines(lines)
        os.replace(temporary, str(path))


def _write_packs(
    aggregator: Aggregator, projects: list[str] | None, folder: str, max_sources: int
) -> None:
    from fleetmem.aggregator.export.notebooklm import packs

    if files.list_folder(folder):
        raise FleetmemError(f"{folder} is not empty.", "Name a new folder with --output.")
    made = packs(aggregator, projects, max_sources)
    for number, pack in enumerate(made, 1):
        path = os.path.abspath(f"{folder}/{number:02} {escape.file_name(pack.title)}.md")
        files.write_atomic(path, pack.text.encode())
        print(path)
    output.notice(f"{output.count(len(made), 'pack')} written. Add each to a notebook as a source.")
