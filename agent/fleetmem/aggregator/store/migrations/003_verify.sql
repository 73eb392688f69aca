-- In these tables, host 0 is the aggregator itself.

CREATE TABLE host_states (
    host INTEGER PRIMARY KEY,
    state TEXT NOT NULL,
    since TEXT NOT NULL,
    checked_at TEXT NOT NULL
);

-- The latest result of each probe.
CREATE TABLE probes (
    host INTEGER NOT NULL,
    name TEXT NOT NULL,
    position INTEGER NOT NULL,
    state TEXT NOT NULL,
    detail TEXT NOT NULL,
    expected TEXT NOT NULL,
    remedy TEXT NOT NULL,
    optional INTEGER NOT NULL,
    since TEXT NOT NULL,
    PRIMARY KEY (host, name)
) WITHOUT ROWID;

-- A row for each host in each recent run.
CREATE TABLE probe_marks (
    id INTEGER PRIMARY KEY,
    host INTEGER NOT NULL,
    at TEXT NOT NULL,
    state TEXT NOT NULL,
    faults TEXT NOT NULL,                 -- names of probes, as a JSON list
    warnings TEXT NOT NULL
);
CREATE INDEX probe_marks_by_host ON probe_marks (host, id);

CREATE TABLE transitions (
    id INTEGER PRIMARY KEY,
    at TEXT NOT NULL,
    host INTEGER NOT NULL,
    probe TEXT,                           -- null for the state of the host as a whole
    before TEXT,
    after TEXT NOT NULL,
    detail TEXT NOT NULL
);

-- What a host said when it was last dialled.
CREATE TABLE dialled_reports (host INTEGER PRIMARY KEY, report TEXT NOT NULL, at TEXT NOT NULL);

-- Each sync names the one before it, so two machines with one key make two lines.
CREATE TABLE sync_lines (
    host INTEGER PRIMARY KEY,
    key TEXT NOT NULL,
    ends TEXT NOT NULL,                   -- a JSON list, the latest last
    alternated_at TEXT
);
