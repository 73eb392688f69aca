"""Runs observations at once. One that hangs, as on a dead mount, is left behind."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Collection
from concurrent.futures import Future, wait
from typing import Any, TypeVar

_T = TypeVar("_T")


def start(task: Callable[..., _T], *arguments: object) -> Future[_T]:
    """Not in a pool, whose threads would keep the process from ending."""
    future: Future[_T] = Future()
    threading.Thread(target=_fulfil, args=(future, task, arguments), daemon=True).start()
    return future


def finish(task: Callable[..., _T], *arguments: object) -> Future[_T]:
    """In this thread, for a task that needs a lock which it holds."""
    future: Future[_T] = Future()
    _fulfil(future, task, arguments)
    return future


def wait_for(futures: Collection[Future[Any]], seconds: float, stopping: threading.Event) -> None:
    deadline = time.monotonic() + seconds
    while not stopping.is_set() and (left := deadline - time.monotonic()) > 0:
        if not wait(futures, min(left, 0.2)).not_done:
            return


def _fulfil(future: Future[_T], task: Callable[..., _T], arguments: tuple[object, ...]) -> None:
    try:
        future.set_result(task(*arguments))
    except Exception as error:
        future.set_exception(error)
