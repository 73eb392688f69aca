"""The index file: its tables, how it is opened, and how damage is told from other failures."""

from __future__ import annotations

import os
import sqlite3

from fleetmem.core import sqlite
from fleetmem.core.errors import FleetmemError

# Raise this with any change to the tables, or to how text becomes words or error signatures.
VERSION = 8
BUSY_SECONDS = 30
TEMPORARY = ""  # as a path: SQLite makes a file that has no name, and is gone with the process

_TABLES = """
CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE notes (
    id INTEGER PRIMARY KEY, path TEXT NOT NULL UNIQUE, type TEXT NOT NULL, family TEXT NOT NULL,
    part INTEGER NOT NULL, title TEXT NOT NULL, agent TEXT, hosts TEXT NOT NULL,
    touched TEXT NOT NULL, session_id TEXT, session_kind TEXT, project_id TEXT,
    project_name TEXT, started_at TEXT, updated_at TEXT);
CREATE INDEX notes_by_family ON notes (family, part);
CREATE INDEX notes_by_session ON notes (session_id);
CREATE INDEX notes_by_time ON notes (type, updated_at);
CREATE INDEX notes_by_project ON notes (project_id, type, updated_at);
CREATE TABLE endings (note INTEGER PRIMARY KEY, last_prompt TEXT, last_reply TEXT);
CREATE TABLE work (
    note INTEGER PRIMARY KEY, outcome TEXT, resume TEXT, cwd TEXT, commits TEXT NOT NULL,
    edited TEXT NOT NULL);
CREATE TABLE chunks (
    id INTEGER PRIMARY KEY, note INTEGER NOT NULL, number INTEGER NOT NULL, marks TEXT NOT NULL,
    head TEXT NOT NULL, text TEXT NOT NULL);
CREATE INDEX chunks_by_note ON chunks (note);
CREATE TABLE items (
    number INTEGER PRIMARY KEY, id TEXT NOT NULL, text TEXT NOT NULL, date TEXT,
    kind TEXT NOT NULL, category TEXT NOT NULL, scope TEXT NOT NULL, owner TEXT, topic TEXT,
    source TEXT, source_path TEXT, path TEXT NOT NULL, first_line INTEGER NOT NULL,
    last_line INTEGER NOT NULL, id_written INTEGER NOT NULL, keeper TEXT, cues TEXT NOT NULL,
    machine TEXT NOT NULL, guards TEXT NOT NULL, asks INTEGER NOT NULL, checks TEXT NOT NULL,
    verdict TEXT NOT NULL, terms TEXT NOT NULL);
CREATE INDEX items_with_checks ON items (id) WHERE checks != '';
CREATE INDEX items_with_guards ON items (path) WHERE guards != '';
CREATE INDEX items_by_id ON items (id);
CREATE INDEX items_by_scope ON items (scope, owner);
CREATE INDEX items_by_path ON items (path);
CREATE INDEX items_by_keeper ON items (keeper, id) WHERE keeper IS NOT NULL;
CREATE TABLE item_terms (term TEXT, item INTEGER, PRIMARY KEY (term, item)) WITHOUT ROWID;
CREATE TABLE logbook (
    note INTEGER NOT NULL, plain_name TEXT NOT NULL, machine TEXT NOT NULL, at TEXT NOT NULL,
    command TEXT NOT NULL, failed INTEGER, host TEXT NOT NULL, agent TEXT NOT NULL,
    session_id TEXT NOT NULL, is_change INTEGER NOT NULL, asked TEXT NOT NULL, title TEXT NOT NULL,
    path TEXT);
CREATE INDEX logbook_by_note ON logbook (note);
CREATE INDEX logbook_by_machine ON logbook (plain_name, at);
CREATE TABLE fixes (
    note INTEGER NOT NULL, signature TEXT NOT NULL, failed TEXT NOT NULL, worked TEXT NOT NULL);
CREATE INDEX fixes_by_note ON fixes (note);
CREATE INDEX fixes_by_signature ON fixes (signature);
"""
_DIACRITICS = 2 if sqlite3.sqlite_version_info >= (3, 27) else 1
_FULL_TEXT = f"""
CREATE VIRTUAL TABLE words USING fts5 (
    head, text, content='', tokenize='porter unicode61 remove_diacritics {_DIACRITICS}');
INSERT INTO words (words, rank) VALUES ('hashsize', 4194304);
"""


class IndexDamaged(FleetmemError):
    """The file cannot be trusted: discard it and index the notes again."""

    def __init__(self, path: str, detail: object) -> None:
        super().__init__(
            f"The search index {path} is damaged ({detail}).",
            "Delete it; it is rebuilt from the notes.",
        )


def explain(path: str, error: sqlite3.DatabaseError) -> FleetmemError:
    if sqlite.is_damage(error) or "constraint failed" in str(error):
        return IndexDamaged(path, error)
    return FleetmemError(
        f"The search index {path} cannot be used ({error}).",
        "Check that its folder is writable and its disk has room, then try again.",
    )


def has_fts5() -> bool:
    db = sqlite3.connect(":memory:")
    try:
        db.execute("SELECT fts5_source_id()")
    except sqlite3.OperationalError:
        return False
    finally:
        db.close()
    return True


def has_words(db: sqlite3.Connection) -> bool:
    """Whether this file was made with full-text search."""
    return bool(db.execute("SELECT 1 FROM sqlite_master WHERE name = 'words'").fetchone())


def open_for_reading(path: str) -> sqlite3.Connection:
    """A file that is missing, or that a writer has yet to bring to this version, reads as empty."""
    if os.path.exists(path):
        db = _connect(path, readonly=True)
        try:
            if sqlite.version(db) == VERSION:
                return db
        except sqlite3.DatabaseError:
            db.close()
            raise
        db.close()
    db = _connect(":memory:")
    _create(db)
    return db


def open_for_writing(path: str) -> sqlite3.Connection:
    if path == TEMPORARY:
        db = _connect(path)
        _create(db)
        return db
    if os.path.exists(path):
        db = _connect(path)
        try:
            if sqlite.version(db) == VERSION and has_words(db) == has_fts5():
                return _tuned(db)
        except sqlite3.DatabaseError as error:
            if not isinstance(explain(path, error), IndexDamaged):
                db.close()
                raise
        db.close()
    sqlite.discard(path)
    os.makedirs(os.path.dirname(os.path.abspath(path)), mode=0o700, exist_ok=True)
    os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
    db = _connect(path)
    db.execute("PRAGMA journal_mode = WAL")
    _create(_tuned(db))
    return db


def _connect(path: str, readonly: bool = False) -> sqlite3.Connection:
    connect = sqlite.open_read_only if readonly else sqlite3.connect
    return connect(path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False)


def _tuned(db: sqlite3.Connection) -> sqlite3.Connection:
    # A power cut may undo the last commit, but the caller's cursor goes back with it.
    db.execute("PRAGMA synchronous = NORMAL")
    db.execute("PRAGMA journal_size_limit = 4194304")
    return db


def _create(db: sqlite3.Connection) -> None:
    tables = _TABLES + (_FULL_TEXT if has_fts5() else "")
    db.executescript(f"BEGIN; {tables} PRAGMA user_version = {VERSION}; COMMIT;")
