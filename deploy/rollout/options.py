"""Every key that the inventory may give, with its default and its check."""

from __future__ import annotations

import difflib
import json
import re
import zoneinfo
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from fleetmem.core import vault_paths
from fleetmem.core.addresses import split_address
from fleetmem.core.errors import FleetmemError
from fleetmem.core.redaction import Redactor
from fleetmem.host import settings
from fleetmem.host.integrations.agents import INTEGRATIONS
from fleetmem.host.triggers import schedule

Check = Callable[[Any], None]  # raises FleetmemError


class Option(NamedTuple):
    default: Any
    check: Check


def suggestion(typed: object, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(str(typed).lower(), list(known), n=1)
    return f" Did you mean {close[0]!r}?" if close else ""


def _expect(holds: object, value: object, wanted: str) -> None:
    if not holds:
        raise FleetmemError(f"{value!r} is not {wanted}.")


def _one_of(*choices: str) -> Check:
    def check(value: Any) -> None:
        if value not in choices:
            hint = suggestion(value, choices)
            raise FleetmemError(f"{value!r} is not one of {', '.join(choices)}.{hint}")

    return check


def _list_of(check_entry: Check) -> Check:
    def check(value: Any) -> None:
        _expect(isinstance(value, list | tuple), value, "a list")
        for entry in value:
            check_entry(entry)

    return check


def _flag(value: Any) -> None:
    _expect(isinstance(value, bool), value, "True or False")


def _text(value: Any) -> None:
    _expect(isinstance(value, str) and value.strip() and value.isprintable(), value, "a plain text")


def _table(value: Any) -> None:
    # Not quoted, since a table may hold a secret.
    if not isinstance(value, dict) or not all(isinstance(name, str) for name in value):
        raise FleetmemError('It is not a table such as {"name": "value"}.')
    try:
        json.dumps(value)
    except (TypeError, ValueError):
        raise FleetmemError("It may hold only texts, numbers, lists and tables.") from None


def _name(value: Any) -> None:
    fits = isinstance(value, str) and re.fullmatch(r"[^\W_][\w.@-]{0,62}(?<!\.)", value)
    _expect(fits, value, "a name of up to 63 letters, digits, dots and dashes")


def _path(value: Any) -> None:
    _text(value)
    _expect(value.startswith(("/", "~/")), value, "a path that starts with / or ~/")


def _backup(value: Any) -> None:
    _table(value)
    if value.get("folder") is not None:
        _path(value["folder"])


def _vault_folder(value: Any) -> None:
    _text(value)
    vault_paths.checked(value.rstrip("/"))


def _address(value: Any) -> None:
    _text(value)
    split_address(value)


def _address_or_false(value: Any) -> None:
    if value is not False:
        _address(value)


def _listen(value: Any) -> None:
    name, port = split_address(value) if isinstance(value, str) else ("", None)
    is_ip = ":" in name or re.fullmatch(r"\d+(\.\d+){3}", name)
    _expect(is_ip and port, value, "an IP address with a port, such as 0.0.0.0:7722")


def _interval(value: Any) -> None:
    least, most = schedule.MIN_INTERVAL, schedule.MAX_INTERVAL
    fits = type(value) is int and least <= value <= most
    _expect(fits, value, f"a number of seconds from {least} to {most}")


def _environment(value: Any) -> None:
    _table(value)
    for name, text in value.items():
        is_free = name not in ("HOME", "FLEETMEM_HOME")
        _expect(re.fullmatch(r"[A-Za-z_]\w*", name) and is_free, name, "a variable that can be set")
        _text(text)


def _timezone(value: Any) -> None:
    _text(value)
    zones = zoneinfo.available_timezones()
    if zones and value not in zones:
        raise FleetmemError(f"{value!r} is not a time zone.{suggestion(value, zones)}")


def _host_setting(name: str) -> Option:
    def check(value: Any) -> None:
        Redactor(settings.parse({name: value}).redact_patterns)

    return Option(None, check)


MACHINE = {
    "python": Option(None, _text),
    "fleetmem_home": Option(None, _path),
}
HOST = {
    **{name: _host_setting(name) for name in settings.Settings._fields},
    "name": Option(None, _name),
    "agents": Option(None, _list_of(_one_of(*INTEGRATIONS))),
    "environment": Option({}, _environment),
    "sync_interval": Option(schedule.Schedule().interval, _interval),
    "trigger": Option("auto", _one_of(*schedule.CHOICES)),
    "aggregator_addresses": Option((), _list_of(_address)),
    "gets": Option("own", _one_of("own", "memory", "none")),
    "folders": Option((), _list_of(_vault_folder)),
    "read_only_folders": Option((), _list_of(_vault_folder)),
    "write_memory": Option(True, _flag),
    "often_asleep": Option(False, _flag),
    "address": Option(None, _address_or_false),
    "aliases": Option((), _list_of(_text)),
    "probes": Option((), _list_of(_table)),
}
SECTIONS = ("alerts", "backup", "dream", "meaning", "verify", "web")
AGGREGATOR = {
    "vault": Option(None, _path),
    "subfolder": Option(None, _vault_folder),
    "timezone": Option(None, _timezone),
    "engine": Option("auto", _one_of("auto", "docker", "podman", "service")),
    "base_image": Option(None, _text),
    "sync_listen": Option("0.0.0.0:7722", _listen),
    "page_listen": Option("127.0.0.1:7780", _listen),
    **dict.fromkeys(SECTIONS, Option(None, _table)),
    "backup": Option(None, _backup),
}
# For one run, with `--data`.
COMMAND_LINE = {
    "replace": Option(False, _flag),
    "force": Option(False, _flag),
    "new_vault": Option(False, _flag),
    "new_aggregator": Option(False, _flag),
    "only": Option(None, _one_of("host", "aggregator")),
}
ALL = MACHINE | HOST | AGGREGATOR | COMMAND_LINE
