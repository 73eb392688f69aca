"""What travels to the machines, as base64 zips. Each is read once a run."""

from __future__ import annotations

import base64
import io
import zipfile
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import fleetmem
from fleetmem.host import runtime

KIT = Path(__file__).resolve().parents[2]
_BUILD_CONTEXT = (
    *("Containerfile", "compose.yaml", ".dockerignore", "requirements/runtime.txt"),
    "deploy/container",
)


@cache
def steps() -> str:
    return _zipped(_read(KIT, "deploy/__init__.py", "deploy/target"))


@cache
def host_side() -> str:
    return _zipped(runtime.host_side_files())


@cache
def aggregator_source() -> str:
    package = _read(Path(fleetmem.__file__).parents[1], "fleetmem")
    contents = _read(KIT, *_BUILD_CONTEXT) | {f"agent/{path}": package[path] for path in package}
    return _zipped({f"source/{path}": data for path, data in contents.items()})


def _read(folder: Path, *names: str) -> dict[str, bytes]:
    paths = [path for name in names for path in (folder / name, *(folder / name).rglob("*"))]
    return {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in paths
        if path.is_file() and "__pycache__" not in path.parts
    }


def _zipped(contents: Mapping[str, bytes]) -> str:
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as zipped:
        for path, data in contents.items():
            zipped.writestr(path, data)
    return base64.b64encode(archive.getvalue()).decode()
