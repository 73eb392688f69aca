"""The process that holds the model. It answers wire frames until its standard input ends."""

import heapq
import json
import math
import os
import signal
import sqlite3
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from functools import cache, partial
from operator import itemgetter
from typing import Any

import numpy as np

from fleetmem.aggregator.meaning import models
from fleetmem.core import sqlite, wire
from fleetmem.core.errors import FleetmemError
from fleetmem.core.faults import explain_fault
from fleetmem.core.index.nearness import FLOOR

_MOST_NEAR = 5000
# Some models find any two texts 0.7 alike, and others 0. Nearness is counted up from these.
_UNRELATED = ("The duchess adored marzipan.", "Otters hold hands.", "A sonnet has fourteen lines.")
# The best of many pieces is nearer by chance, so a session pays for each doubling beyond one turn.
_PIECES_OF_A_TURN, _COST_OF_DOUBLING = 4, 0.014

Reply = tuple[wire.Message, bytes]
Source = dict[str, Any]  # the arguments of a `LocalModel` or of a `ServedModel`


def locate(model: str) -> Reply:
    return {"folder": models.folder_of(model)}, b""


def fetch(model: str) -> Reply:
    return {"folder": models.fetch(model)}, b""


def embed(source: Source, texts: list[str]) -> Reply:
    """Only a vector's direction counts, so each is stretched to fill its bytes."""
    rows = _model(**source).embed(texts)
    largest = np.maximum(np.abs(rows).max(axis=1, keepdims=True), 1e-30)
    return {}, np.rint(rows / largest * 127).astype(np.int8).tobytes()


def nearest(source: Source, query: str, path: str) -> Reply:
    asked, *unrelated = _unit(_model(**source).embed([query, *_UNRELATED]))
    zero = float(np.clip(np.mean(unrelated @ asked), 0, 0.99))
    try:
        with closing(sqlite.open_read_only(path, timeout=30)) as db:
            return {"near": heapq.nlargest(_MOST_NEAR, _near(db, asked, zero), itemgetter(1))}, b""
    except (sqlite3.DatabaseError, ValueError) as error:
        raise FleetmemError(
            f"{path} cannot be read: {error}.", "Delete it; the aggregator makes it again."
        ) from None


def _near(db: sqlite3.Connection, asked: models.Rows, zero: float) -> Iterator[tuple[Any, ...]]:
    """The fields of `Near`, for each item and for the best piece of each session's note."""
    query = "SELECT path, pieces, vectors FROM notes WHERE length(vectors) > 0"
    for path, listed, vectors in db.execute(query):
        pieces = json.loads(listed)
        if len(vectors) != len(pieces) * len(asked):
            raise FleetmemError("The embedding model has changed.", "Its vectors are being made.")
        rows = np.frombuffer(vectors, np.int8).reshape(len(pieces), -1).astype(np.float32)
        nearness = (_unit(rows) @ asked - zero) / (1 - zero)
        if not any(item for _, _, item in pieces):
            nearness -= _COST_OF_DOUBLING * max(math.log2(len(pieces) / _PIECES_OF_A_TURN), 0)
        given = set()
        for number in np.argsort(-nearness)[: np.count_nonzero(nearness >= FLOOR)]:
            _, start, item = pieces[number]
            if item not in given:
                given.add(item)
                yield path, round(float(nearness[number]), 4), start, item


def _unit(rows: models.Rows) -> models.Rows:
    unit: models.Rows = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-30)
    return unit


@cache
def _model(**source: Any) -> models.LocalModel | models.ServedModel:
    return models.ServedModel(**source) if "url" in source else models.LocalModel(**source)


_OPERATIONS: dict[str, Callable[..., Reply]] = {
    each.__name__: each for each in (locate, fetch, embed, nearest)
}


def _answer(request: wire.Message) -> bytes:
    try:
        return wire.encode(*_OPERATIONS[request["op"]](**request["arguments"]))
    except Exception as error:
        bug = FleetmemError(f"The embedding model met a bug ({type(error).__name__}).")
        return wire.encode(wire.refusal(explain_fault(error) or bug))


def main(niceness: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the aggregator, which ends this
    os.nice(niceness)
    with os.fdopen(os.dup(1), "wb") as replies, suppress(EOFError):
        os.dup2(2, 1)  # so that nothing a library prints gets among the replies
        while True:
            replies.write(_answer(wire.read_frame(partial(os.read, 0))[0]))
            replies.flush()


if __name__ == "__main__":
    main(int(sys.argv[1]))
