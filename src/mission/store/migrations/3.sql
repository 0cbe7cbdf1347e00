-- A pass is a run of an alert's sightings that the pictures show to be of one thing.
-- In a received mission, an alert's one sighting has the number of its latest pass.
ALTER TABLE sightings ADD COLUMN pass INTEGER NOT NULL DEFAULT 1;
ALTER TABLE sightings ADD COLUMN appearance TEXT; -- JSON
ALTER TABLE sightings ADD COLUMN has_colour INTEGER NOT NULL DEFAULT 0; -- one that is searched for
ALTER TABLE pictures ADD COLUMN pass INTEGER NOT NULL DEFAULT 1; -- the latest when the picture came

-- Such a row is not a reviewer's: it takes a dismissal back, because a new pass has come.
ALTER TABLE verdicts ADD COLUMN is_reopened INTEGER NOT NULL DEFAULT 0;

ALTER TABLE frames ADD COLUMN model TEXT; -- the name of the model that searched it
-- Such a row said that its file was unreadable or damaged, and the file has been read again since.
ALTER TABLE frames ADD COLUMN is_superseded INTEGER NOT NULL DEFAULT 0;

ALTER TABLE mission ADD COLUMN resume_state TEXT; -- JSON: what a scan knew after its last frame
ALTER TABLE mission ADD COLUMN unsupported TEXT NOT NULL DEFAULT '[]'; -- JSON: files of other formats
ALTER TABLE mission ADD COLUMN areas TEXT NOT NULL DEFAULT '[]'; -- JSON: the search areas

-- From this version on, a source's path is a blob if it is not UTF-8.
