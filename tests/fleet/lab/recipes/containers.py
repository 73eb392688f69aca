"""Compose for the container host, and a base image that builds with no network."""

import shutil
import tempfile
from pathlib import Path

from tests.fleet.lab.recipes.tools import call, conda_create, pip

PIP_CONF = "[global]\nno-index = true\nfind-links = /wheelhouse\n"
PODMAN_COMPOSE = """\
#!/usr/bin/python3
import sys

sys.path.insert(0, "/opt/podman-compose")
from podman_compose import main

main()
"""


def build_compose_layer(layer: Path) -> None:
    """Files to lay over a root file system: `docker compose` and `podman-compose`."""
    programs = layer / "usr/local/bin"
    plugins = layer / "usr/local/lib/docker/cli-plugins"
    programs.mkdir(parents=True)
    plugins.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as scratch:
        prefix = Path(scratch, "env")
        conda_create(prefix, "docker-cli", "docker-compose")
        shutil.copy(prefix / "bin/docker", programs)
        shutil.copy(next(prefix.glob("**/docker-compose")), programs)
    (plugins / "docker-compose").symlink_to("/usr/local/bin/docker-compose")
    pip("install", "--target", layer / "opt/podman-compose", "podman-compose")
    (programs / "podman-compose").write_text(PODMAN_COMPOSE)
    (programs / "podman-compose").chmod(0o755)


def build_base_image(folder: Path, debian: Path, requirements: str) -> None:
    """Stands in for python:3.11-slim. Its pip finds the runtime's wheels without being told."""
    root = folder / "root"
    call("cp", "--archive", debian, root)
    (folder / "requirements.txt").write_text(requirements)
    wanted = [f"--requirement={folder}/requirements.txt", "pip", "hatchling"]
    only_wheels = ["--only-binary=:all:", "--python-version=3.11"]
    pip("download", *only_wheels, "--dest", root / "wheelhouse", *wanted)
    (root / "etc/pip.conf").write_text(PIP_CONF)
    (root / "usr/lib/python3.11/EXTERNALLY-MANAGED").unlink()
    (root / "usr/local/bin/python").symlink_to("/usr/bin/python3")
    call("tar", "--create", "--file", folder / "image.tar", "--directory", root, ".")
    shutil.rmtree(root)
