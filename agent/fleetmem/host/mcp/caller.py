"""Who is calling a tool, and from which project."""

from __future__ import annotations

import os
import re
import sqlite3
import time
from functools import cached_property

from fleetmem.core import times
from fleetmem.core.agents import AGENTS, DETECTION_ORDER
from fleetmem.core.errors import FleetmemError
from fleetmem.core.memory.change import Author
from fleetmem.host import settings
from fleetmem.host.memory.api import Memory
from fleetmem.host.recall import local, recall_log
from fleetmem.host.recall.packet import Asker

_UNNAMED = "agent"
_LONGEST_TURN_SECONDS = 3 * 3600
_STARTS_ELSEWHERE = {agent.name for agent in AGENTS if not agent.starts_mcp_in_project}


class Caller:
    """Made anew for each call, so that a change of the settings needs no restart."""

    def __init__(self, agent: str | None, workspace: str | None, meta: object = None) -> None:
        self.agent = agent or _UNNAMED
        self.settings = settings.load()
        self._conversation = _conversation_in(meta)
        self._needs_hooks = not workspace and self.agent in _STARTS_ELSEWHERE
        self._workspace = local.existing_folder(workspace) if workspace else self._own_folder()

    @property
    def workspace(self) -> str:
        if self._workspace is None:
            raise _no_project()
        return self._workspace

    @cached_property
    def project(self) -> str | None:
        return self._project_in_turn() or local.project_of(
            [self._workspace] if self._workspace else [], self.settings
        )

    @cached_property
    def session(self) -> str | None:
        """Most agents do not name the session, but the hooks know which one is in mid-turn."""
        try:
            return self._conversation or recall_log.session_in_turn(
                self.agent, self.project, _earliest_turn()
            )
        except (OSError, sqlite3.DatabaseError):
            return None

    @property
    def asker(self) -> Asker:
        return Asker(local.host_name(), self.agent, self.project, self.session)

    @property
    def memory(self) -> Memory:
        return Memory(Author(self.agent, self.session, self.project))

    @property
    def project_memory(self) -> Memory:
        if self.project is None:
            raise _no_project()
        return self.memory

    def _project_in_turn(self) -> str | None:
        """Where the server's folder says nothing, the hooks have just seen the project."""
        if not self._needs_hooks:
            return None
        try:
            return recall_log.project_in_turn(self.agent, self._conversation, _earliest_turn())
        except (OSError, sqlite3.DatabaseError):
            return None

    def _own_folder(self) -> str | None:
        if self._conversation:
            return _folder_of(self._conversation)
        try:
            folder = os.getcwd()
        except FileNotFoundError:
            folder = local.deleted_working_folder() or "/"
        return None if folder == "/" or self.agent in _STARTS_ELSEWHERE else folder


def agent_of_client(client_info: object) -> str | None:
    name = client_info.get("name") if isinstance(client_info, dict) else None
    lowered = name.lower() if isinstance(name, str) else ""
    words = re.findall("[a-z]+", lowered)
    for agent in DETECTION_ORDER:
        # A name as short as "pi" is part of too many others.
        if agent.client in (lowered if len(agent.client) > 3 else words):
            return agent.name
    return None


def _conversation_in(meta: object) -> str | None:
    """Antigravity names it in each call. A subagent's call counts as its root's."""
    for name in ("root_conversation_id", "conversation_id"):
        named = meta.get(f"antigravity.google/{name}") if isinstance(meta, dict) else None
        if isinstance(named, str) and re.fullmatch(r"[\w-]{1,200}", named):
            return named
    return None


def _folder_of(conversation: str) -> str | None:
    """The folder under which the conversation will be collected."""
    from fleetmem.host.sources.antigravity import workspace_of

    folder = workspace_of(conversation, os.path.expanduser("~"))
    return folder if folder and os.path.isdir(folder) else None


def _earliest_turn() -> str:
    return times.from_seconds(time.time() - _LONGEST_TURN_SECONDS)


def _no_project() -> FleetmemError:
    return FleetmemError(
        "It is not clear which project this is for.",
        "Give the absolute path of its folder as `workspace`.",
    )
