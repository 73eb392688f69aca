"""Find sessions and notes, best first. With a filter and no query, list them, newest first.

  fleetmem search why did the restic backup fail
  fleetmem search '"address already in use"' --host desk --since 2026-10
  fleetmem search --touched nas --since 7d
  fleetmem search 4b1db34             the session that made this commit
  fleetmem search --file compose.yml
  fleetmem search --meaning which drive was dying

Put -- before a query that starts with a dash.
"""

from __future__ import annotations

import json
import os
import sys
from typing import TYPE_CHECKING, Any

from fleetmem.cli import terminal
from fleetmem.core.errors import FleetmemError
from fleetmem.core.home import host_path
from fleetmem.core.index import IndexDamaged, NoteIndex

if TYPE_CHECKING:
    from fleetmem.core.index.nearness import Near

DEFAULT_LIMIT = 10
_SAMPLED_FOR_NAMES = 500
FILTERS = {
    "host": ("NAME", "sessions that ran on this host"),
    "agent": ("NAME", "sessions of this agent, such as codex"),
    "project": ("NAME", "sessions and notes of this project, by name or id"),
    "since": ("WHEN", "active since a date in UTC (2026-10-11, yesterday) or a span (12h, 7d, 2w)"),
    "until": ("WHEN", "begun by then; a date includes its whole day"),
    "touched": ("MACHINE", "sessions whose commands reached this machine, as with ssh or rsync"),
    "file": ("PATH", "sessions that edited a path ending so"),
}

Hit = dict[str, Any]


def run_raw(argv: list[str]) -> None:
    request = _plain_request(argv) or _parsed_request(argv)
    as_json = request.pop("json")
    if request.pop("meaning", False):
        request["near"] = _nearest(request["query"])
    hits = _find(request)
    if as_json:
        print(json.dumps(hits, ensure_ascii=False, indent=2))
    elif hits:
        for number, hit in enumerate(hits):
            print(end="\n" * bool(number))
            _show(hit)
    else:
        print("Nothing found.", file=sys.stderr)
    if not hits:
        _name_unknown_filters(request)


def _name_unknown_filters(request: dict[str, Any]) -> None:
    """A mistyped name would look like a search that found nothing."""
    for name in ("host", "agent", "project", "touched", "file"):
        if name in request and not _find({"query": "", "limit": 1, name: request[name]}):
            recent = _find({"query": "", "limit": _SAMPLED_FOR_NAMES, "since": "1970"})
            known = {each for hit in recent for each in (hit.get(name) or "").split(", ") if each}
            hint = f" Recent sessions have: {', '.join(sorted(known))}." if known else ""
            said = f"No session matches --{name} {request[name]}.{hint}"
            print(said, file=sys.stderr)


def _plain_request(argv: list[str]) -> dict[str, Any] | None:
    """Words, --json and --limit N, read without argparse, which takes as long as the search."""
    words, limit = [word for word in argv if word != "--json"], str(DEFAULT_LIMIT)
    if "--limit" in words[:-1]:
        at = words.index("--limit")
        limit = words[at + 1]
        del words[at : at + 2]
    if not words or any(word.startswith("-") for word in words):
        return None
    if not limit.isdecimal() or int(limit) < 1:
        return None
    return {"query": " ".join(words), "limit": int(limit), "json": "--json" in argv}


def _parsed_request(argv: list[str]) -> dict[str, Any]:
    from fleetmem.cli import arguments
    from fleetmem.core.agents import FULL_NAMES
    from fleetmem.core.index.period import bound

    parser = arguments.new_parser("search", __doc__)
    parser.add_argument("query", nargs="*", metavar="QUERY", help='words, or a "quoted phrase"')
    arguments.add_json_flag(parser)
    parser.add_argument(
        "--limit",
        type=arguments.positive_number,
        default=DEFAULT_LIMIT,
        metavar="N",
        help=f"at most this many results (default: {DEFAULT_LIMIT})",
    )
    parser.add_argument(
        "--meaning", action="store_true", help="by meaning too, which needs the aggregator"
    )
    for name, (metavar, meaning) in FILTERS.items():
        parser.add_argument(f"--{name}", metavar=metavar, help=meaning)
    # parse_intermixed_args loses track of "--".
    end = argv.index("--") if "--" in argv else len(argv)
    given = vars(parser.parse_intermixed_args(argv[:end]))
    words = [*given["query"], *argv[end + 1 :]]
    filters = {name: given[name] for name in FILTERS if given[name]}
    if not words and not filters:
        parser.error("give a query, or a filter such as --since 7d")
    if given["meaning"] and not "".join(words).strip():
        parser.error("--meaning needs a query")
    if agent := filters.get("agent"):
        filters["agent"] = FULL_NAMES.get(agent.lower(), agent)
    for name in filters.keys() & {"since", "until"}:
        try:
            filters[name] = bound(filters[name])
        except FleetmemError as error:
            parser.error(f"--{name}: {error}")
    options = {name: given[name] for name in ("limit", "json", "meaning")}
    return {"query": " ".join(words), **options, **filters}


def _nearest(query: str) -> list[Near]:
    from fleetmem.cli import aggregator_link
    from fleetmem.cli.output import notice
    from fleetmem.core import control
    from fleetmem.core.index import nearness
    from fleetmem.host import meaning

    # In the aggregator's own home it needs no ssh, nor a running server.
    if control.is_aggregator_home():
        found = nearness.read(aggregator_link.call("vault.nearest", query=meaning.redacted(query)))
    else:
        found = meaning.nearest(query, nearness.PATIENT_SECONDS)
    for sentence in found.notices:
        notice(sentence)
    return found.near


def _find(request: dict[str, Any]) -> list[Hit]:
    hits = _find_in_index(request)
    if hits is not None:  # the usual case, which must import nothing more
        return hits
    from fleetmem.cli import aggregator_link

    if aggregator_link.acts_on_aggregator("search"):
        return list(aggregator_link.call("vault.search", **request))
    if not aggregator_link.has_replica():
        raise FleetmemError(
            "This machine has no copy of the memory to search yet.",
            "Run `fleetmem sync` if it has joined an aggregator, "
            "or `fleetmem up` to start one here.",
        )
    from fleetmem.cli.output import notice
    from fleetmem.host.replica.repair import read_after_repair

    return read_after_repair(lambda: _find_in_index(request), notice)


def _find_in_index(request: dict[str, Any]) -> list[Hit] | None:
    """None if the index is missing, damaged or of another version."""
    try:
        with NoteIndex(host_path("index.db"), readonly=True) as index:
            if not index.is_built:
                return None
            return [hit._asdict() for hit in index.search(**request, read=_replicated)]
    except IndexDamaged:
        return None


def _replicated(path: str) -> str | None:
    """Without this host's queued changes, which take longer to apply than the search takes."""
    try:
        with open(host_path("replica", path), "rb") as file:
            return file.read().decode(errors="replace")
    except OSError:
        return None


def _show(hit: Hit) -> None:
    details = " · ".join(filter(None, (hit.get(key) for key in ("date", "host", "agent"))))
    title = f"{hit['title']}  ({details})" if details else hit["title"]
    has_styles = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    for line, style in ((title, "\x1b[1m"), (f"  {hit['path']}", "\x1b[2m")):
        terminal.control(sys.stdout, style * has_styles)
        print(line, end="")
        terminal.control(sys.stdout, "\x1b[0m" * has_styles + "\n")
    if hit["snippet"]:
        print(f"  {hit['snippet']}")
    if hit.get("outcome"):
        print(f"  Outcome: {hit['outcome']}")
