"""Finding a store's files, and telling whether they changed, without opening them."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from fleetmem.host.sources.contract import Sink, Unit
from fleetmem.host.sources.fields import Record, decode

MAX_DOCUMENT_BYTES = 256 * 2**20


def located(environ: Mapping[str, str], variable: str, default: str) -> str:
    """The place that an agent's own variable names, or else `default` in the home folder."""
    value = environ.get(variable) or f"~/{default}"
    return os.path.join(environ["HOME"], value[2:]) if value.startswith("~/") else value


def stamp(path: str) -> str:
    """Empty for a missing file. The change time catches a rewrite that restored the mtime."""
    try:
        status = os.stat(path)
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except OSError:
        return "unreadable"
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}:{status.st_ino}"


def database_stamp(path: str) -> str:
    """Covers commits that are still in the write-ahead log. Empty for a missing database.

    A reader may create an empty log and set its owner, so neither of those counts.
    """
    main = stamp(path)
    try:
        log = os.stat(f"{path}-wal")
    except OSError:
        return main
    return f"{main}+{log.st_size}:{log.st_mtime_ns}" if main and log.st_size else main


def entries(folder: str, unlisted: list[Unit] | None = None) -> list[os.DirEntry[str]]:
    """A folder's entries by name; none if it is missing.

    A folder that cannot be listed is added to `unlisted`, so that reading it reports why.
    """
    try:
        with os.scandir(folder) as listing:
            return sorted(listing, key=lambda entry: entry.name)
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError:
        if unlisted is not None:
            unlisted.append(Unit(folder, stamp(folder)))
        return []


def walk(folder: str, depth: int, wanted: Callable[[str], bool]) -> list[Unit]:
    """A unit for each file with a wanted name, down to `depth` levels of subfolders."""
    units: list[Unit] = []
    for entry in entries(folder, units):
        if entry.name.startswith("."):
            continue
        if os.path.isdir(entry.path) if entry.is_symlink() else entry.is_dir():
            units += walk(entry.path, depth - 1, wanted) if depth else []
        elif wanted(entry.name) and is_file(entry):
            units.append(Unit(entry.path, stamp(entry.path)))
    return units


def is_file(entry: os.DirEntry[str]) -> bool:
    """False for a pipe, which would block a read, and for a broken or looping link."""
    return os.path.isfile(entry.path) if entry.is_symlink() else entry.is_file()


def subfolders(folder: str) -> Iterator[str]:
    return (entry.path for entry in entries(folder) if os.path.isdir(entry.path))


def stem(path: str) -> str:
    return os.path.basename(path).partition(".")[0]


def is_uuid(name: str) -> bool:
    return len(name) == 36 and name[8] == name[13] == name[18] == name[23] == "-"


def report(path: str, sink: Sink, what: str) -> None:
    """Count a unit that we have no way to read. If it cannot even be opened, raise that."""
    os.close(os.open(path, os.O_RDONLY | os.O_NONBLOCK))
    sink.from_start()
    sink.problem(what)


def document(path: str, sink: Sink) -> Any:
    """The value of a file that is one JSON document; None, and counted, if it is not."""
    with open(path, "rb") as file:
        if os.fstat(file.fileno()).st_size > MAX_DOCUMENT_BYTES:
            sink.problem(f"JSON file is larger than {MAX_DOCUMENT_BYTES // 2**20} MiB")
            return None
        value = decode(file.read())
    if value is None:
        sink.problem("file is not JSON")
    return value


def side_text(path: str, limit: int = 8 * 2**20) -> str:
    """The text of a file that only adds details, and that may well be missing."""
    try:
        with open(path, "rb") as file:
            return file.read(limit).decode("utf-8-sig", "replace")
    except OSError:
        return ""


def side_record(path: str) -> Record:
    value = decode(side_text(path))
    return value if isinstance(value, dict) else {}


def mentioned_paths(path: str) -> Iterator[str]:
    """The absolute paths near the start of a file, and the folders above them."""
    found = re.findall(r"(?<![\w/])/[^\s\"'\\:]{1,300}", side_text(path, 2**20))
    for mentioned in dict.fromkeys(found):
        while mentioned.strip("/"):
            yield mentioned
            mentioned = os.path.dirname(mentioned)
