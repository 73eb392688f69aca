"""Answers one hook call: reads this host's state, lets `decide` choose, and logs what was given."""

from __future__ import annotations

import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from zlib import crc32

from fleetmem.core import files, sqlite
from fleetmem.core.agents import AGENTS
from fleetmem.core.home import host_path
from fleetmem.core.index import NoteIndex
from fleetmem.core.index.text import storable
from fleetmem.host import settings
from fleetmem.host.integrations import hooks
from fleetmem.host.integrations.contract import COMMAND, COMPACTED, PROMPT, START, STEP, STOP, Call
from fleetmem.host.recall import decide, health, local, recall_log
from fleetmem.host.recall.packet import Asker, Packet, joined, room_for, size

_FRESH_SECONDS = 60


class Hook:
    """No step's failure stops the others, and none is raised: `health` keeps the first."""

    def __init__(self, agent: str, event: str) -> None:
        self._agent, self._event = agent, event
        self._cap = hooks.size_cap(agent, event)
        self._error: Exception | None = None
        self._standing = recall_log.Standing()
        self._start: str | None = None  # the start state to record, if this call changes it
        self._call = Call()
        self._project: str | None = None
        self._briefed: list[str] = []

    def answer(self, payload: object, say: Callable[[str], object]) -> None:
        """Calls `say` once, with the text for the model, which is often empty."""
        with self._swallowing():
            call = hooks.parse(self._agent, self._event, payload)
            self._call = call._replace(session_id=storable(call.session_id[:200]))
        if any(map(_is_own_work, self._call.workspaces)):
            say("")
            return
        with self._one_at_a_time(), self._log() as log:
            packet = Packet()
            with self._swallowing():
                packet = self._packet(log)
            say(packet.text)
            if log:
                with self._keeping_records():
                    self._record(log, packet)
            with self._swallowing():
                self._record_briefings()
        if STOP in self._call.moments or self._is_opening():
            with self._swallowing():
                from fleetmem.host.background import start_sync

                start_sync()
        with suppress(OSError):  # with a full disk there is nobody left to tell
            error = health.describe(self._error) if self._error else None
            health.record(self._agent, self._event, error, self._turn(payload))

    def _turn(self, payload: object) -> health.Turn | None:
        """A program that is opened and closed has had no turn."""
        call = self._call
        has_ended = STOP in call.moments and self._event.lower() != "sessionend"
        if not call.session_id or not (has_ended or PROMPT in call.moments):
            return None
        return health.Turn(call.session_id, hooks.transcript(payload), has_ended)

    def _packet(self, log: recall_log.RecallLog | None) -> Packet:
        call = self._call
        start_due = self._is_start_due()
        machines = self._unbriefed() if self._cap else {}
        if not (self._cap and (start_due or call.prompt or call.failure or machines)):
            return Packet()
        chosen = settings.load()
        if chosen.recall == "off":
            return Packet()
        self._project = self._find_project(log, chosen)
        asker = Asker(local.host_name(), self._agent, self._project, call.session_id or None)
        keys = self._standing.keys
        with local.open_index() as index:
            packet = Packet()
            if call.failure:
                command, error = call.failure.command, call.failure.error
                packet = decide.at_failure(index, command, error, asker, chosen, given=keys)
            elif call.prompt:
                room = min(room_for(chosen.prompt_budget_tokens), self._cap // (1 + start_due))
                packet = decide.at_prompt(index, call.prompt, asker, chosen, given=keys, room=room)
            if machines:
                told = {*keys, *(entry.key for entry in packet.entries)}
                packet = joined(
                    packet, decide.at_command(index, machines, asker, chosen, given=told)
                )
            if start_due:
                with self._swallowing():
                    packet = self._with_start(index, asker, chosen, packet)
            return packet

    def _unbriefed(self) -> dict[str, set[str]]:
        """Without a session, a briefing would come with every command."""
        if COMMAND not in self._call.moments or not self._call.session_id:
            return {}
        from fleetmem.host.recall import reached

        found = reached.unbriefed(self._call.command, self._agent, self._call.session_id)
        self._briefed = list(found)
        return found

    def _find_project(
        self, log: recall_log.RecallLog | None, chosen: settings.Settings
    ) -> str | None:
        """Cached until the checkout's Git settings change: it takes a fifth of a hook's time."""
        workspaces = self._call.workspaces
        if log and not chosen.project and len(workspaces) == 1:
            with self._keeping_records():
                folder = crc32(workspaces[0].encode(errors="replace"))
                stamp = f"{_git_stamp(workspaces[0])} {chosen.isolate_worktrees}"
                project = None if self._is_opening() else log.known_project(folder, stamp)
                if project is None and (project := local.project_of(workspaces, chosen)):
                    log.keep_project(folder, stamp, project)
                return project
        return local.project_of(workspaces, chosen)

    def _is_opening(self) -> bool:
        """A session begins or is resumed. For some agents every prompt is a START."""
        moments = self._call.moments
        return START in moments and (PROMPT not in moments or self._standing.start is None)

    def _is_start_due(self) -> bool:
        start, since, _ = self._standing
        has_news = start == recall_log.BEHIND and local.synced_at() >= since
        is_chance = PROMPT in self._call.moments or STEP in self._call.moments
        return self._is_opening() or (is_chance and (start == recall_log.OWED or has_news))

    def _with_start(
        self, index: NoteIndex, asker: Asker, chosen: settings.Settings, rest: Packet
    ) -> Packet:
        from fleetmem.core import times

        now = time.time()
        start = decide.at_start(
            index,
            local.reader(index),
            asker,
            chosen,
            notices=local.stale_notices(now),
            room=min(room_for(chosen.start_budget_tokens), self._cap - size(rest.text)),
        )
        is_fresh = local.synced_at() >= times.from_seconds(now - _FRESH_SECONDS)
        self._start = (
            recall_log.BEHIND if self._is_opening() and not is_fresh else recall_log.STARTED
        )
        known = {*self._standing.keys, *(entry.key for entry in rest.entries)}
        news = [entry for entry in start.entries if entry.key not in known]
        if not news and self._standing.start in (recall_log.STARTED, recall_log.BEHIND):
            return rest
        return joined(start._replace(entries=news), rest)

    @contextmanager
    def _one_at_a_time(self) -> Iterator[None]:
        """Where one event calls us twice at once, the second must see what the first gave."""
        lock = files.Lock(host_path("hooks", f"{self._agent}.lock"))
        if any(agent.repeats_hooks for agent in AGENTS if agent.name == self._agent):
            with self._swallowing():
                lock.acquire()
        try:
            yield
        finally:
            lock.release()

    @contextmanager
    def _log(self) -> Iterator[recall_log.RecallLog | None]:
        """Reads what the session was given. Without a log, items are repeated rather than lost."""
        moments, session = self._call.moments, self._call.session_id
        log = None
        if COMPACTED in moments:
            self._standing, self._start = recall_log.Standing(recall_log.OWED), recall_log.OWED
        if session and moments:
            with self._keeping_records():
                log = recall_log.RecallLog()
                if COMPACTED not in moments:
                    self._standing = log.standing(self._agent, session)
        if log is None:
            yield None
            return
        with closing(log):
            yield log

    def _record(self, log: recall_log.RecallLog, packet: Packet) -> None:
        who, now = (self._agent, self._call.session_id), health.now()
        if COMPACTED in self._call.moments:
            log.compact(*who)
        if PROMPT in self._call.moments:
            log.begin_turn(*who, self._project, now)
        if STOP in self._call.moments:
            log.end_turn(*who)
        if self._start:
            log.set_start(*who, self._start, now)
        moment = START if self._call.moments[-1] == STEP else self._call.moments[-1]
        log.add(*who, [entry.key for entry in packet.entries], now, moment)
        log.commit()

    def _record_briefings(self) -> None:
        is_compacted = COMPACTED in self._call.moments
        if not (is_compacted or self._briefed):
            return
        from fleetmem.host.recall import reached

        if is_compacted:
            reached.forget_briefings(self._agent, self._call.session_id)
        if self._briefed:
            reached.mark_briefed(self._briefed, self._agent, self._call.session_id)

    @contextmanager
    def _keeping_records(self) -> Iterator[None]:
        with self._swallowing():
            try:
                yield
            except sqlite3.DatabaseError as error:
                if sqlite.is_damage(error):
                    sqlite.discard(recall_log.path())
                raise

    @contextmanager
    def _swallowing(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self._error = self._error or error


def _is_own_work(folder: str) -> bool:
    return os.path.basename(folder.rstrip("/")).startswith(settings.OWN_WORK_PREFIX)


def _git_stamp(folder: str) -> str:
    while True:
        for name in (".git/config", ".git"):  # in a worktree, .git is a file
            try:
                stat = os.stat(os.path.join(folder, name))
            except (OSError, ValueError):
                continue
            return f"{stat.st_ino} {stat.st_size} {stat.st_mtime_ns}"
        if folder == os.path.dirname(folder):
            return ""
        folder = os.path.dirname(folder)
