"""Finds the command and runs it. Only that command's module is imported, to keep start-up short.

A command is a module in `commands` with `add_arguments(parser)` and `run(arguments)`, which
returns the exit code or None for 0. One that cannot afford argparse has `run_raw(argv)` instead.
"""

from __future__ import annotations

import gc
import os
import sys
from types import ModuleType

from fleetmem import __version__
from fleetmem.cli.terminal import Harmless
from fleetmem.core.errors import FleetmemError

COMMANDS = {
    "Daily use": {
        "up": "start on one machine: collect its sessions, and keep syncing",
        "search": "find sessions and notes",
        "add-note": "store a fact",
        "add-lesson": "store a rule learned the hard way",
        "read": "print memory, state, log, profile, lessons or any note",
        "changes": "list what was changed on a machine",
        "forget": "erase a memory item, a session or a project for good",
        "status": "show the working state and how fresh this host's copy is",
        "verify": "probe every host and the aggregator itself",
        "page": "print a link that signs in to the status page",
    },
    "Setting up": {
        "init": "write an inventory, from which to roll out a fleet",
        "scan": "show what would leave this machine, redacted",
        "install": "install the runtime and wire the agents",
        "uninstall": "take the wiring and the runtime off again",
        "config": "show or change this host's settings",
    },
    "More recall and memory": {
        "context": "print what an agent is given at its start",
        "prompt-context": "print the memory to put in front of a prompt",
        "why": "show where an item came from and who was given it",
        "open": "open the vault, or a note, in Obsidian",
        "graph": "ask a project's code graph",
        "log": "add a line to the audit trail",
        "update-state": "set an agent's focus, milestones and reminders",
        "task": "keep a project's objective, goals and tasks",
        "wrap-up": "record a summary and next steps for the next agent",
        "recover": "list what has left memory, and put it back",
    },
    "On a host": {
        "sync": "collect, push and pull",
        "doctor": "run this host's own probes",
        "join": "make this host's key and pin the aggregator's",
        "triggers": "show, install or remove what starts syncs here",
        "import": "take in sessions from another tool",
    },
    "On the aggregator": {
        "serve": "accept syncs, write the vault and serve the status page",
        "hosts": "enrol, list, change and remove hosts",
        "dream": "turn new sessions into facts and lessons",
        "review": "approve or reject what a dream proposed",
        "eval": "check that memory still holds and finds what it should",
        "rebuild": "write every generated note again from the store",
        "scrub": "erase a leaked secret from every copy, and block its return",
        "backup": "save sessions, memory, keys and enrolments to one file",
        "restore": "bring a backup back, here or on a new machine",
        "export": "write sessions as JSON, or packs for NotebookLM",
    },
    "Called by programs": {
        "hook": "answer an agent's hook",
        "mcp": "serve MCP on stdio",
        "remote": "the forced command behind the aggregator's key",
    },
}


def run() -> None:
    gc.set_threshold(20_000)  # we make many objects and few cycles
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):  # so that output is the same under LANG=C
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        code = main(sys.argv[1:])
        sys.stdout.flush()
    except BrokenPipeError:  # as in `fleetmem scan | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        code = 0
    except KeyboardInterrupt:
        code = 130
    gc.freeze()  # or Python would search every object for cycles on its way out
    sys.exit(code)


def main(argv: list[str]) -> int:
    name = argv[0] if argv else ""
    if name in ("-h", "--help", "help", "--version"):
        print(f"fleetmem {__version__}" if name == "--version" else _usage())
        return 0
    summary = next((group[name] for group in COMMANDS.values() if name in group), None)
    if summary is None:
        print(_unknown(name) if name else _usage(), file=sys.stderr)
        return 2
    streams = sys.stdout, sys.stderr
    sys.stdout, sys.stderr = map(Harmless, streams)
    try:
        return _run_command(name, summary, argv[1:])
    except BrokenPipeError:
        raise
    except Exception as error:
        failure = _as_failure(error)
        if failure is None:
            raise
        print(f"fleetmem: {failure.cause}\n{failure.remedy}".rstrip(), file=sys.stderr)
        return 1
    finally:
        sys.stdout, sys.stderr = streams


def _run_command(name: str, summary: str, argv: list[str]) -> int:
    module: ModuleType = __import__(
        f"fleetmem.cli.commands.{name.replace('-', '_')}", fromlist=["run"]
    )
    if hasattr(module, "run_raw"):
        return int(module.run_raw(argv) or 0)
    from fleetmem.cli.arguments import new_parser

    parser = new_parser(name, module.__doc__ or summary)
    module.add_arguments(parser)
    return int(module.run(parser.parse_args(argv)) or 0)


def _as_failure(error: Exception) -> FleetmemError | None:
    """The error as a person should see it, or None for a bug, which deserves its traceback."""
    from fleetmem.cli import deployed
    from fleetmem.core import control
    from fleetmem.core.faults import explain_fault

    if isinstance(error, ImportError) and deployed.is_elsewhere():
        return FleetmemError(
            "The rollout runs this machine's aggregator, so no other can be started here.",
            "`fleetmem verify` says how it is, and the rollout starts it if it is down.",
        )
    if isinstance(error, ImportError):
        is_runtime = error.name == "fleetmem.aggregator"
        return FleetmemError(
            "This command is the aggregator's, and this fleetmem is a host's runtime."
            if is_runtime
            else f"This command needs the aggregator's libraries and Python 3.11 ({error}).",
            "Run it with the fleetmem that you installed with pip."
            if control.is_aggregator_home()
            else control.where_to_run(),
        )
    return explain_fault(error)


def _unknown(name: str) -> str:
    from difflib import get_close_matches

    close = get_close_matches(name.lower(), [each for group in COMMANDS.values() for each in group])
    advice = f"Did you mean {' or '.join(close)}?" if close else _usage()
    return f"fleetmem: there is no command {name!r}\n{advice}"


def _usage() -> str:
    lines = ["usage: fleetmem COMMAND [--help]"]
    for title, group in COMMANDS.items():
        lines += ["", f"{title}:", *(f"  {name:<16}{summary}" for name, summary in group.items())]
    return "\n".join(lines)
