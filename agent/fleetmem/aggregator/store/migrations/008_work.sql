-- What a session's events show. It is worked out before its note is written.
ALTER TABLE sessions ADD COLUMN given_title TEXT;       -- a plan's heading, or the agent's own
ALTER TABLE sessions ADD COLUMN derived_title TEXT;     -- a commit's subject, or a prompt
ALTER TABLE sessions ADD COLUMN outcome TEXT;
ALTER TABLE sessions ADD COLUMN work_revision INTEGER;  -- the session's, when that was done

-- With `summary`, the recap that the nightly model writes.
ALTER TABLE sessions ADD COLUMN recap_title TEXT;
ALTER TABLE sessions ADD COLUMN recap_outcome TEXT;

-- JSON. Last, since it is long and seldom read.
ALTER TABLE sessions ADD COLUMN work TEXT;

INSERT OR IGNORE INTO stale (subject, rank, ready, rename, since)
SELECT DISTINCT subject, subject NOT LIKE 'session:%', 1, 0, CAST(strftime('%s') AS REAL)
FROM notes WHERE subject NOT LIKE 'native:%';

-- The heuristic now finds more, and reads every session again.
DELETE FROM dream_progress WHERE reader = 'heuristic';

-- Items whose cues a model has been asked for, whatever it answered.
CREATE TABLE dream_cued (item TEXT PRIMARY KEY) WITHOUT ROWID;
