"""Show or change this host's settings.

fleetmem config                                 show them all
fleetmem config capture summary                 set one
fleetmem config exclude_folders ~/work ~/tax    a list takes several values
fleetmem config exclude_folders --reset         back to the default
"""

from __future__ import annotations

import argparse

from fleetmem.cli import output
from fleetmem.core.redaction import Redactor
from fleetmem.host import settings
from fleetmem.host.sync import apply_settings

_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME")
    parser.add_argument("values", nargs="*", metavar="VALUE")
    parser.add_argument("--reset", action="store_true", help="go back to the default")


def run(arguments: argparse.Namespace) -> None:
    current = settings.load()._asdict()
    if not arguments.name:
        output.print_json(current)
        return
    name = settings.field_name(arguments.name)
    if arguments.values or arguments.reset:
        default = getattr(settings.Settings(), name)
        current[name] = default if arguments.reset else _typed(arguments.values, default)
        chosen = settings.parse(current)
        Redactor(chosen.redact_patterns)  # a bad pattern is refused before it is saved
        settings.save(chosen)
        apply_settings()
    output.print_json(getattr(settings.load(), name))


def _typed(words: list[str], default: object) -> object:
    """The words as a value of the default's type. What does not fit is left for `parse`."""
    if isinstance(default, tuple):
        return words
    word = " ".join(words)
    if isinstance(default, bool):
        return _BOOLEANS.get(word.lower(), word)
    return int(word) if isinstance(default, int) and word.isdecimal() else word
