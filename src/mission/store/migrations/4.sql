-- An alert at the launch point was kept off the radio, and is now sent with this mark.
ALTER TABLE alerts ADD COLUMN is_near_launch INTEGER NOT NULL DEFAULT 0;
UPDATE alerts SET is_near_launch = 1 WHERE id IN (SELECT alert_id FROM deliveries WHERE is_held);
ALTER TABLE deliveries DROP COLUMN is_held;

ALTER TABLE verdict_sources ADD COLUMN reason TEXT; -- of a dismissal: not-a-person, one-of-ours or animal
DROP VIEW changes;
CREATE VIEW changes AS SELECT verdicts.*,
    ifnull(reviewer_id, '') AS reviewer_id,
    ifnull(reviewer, '') AS reviewer,
    iif(reviewer ISNULL, verdict, own_verdict) AS own_verdict,
    iif(reviewer ISNULL, note, own_note) AS own_note,
    is_reopened IS 1 AS is_reopened,
    reason
FROM verdicts LEFT JOIN verdict_sources USING (id);

-- In a flight: each start of the program, which may have another model or other settings than the first.
CREATE TABLE starts (
    run INTEGER NOT NULL,
    started_s REAL NOT NULL,
    first_frame_id INTEGER NOT NULL, -- its frames are those from here up to the next start's
    model TEXT NOT NULL,
    model_sha256 TEXT NOT NULL,
    settings TEXT NOT NULL -- JSON
);

-- JSON: in a scan of a flight's recording, the runs of frames that the recording lacks.
ALTER TABLE mission ADD COLUMN unrecorded TEXT NOT NULL DEFAULT '[]';

ALTER TABLE sightings ADD COLUMN warmest_c REAL; -- in its box, from a radiometric photo

-- From this version on, a frame's outcome may also be 'unsuited': its model is for the other kind of camera.
