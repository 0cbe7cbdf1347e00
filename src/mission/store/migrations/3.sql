-- A pass is a run of an alert's sightings that the pictures show to be of one thing.
-- In a received mission, an alert's one sighting has the number of its latest pass.
ALTER TABLE sightings ADD COLUMN pass INTEGER NOT NULL DEFAULT 1;
ALTER TABLE sightings ADD COLUMN appearance TEXT; -- JSON
ALTER TABLE pictures ADD COLUMN pass INTEGER NOT NULL DEFAULT 1; -- the latest when the picture came

-- Such a row is not a reviewer's: it takes a dismissal back, because a new pass has come.
ALTER TABLE verdicts ADD COLUMN is_reopened INTEGER NOT NULL DEFAULT 0;
