DROP TABLE touched;

-- Each command that changed a machine or looked at it. Filled when a session is worked out.
CREATE TABLE logbook (
    session TEXT NOT NULL,
    number INTEGER NOT NULL,              -- of the event in its session
    host INTEGER NOT NULL,                -- on which it ran
    target TEXT NOT NULL,                 -- as typed; '' for the session's own host
    machine TEXT NOT NULL,                -- a host's origin, or another machine's plain name
    at TEXT NOT NULL,
    day TEXT NOT NULL,                    -- in the user's time zone
    is_change INTEGER NOT NULL,
    failed INTEGER,
    asked TEXT NOT NULL,
    command TEXT NOT NULL,
    PRIMARY KEY (session, number, machine)
);
CREATE INDEX logbook_by_machine ON logbook (machine, day);
CREATE INDEX logbook_by_day ON logbook (day) WHERE is_change;

-- The days, in the user's time zone, on which a session was at work.
CREATE TABLE session_days (
    session TEXT NOT NULL,
    day TEXT NOT NULL,
    PRIMARY KEY (session, day)
) WITHOUT ROWID;
CREATE INDEX session_days_by_day ON session_days (day);

-- What a host last found for each check of a fact about it.
CREATE TABLE fact_checks (
    host INTEGER NOT NULL,
    digest TEXT NOT NULL,                 -- of the check
    state TEXT NOT NULL,
    checked_at TEXT NOT NULL,
    since TEXT NOT NULL,
    PRIMARY KEY (host, digest)
) WITHOUT ROWID;

-- A day's note shows the items of that day, so all of them now have a summary.
CREATE INDEX seen_items_by_day ON seen_items (day);
UPDATE seen_notes SET digest = '';

-- The checks that memory's items carry.
CREATE TABLE seen_checks (
    path TEXT NOT NULL,
    id TEXT NOT NULL,
    machine TEXT NOT NULL,                -- as typed
    wanted TEXT NOT NULL,                 -- such as port:8920
    PRIMARY KEY (path, id, machine, wanted)
) WITHOUT ROWID;
