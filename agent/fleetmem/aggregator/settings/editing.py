"""Changes single values in the settings file, and leaves the rest as its owner wrote it."""

import codecs
import os
import stat
import tomllib
from collections.abc import Mapping, MutableMapping
from contextlib import suppress
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from fleetmem.aggregator.settings import file_path, laid_over, plain_name
from fleetmem.core import files
from fleetmem.core.errors import FleetmemError


def save(section: str, changes: Mapping[str, Any], is_secret: bool) -> None:
    """None removes a value. A file that is new, or gets a secret, is for its owner only."""
    path = os.path.realpath(file_path())  # a link stays a link
    try:
        before = files.read_bytes(path)
        after = _edited(before or b"", section, changes)
        is_private = is_secret or before is None
        if after != before or is_private:
            mode = 0o600 if is_private else stat.S_IMODE(os.stat(path).st_mode)
            files.write_atomic(path, after, mode)
    except OSError as error:
        raise FleetmemError(
            f"{file_path()} cannot be written: {error.strerror}.",
            f"Let the aggregator write it and its folder, or fill in [{section}] there yourself.",
        ) from None


def _edited(data: bytes, section: str, changes: Mapping[str, Any]) -> bytes:
    with suppress(ValueError, TOMLKitError):
        text = data.decode("utf-8-sig")
        is_crlf = 0 < text.count("\n") == text.count("\r\n")
        document = tomlkit.parse(text.replace("\r\n", "\n") if is_crlf else text)
        table = document.setdefault(_as_typed(document, section), tomlkit.table())
        for name, value in changes.items():
            if value is None:
                table.pop(_as_typed(table, name), None)
            elif table.get(_as_typed(table, name)) != value:
                table[_as_typed(table, name)] = value
        edited = document.as_string().replace("\n", "\r\n" if is_crlf else "\n")
        wanted = laid_over(tomllib.loads(text), {section: dict(changes)})
        wanted[section] = {name: v for name, v in wanted[section].items() if v is not None}
        if laid_over(tomllib.loads(edited)) == wanted:
            return codecs.BOM_UTF8 * data.startswith(codecs.BOM_UTF8) + edited.encode()
    raise FleetmemError(
        f"{file_path()} cannot be changed without harm to the rest of it.",
        f"Put all its {section} settings under one [{section}] heading.",
    )


def _as_typed(table: MutableMapping[str, Any], name: str) -> str:
    return next((typed for typed in table if plain_name(typed) == name), name)
