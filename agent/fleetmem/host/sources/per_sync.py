"""What readers learn about a store as a whole. It holds for one sync: `find` forgets it."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])

_clearers: list[Callable[[], None]] = []


def cache(size: int) -> Callable[[Function], Function]:
    def decorate(function: Function) -> Function:
        cached = lru_cache(maxsize=size)(function)
        _clearers.append(cached.cache_clear)
        return cast(Function, cached)

    return decorate


def forget() -> None:
    for clear in _clearers:
        clear()
