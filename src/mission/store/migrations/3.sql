-- A pass is a run of an alert's sightings that the pictures show to be of one thing.
-- In a received mission, an alert's one sighting has the number of its latest pass.
ALTER TABLE sightings ADD COLUMN pass INTEGER NOT NULL DEFAULT 1;
ALTER TABLE sightings ADD COLUMN appearance TEXT; -- JSON
ALTER TABLE sightings ADD COLUMN has_colour INTEGER NOT NULL DEFAULT 0; -- one that is searched for
ALTER TABLE pictures ADD COLUMN pass INTEGER NOT NULL DEFAULT 1; -- the latest when the picture came

-- A row of verdicts is what stands after a change. This says who made the change, and what they said.
CREATE TABLE verdict_sources (
    id INTEGER PRIMARY KEY REFERENCES verdicts,
    reviewer_id TEXT NOT NULL DEFAULT '',
    reviewer TEXT NOT NULL DEFAULT '', -- the name that they gave
    own_verdict TEXT,
    own_note TEXT,
    is_reopened INTEGER NOT NULL -- a new pass took a dismissal back, and no verdict has come since
);
-- A row without a source is from an unnamed reviewer.
CREATE VIEW changes AS SELECT verdicts.*,
    ifnull(reviewer_id, '') AS reviewer_id,
    ifnull(reviewer, '') AS reviewer,
    iif(reviewer ISNULL, verdict, own_verdict) AS own_verdict,
    iif(reviewer ISNULL, note, own_note) AS own_note,
    is_reopened IS 1 AS is_reopened
FROM verdicts LEFT JOIN verdict_sources USING (id);

-- These frames have been looked through by a person.
CREATE TABLE looks (
    frame_id INTEGER PRIMARY KEY REFERENCES frames,
    reviewer TEXT NOT NULL,
    given_s REAL NOT NULL
);

-- From this version on, an alert with an id over 1,000,000 was added by a reviewer.
ALTER TABLE frames ADD COLUMN view TEXT; -- JSON: what places any of its pixels on the ground
ALTER TABLE frames ADD COLUMN model TEXT; -- the name of the model that searched it
-- Such a row said that its file was unreadable or damaged, and the file has been read again since.
ALTER TABLE frames ADD COLUMN is_superseded INTEGER NOT NULL DEFAULT 0;

ALTER TABLE mission ADD COLUMN resume_state TEXT; -- JSON: what a scan knew after its last frame
ALTER TABLE mission ADD COLUMN unsupported TEXT NOT NULL DEFAULT '[]'; -- JSON: files of other formats
ALTER TABLE mission ADD COLUMN areas TEXT NOT NULL DEFAULT '[]'; -- JSON: the search areas

-- From this version on, a source's path is a blob if it is not UTF-8.
