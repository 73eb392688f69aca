"""What travels to the machines, as base64 zips. Each is read from the checkout once a run."""

from __future__ import annotations

import base64
import io
import zipfile
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from fleetmem.host import runtime

CHECKOUT = Path(__file__).resolve().parents[2]
_BUILD_CONTEXT = (
    *("Containerfile", "compose.yaml", ".dockerignore", "requirements/runtime.txt"),
    *("deploy/container", "agent/fleetmem"),
)


@cache
def steps() -> str:
    return _zipped(_read("deploy/__init__.py", "deploy/target"))


@cache
def host_side() -> str:
    return _zipped(runtime.host_side_files())


@cache
def aggregator_source() -> str:
    return _zipped({f"source/{path}": data for path, data in _read(*_BUILD_CONTEXT).items()})


def _read(*names: str) -> dict[str, bytes]:
    paths = [path for name in names for path in (CHECKOUT / name, *(CHECKOUT / name).rglob("*"))]
    return {
        path.relative_to(CHECKOUT).as_posix(): path.read_bytes()
        for path in paths
        if path.is_file() and "__pycache__" not in path.parts
    }


def _zipped(contents: Mapping[str, bytes]) -> str:
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as zipped:
        for path, data in contents.items():
            zipped.writestr(path, data)
    return base64.b64encode(archive.getvalue()).decode()
