"""What a source is: a module that turns one agent's store into normalized sessions.

Each agent in `core.agents.AGENTS` has a package here, with the members of `Source`.
A source only reads. Redaction, shortening, exclusions, dropping our own `<fleetmem>` text and
working out what is new are the collector's work, so a source hands over text whole and raw.

Build `read` from the shared parts: `files` lists and stamps, `jsonl.Log` resumes a file of lines,
`database.AgentDatabase` reads a live SQLite file, `event_builder.EventBuilder` makes events,
`branches` finds what was rewound, and `fields` gives typed access to records. Put a real store in
`tests/samples/<agent>/home/dev/`, with an `expected.json`.

When a reader changes, each record must keep the keys that it gave, or its events are stored twice.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, Literal, NamedTuple, Protocol

from fleetmem.core.session import Event, Header

# Where a read stopped, as JSON. It is written to disk unredacted, so it holds offsets, ids and
# hashes, and never conversation text.
Cursor = dict[str, Any]

# How a store names a folder: by its path, by the path without its punctuation, by the path's hash,
# or by its last part alone.
Clue = Literal["folder", "slug", "sha256", "name"]


class Unit(NamedTuple):
    """The smallest part of a store that can be read alone: a file, a database, a folder."""

    path: str  # unique among the source's units
    stamp: str  # differs whenever there may be something new; our own reading must not change it


class Sink(Protocol):
    """Takes what a source finds. Saying the same thing twice is harmless."""

    def session(self, session_id: str, header: Header, remote: str | None = None) -> None:
        """Add to what is known about a session; missing and None fields change nothing.

        Exclusions go by `cwd` and `parent_id`, so give them first. `remote` is the Git origin,
        if the store recorded one. Times, `steps` and `preview` are worked out from the events
        unless the store knows better. `agent`, `id` and `project` are filled in.
        """

    def clue(self, session_id: str, kind: Clue, value: str) -> None:
        """Say where a session began, for exclusions alone. It makes no session, and is not sent.

        Give one when `cwd` is unknown, and for a parent, whose own file may be gone.
        """

    def event(self, session_id: str, event: Event) -> None:
        """Add an event, or complete the one with the same key.

        A tool's result may come alone, in a later read than its call: `key` with `failed`,
        `exit_code` and `error`, and no `type`.
        """

    def problem(self, what: str) -> None:
        """Count something in this unit that was not understood, such as "line is not JSON".

        `what` names the kind of fault and quotes no content. Equal texts are added up.
        """

    def from_start(self) -> None:
        """Say that this read covers the whole unit again, so earlier problems no longer count."""


class Source(Protocol):
    AGENT: str

    def find(self, environ: Mapping[str, str]) -> Iterable[Unit]:
        """List the units under `environ["HOME"]` and the agent's own variables.

        This runs at every sync, so it lists folders and stats files, and opens none. A file that
        looks like a session in a shape we do not know is a unit too: `read` reports it.
        """

    def read(self, unit: Unit, cursor: Cursor, sink: Sink, environ: Mapping[str, str]) -> Cursor:
        """Tell `sink` everything since `cursor` (empty at first), and return the next cursor.

        Memory use must not grow with the unit. A bad record costs that record only. If the unit
        cannot be read now, raise OSError, sqlite3.Error or FleetmemError: that is reported, and
        the unit is tried again at the next sync. Most syncs read nothing, so import the code that
        parses records here, and not at the top of the module.
        """

    def watch_paths(self, environ: Mapping[str, str]) -> list[str]:
        """Files and folders whose direct change means new data, for a systemd path unit."""
