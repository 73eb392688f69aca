"""Runs the operations that commands ask for, by name."""

from __future__ import annotations

import importlib
import inspect
from collections.abc import Callable
from types import ModuleType
from typing import Any

from fleetmem.aggregator import service, settings, store
from fleetmem.aggregator.logs import log
from fleetmem.core import wire
from fleetmem.core.errors import FleetmemError
from fleetmem.core.faults import explain_fault
from fleetmem.core.home import aggregator_path


def public_functions(module: ModuleType) -> dict[str, Callable[..., Any]]:
    return {
        name: function
        for name, function in inspect.getmembers(module, inspect.isfunction)
        if function.__module__ == module.__name__ and not name.startswith("_")
    }


def run(aggregator: service.Aggregator, operation: str, arguments: dict[str, Any]) -> Any:
    package, _, name = operation.partition(".")
    try:
        function = public_functions(importlib.import_module(f"{__package__}.{package}.operations"))[
            name
        ]
        inspect.signature(function).bind(aggregator, **arguments)
    except (ModuleNotFoundError, KeyError, TypeError) as error:
        raise FleetmemError(
            f"The aggregator does not know the operation {operation} in this form ({error}).",
            "Restart it, so that it runs the same version as this command.",
        ) from None
    return function(aggregator, **arguments)


def run_while_down(operation: str, arguments: dict[str, Any]) -> Any:
    with service.opened(settings.load()) as aggregator:
        return run(aggregator, operation, arguments)


def refusal_for(error: Exception) -> wire.Message:
    """What to tell whoever asked. A bug is logged, and ends only that request."""
    if store.is_damage(error):
        error = store.damaged(aggregator_path(store.FILE_NAME), str(error))
    failure = explain_fault(error)
    if failure is None:
        log.error("A request met a bug", exc_info=error)
        failure = FleetmemError(
            f"The aggregator met a bug ({type(error).__name__}).", "Its log has the traceback."
        )
    return wire.refusal(failure)
