-- Memory itself is the Markdown. These tables hold ids and hashes about it, and none of its text.

-- Changes that were applied, so that none is applied twice.
CREATE TABLE changes (
    id TEXT PRIMARY KEY,
    receipt TEXT NOT NULL,
    intent TEXT                           -- how to tell whether it landed; null once it surely has
) WITHOUT ROWID;

-- The notes of Meta/ and the projects as last looked at, and the items and tasks in them.
CREATE TABLE seen_notes (path TEXT PRIMARY KEY, digest TEXT NOT NULL) WITHOUT ROWID;

CREATE TABLE seen_items (
    path TEXT NOT NULL,
    id TEXT NOT NULL,
    mark TEXT NOT NULL,                   -- a hash of its words
    PRIMARY KEY (path, id, mark)
) WITHOUT ROWID;
CREATE INDEX seen_items_by_id ON seen_items (id);
CREATE INDEX seen_items_by_mark ON seen_items (mark);

CREATE TABLE seen_tasks (
    project TEXT NOT NULL,
    id TEXT NOT NULL,
    done INTEGER NOT NULL,                -- 1 once its closing has been recorded as a fact
    present INTEGER NOT NULL,
    PRIMARY KEY (project, id)
) WITHOUT ROWID;

-- Items as we wrote them. One whose words have another mark today is a person's.
CREATE TABLE written_items (
    id TEXT NOT NULL,
    mark TEXT NOT NULL,
    learned INTEGER NOT NULL,             -- 1 if only the nightly run stands behind it
    PRIMARY KEY (id, mark)
) WITHOUT ROWID;

-- The sessions that an item came from.
CREATE TABLE item_sources (
    item TEXT NOT NULL,
    session TEXT NOT NULL,                -- an identity, which need not be stored yet
    link_due INTEGER NOT NULL,            -- 1 while the item waits for that session's note
    PRIMARY KEY (item, session)
) WITHOUT ROWID;
CREATE INDEX item_sources_due ON item_sources (session) WHERE link_due;

-- When items were forgotten, so that an older copy in some host's queue does not bring one back.
CREATE TABLE forgotten_items (mark TEXT PRIMARY KEY, at REAL NOT NULL) WITHOUT ROWID;

-- Which sessions were given an item.
CREATE TABLE given (
    item TEXT NOT NULL,
    host INTEGER NOT NULL,
    agent TEXT NOT NULL,
    session_id TEXT NOT NULL,
    at TEXT NOT NULL,
    moment TEXT NOT NULL,
    PRIMARY KEY (item, host, agent, session_id, at)
) WITHOUT ROWID;
