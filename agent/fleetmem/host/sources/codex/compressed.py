"""Rollouts that Codex compressed with Zstandard, which Python reads by itself only from 3.14."""

from __future__ import annotations

import importlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from fleetmem.core.errors import FleetmemError


@contextmanager
def opened(path: str) -> Iterator[IO[bytes]]:
    try:
        zstd = importlib.import_module("compression.zstd")
    except ImportError:
        yield from _through_program(path)
        return
    try:
        with zstd.open(path) as stream:
            yield stream
    except (zstd.ZstdError, EOFError) as error:
        raise _damaged(path) from error


def _through_program(path: str) -> Iterator[IO[bytes]]:
    from subprocess import DEVNULL, PIPE, Popen

    with open(path, "rb") as file:
        try:
            program = Popen(["zstd", "-dcq"], stdin=file, stdout=PIPE, stderr=DEVNULL)
        except FileNotFoundError:
            raise FleetmemError(
                f"{path} is unreadable: it is compressed, and this host has no Zstandard decoder.",
                "Install the zstd program.",
            ) from None
    with program:
        assert program.stdout
        yield program.stdout
    if program.returncode:
        raise _damaged(path)


def _damaged(path: str) -> FleetmemError:
    return FleetmemError(f"{path} could not be decompressed to its end.", "Check it with zstd -t.")
