"""A folder of wheels, which stands in for a package index when fleetmem itself is installed."""

from pathlib import Path

from tests.fleet.lab.recipes.tools import pip


def download_wheels(folder: Path, requirements: str) -> None:
    (folder / "requirements.txt").write_text(requirements)
    to_build_it = ("hatchling", "editables")
    pip("wheel", "--wheel-dir", folder, f"--requirement={folder}/requirements.txt", *to_build_it)
