"""Finds a container engine that this account can use, together with its compose."""

from __future__ import annotations

import os
import shutil
from typing import NamedTuple

from deploy.target.work import attempt
from fleetmem.core.errors import FleetmemError

_COMPOSES = {
    "docker": (("docker", "compose"), ("docker-compose",)),
    "podman": (("podman-compose",), ("podman", "compose")),
}
_REMEDIES = {
    "docker": "Install Docker with its compose plugin, start it, and join the docker group.",
    "podman": "Install podman and podman-compose.",
}
_PATIENCE_SECONDS = 60
_SNAP_ROOT = "Root Dir: /var/snap/"
_COMPOSE_V1 = "docker-compose version 1."


class Engine(NamedTuple):
    name: str
    compose: tuple[str, ...]
    is_podman: bool  # `docker` may be a front for it
    is_rootless: bool


def installed() -> list[str]:
    return [name for name in _COMPOSES if shutil.which(name)]


def observe(name: str) -> Engine:
    info = attempt(name, "info", timeout=_PATIENCE_SECONDS)
    if info.returncode:
        raise FleetmemError(f"{name} cannot be used: {info.stderr.strip()}", _REMEDIES[name])
    if _SNAP_ROOT in info.stdout:
        raise FleetmemError(
            "This Docker is a snap, which can neither read hidden folders of the home nor run "
            "the container without privileges.",
            'Install Docker or podman from packages, or set engine = "service".',
        )
    compose = _compose_of(name)
    is_podman = name == "podman" or "podman" in attempt(name, "version").stdout.lower()
    is_rootless = os.getuid() != 0 if is_podman else "rootless" in info.stdout.split()
    return Engine(name, compose, is_podman, is_rootless)


def _compose_of(name: str) -> tuple[str, ...]:
    error = FleetmemError(f"{name} has no compose.", _REMEDIES[name])
    for compose in _COMPOSES[name]:
        version = attempt(*compose, "version")
        if _COMPOSE_V1 in version.stdout:
            wanted = "Docker's compose plugin" if name == "docker" else "podman-compose"
            error = FleetmemError(
                f"{name} has only Compose version 1, which cannot read our compose.yaml.",
                f'Install {wanted}, or set engine = "service".',
            )
        elif not version.returncode:
            return compose
    raise error
