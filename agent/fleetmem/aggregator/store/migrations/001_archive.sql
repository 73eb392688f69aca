CREATE TABLE meta (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

CREATE TABLE hosts (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE COLLATE NOCASE,
    origin TEXT NOT NULL UNIQUE,          -- its first name, which identities go on using
    key TEXT UNIQUE,                      -- null once removed; its sessions stay
    policy TEXT NOT NULL,
    enrolled_at TEXT NOT NULL,
    received INTEGER NOT NULL DEFAULT 0,  -- batches, so that it can tell when the store went back
    last_seen TEXT,
    peer TEXT,
    version TEXT,
    report TEXT,                          -- what it said of itself at the end of its last sync
    reported_at TEXT
);

-- A session as one host has it.
CREATE TABLE copies (
    id INTEGER PRIMARY KEY,
    host INTEGER NOT NULL REFERENCES hosts,
    agent TEXT NOT NULL,
    session_id TEXT NOT NULL,
    identity TEXT NOT NULL,
    header TEXT NOT NULL,
    last_position INTEGER NOT NULL DEFAULT -1,
    last_at TEXT NOT NULL DEFAULT '',
    UNIQUE (host, agent, session_id)
);
CREATE INDEX copies_by_identity ON copies (identity);

CREATE TABLE events (
    copy INTEGER NOT NULL,
    key TEXT NOT NULL,
    position INTEGER NOT NULL,
    data TEXT NOT NULL,
    UNIQUE (copy, key)
);

-- Commands that reached another machine.
CREATE TABLE touched (
    copy INTEGER NOT NULL,
    key TEXT NOT NULL,
    target TEXT NOT NULL,
    PRIMARY KEY (copy, key, target)
) WITHOUT ROWID;
CREATE INDEX touched_by_target ON touched (target);

-- All copies of a session, merged.
CREATE TABLE sessions (
    identity TEXT PRIMARY KEY,
    agent TEXT NOT NULL,
    id TEXT NOT NULL,
    kind TEXT NOT NULL,
    parent TEXT,                          -- an identity, which need not be stored
    parent_id TEXT,
    project TEXT,
    title TEXT,
    preview TEXT,
    summary TEXT,                         -- by the nightly run
    cwd TEXT,
    branch TEXT,
    model TEXT,
    started_at TEXT,
    updated_at TEXT,
    steps INTEGER NOT NULL,
    month TEXT NOT NULL,
    revision INTEGER NOT NULL,            -- rises with each change
    stored_at TEXT NOT NULL               -- of the last change, by our clock
);
CREATE INDEX sessions_by_id ON sessions (id);
CREATE INDEX sessions_by_parent ON sessions (parent) WHERE parent IS NOT NULL;
CREATE INDEX sessions_by_project ON sessions (project, updated_at);
CREATE INDEX sessions_by_month ON sessions (month, started_at);

-- What must not come back. It holds no text, and is mirrored in the vault.
CREATE TABLE ledger (
    kind TEXT NOT NULL,
    mark TEXT NOT NULL,
    revision INTEGER NOT NULL,            -- odd while in force, even once lifted
    PRIMARY KEY (kind, mark)
) WITHOUT ROWID;

CREATE TABLE projects (id TEXT PRIMARY KEY, folder TEXT NOT NULL UNIQUE) WITHOUT ROWID;

-- Generated notes. A subject is what they are about: a session, a month, a host, a project.
CREATE TABLE notes (
    subject TEXT NOT NULL,
    part INTEGER NOT NULL,
    path TEXT NOT NULL UNIQUE,
    digest TEXT,                          -- of what we last generated; null until first written
    inode TEXT,
    size INTEGER,
    marks BLOB,
    UNIQUE (subject, part)
);

-- Subjects whose notes are behind the store.
CREATE TABLE stale (
    subject TEXT PRIMARY KEY,
    rank INTEGER NOT NULL,                -- sessions come before the listings that link to them
    host INTEGER,                         -- whose push caused it
    ready INTEGER NOT NULL,               -- 0 while more of it may be arriving
    rename INTEGER NOT NULL,              -- 1 if its file names hold words that must go
    since REAL NOT NULL,
    error TEXT
);
CREATE INDEX stale_in_order ON stale (rank);

-- The shared part of the vault as last seen, for replicas and the index.
CREATE TABLE files (
    path TEXT PRIMARY KEY,
    digest TEXT,                          -- null once deleted
    stamp TEXT,
    position INTEGER NOT NULL UNIQUE
) WITHOUT ROWID;
