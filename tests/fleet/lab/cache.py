"""The folder of things that `prepare` builds once and every lab only reads."""

import ast
import hashlib
import inspect
import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[3]
PREPARE = "python -m tests.fleet.lab.prepare"


class LabError(Exception):
    """The lab itself failed, as opposed to the product under test."""


def cache_folder() -> Path:
    return Path(os.environ.get("FLEETMEM_TEST_CACHE", "/var/tmp/fleetmem-test-cache")).resolve()


@dataclass(frozen=True)
class Artifact:
    """A folder that `recipe(folder, *inputs)` fills. An artifact as input arrives as its path."""

    name: str
    recipe: Callable[..., None]
    inputs: tuple["str | Artifact", ...] = ()

    @property
    def path(self) -> Path:
        """Changes with the inputs and with the code, but not the layout, of the recipe's module."""
        code = ast.unparse(ast.parse(Path(inspect.getfile(self.recipe)).read_text()))
        inputs = [each.path.name if isinstance(each, Artifact) else each for each in self.inputs]
        digest = hashlib.sha256(repr([code, self.recipe.__name__, inputs]).encode()).hexdigest()
        return cache_folder() / f"{self.name}-{digest[:12]}"

    def require(self) -> Path:
        path = self.path
        if not path.is_dir():
            raise LabError(f"{path} is missing. Build it, as root, with: {PREPARE}")
        return path

    def build(self) -> None:
        """The folder gets its name only when it is whole. The caller holds the cache's lock."""
        path = self.path
        partial = path.with_suffix(".partial")
        for interrupted in path.parent.glob(f"{self.name}-*.partial"):
            shutil.rmtree(interrupted)
        partial.mkdir()
        inputs = [each.require() if isinstance(each, Artifact) else each for each in self.inputs]
        self.recipe(partial, *inputs)
        partial.rename(path)
