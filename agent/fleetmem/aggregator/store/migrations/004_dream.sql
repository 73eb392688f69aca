-- Runs of the nightly cycle, and approvals from `fleetmem review`.
CREATE TABLE dream_cycles (
    number INTEGER PRIMARY KEY,
    engine TEXT NOT NULL,
    model TEXT,
    started_at TEXT NOT NULL,
    finished_at TEXT,
    tokens INTEGER NOT NULL DEFAULT 0,
    cost REAL NOT NULL DEFAULT 0,
    replayed INTEGER NOT NULL DEFAULT 0,
    problem TEXT NOT NULL DEFAULT '',
    remedy TEXT NOT NULL DEFAULT '',
    undone_at TEXT
);

-- How far a session has been read. What only the heuristic has read is still new to a model.
CREATE TABLE dream_progress (
    session TEXT NOT NULL,
    reader TEXT NOT NULL,                 -- "model" or "heuristic"
    revision INTEGER,                     -- the session's, when all of it had been read
    seen BLOB NOT NULL DEFAULT x'',       -- a short hash of each event
    error TEXT,
    failed_at TEXT,
    failed_with TEXT,                     -- the engine and model
    strikes INTEGER NOT NULL DEFAULT 0,   -- days on which the fault seemed to be this session's
    struck_on TEXT,
    PRIMARY KEY (session, reader)
);

-- What it takes to reverse each write.
CREATE TABLE dream_writes (
    id INTEGER PRIMARY KEY,
    cycle INTEGER NOT NULL,
    action TEXT NOT NULL,                 -- "add", "retire" or "summary"
    subject TEXT NOT NULL,                -- an item's id, or a session's identity
    sessions TEXT NOT NULL,               -- a JSON list: forgetting any of them drops this row
    old TEXT,                             -- the bullet or the summary that went
    place TEXT NOT NULL                   -- JSON, without any text but the note's path
);

-- Hashes of what each learned item was about, so that other words do not bring it in again.
CREATE TABLE dream_marks (
    mark TEXT NOT NULL,
    session TEXT NOT NULL,
    item TEXT,                            -- null if it was rejected in review
    PRIMARY KEY (mark, session)
) WITHOUT ROWID;

-- Proposals that wait for a person.
CREATE TABLE dream_held (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    mark TEXT NOT NULL UNIQUE,
    sessions TEXT NOT NULL,
    plan TEXT                             -- JSON; null once it was rejected
);
