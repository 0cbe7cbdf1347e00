-- From this version on, a database is one flight of a mission, and a flight has runs.
ALTER TABLE mission ADD COLUMN number INTEGER; -- from 1, for its letter; an older flight's goes by age
ALTER TABLE mission ADD COLUMN launch TEXT; -- JSON
ALTER TABLE mission ADD COLUMN positions TEXT NOT NULL DEFAULT '{}'; -- JSON: what was said of its camera and logs
ALTER TABLE mission ADD COLUMN placed_with TEXT DEFAULT ''; -- names the terrain and launch point that its pins rest on
ALTER TABLE mission ADD COLUMN times_placed INTEGER NOT NULL DEFAULT 0; -- tells a page that its map is stale
ALTER TABLE mission ADD COLUMN last_alert_id INTEGER NOT NULL DEFAULT 0; -- of an alert that has proved to be another

-- A run is one search of the flight's frames, one start of a live search, or all that the radio brought.
CREATE TABLE runs (
    id INTEGER PRIMARY KEY,
    kind TEXT NOT NULL, -- scan, flight or received
    radio_run INTEGER, -- names a live run's alerts on the radio
    started_s REAL NOT NULL,
    model TEXT NOT NULL,
    model_sha256 TEXT NOT NULL,
    settings TEXT NOT NULL, -- JSON: everything that shapes the detections
    source_ids TEXT NOT NULL DEFAULT '[]', -- JSON: a scan's files, in the order of the search
    last_earlier_alert_id INTEGER NOT NULL DEFAULT 0, -- a scan numbers its alerts on from this
    resume_state TEXT, -- JSON: what a scan knew after its last frame
    is_finished INTEGER NOT NULL
);

-- Before version 4, a start on board shows only by the alerts that it raised.
INSERT INTO starts
SELECT deliveries.run, mission.started_s, min(frame_id), mission.model, model_sha256, settings
FROM mission, deliveries JOIN sightings USING (alert_id)
WHERE deliveries.run NOT IN (SELECT run FROM starts) GROUP BY deliveries.run;
CREATE TABLE ordered_starts AS SELECT * FROM starts ORDER BY first_frame_id, rowid;
INSERT INTO runs (id, kind, radio_run, started_s, model, model_sha256, settings, is_finished)
SELECT rowid, 'flight', run, started_s, model, model_sha256, settings, 1 FROM ordered_starts;
INSERT INTO runs (kind, started_s, model, model_sha256, settings, source_ids, resume_state, is_finished)
SELECT kind, started_s, model, model_sha256, settings,
    (SELECT json_group_array(id) FROM sources WHERE kind = 'scan'), resume_state, 1
FROM mission WHERE NOT EXISTS (SELECT 1 FROM runs);
UPDATE runs SET is_finished = (SELECT is_finished FROM mission) WHERE id = (SELECT max(id) FROM runs);

-- A row of frames is what one run made of a picture. The picture goes by the id of its first row.
ALTER TABLE frames ADD COLUMN run_id INTEGER NOT NULL DEFAULT 1;
ALTER TABLE frames ADD COLUMN picture_id INTEGER;
ALTER TABLE frames ADD COLUMN is_latest INTEGER NOT NULL DEFAULT 1; -- this row speaks for its picture
UPDATE frames SET picture_id = id, is_latest = NOT is_superseded,
    run_id = ifnull((SELECT max(rowid) FROM ordered_starts WHERE first_frame_id <= frames.id), 1);
CREATE INDEX frames_by_picture ON frames (picture_id);
CREATE INDEX unread_frames ON frames (outcome) WHERE outcome IN ('damaged', 'not-searched');
DROP TABLE ordered_starts;
DROP TABLE starts;

-- JSON: the frame's pose before any terrain, and what else places it again.
CREATE TABLE measurements (
    frame_id INTEGER PRIMARY KEY REFERENCES frames,
    measured TEXT NOT NULL
);

-- These are the boxes that raised no alert.
CREATE TABLE weak_detections (
    frame_id INTEGER NOT NULL REFERENCES frames,
    label TEXT NOT NULL,
    box TEXT NOT NULL,
    peak REAL NOT NULL
);
INSERT INTO weak_detections
SELECT frames.id, value ->> 'label', value -> 'box', value ->> 'peak'
FROM frames, json_each(record, '$.detections') WHERE NOT value ->> 'alert';
CREATE INDEX weak_detections_by_frame ON weak_detections (frame_id);
CREATE INDEX weak_detections_by_peak ON weak_detections (peak);

ALTER TABLE sources ADD COLUMN fingerprint TEXT; -- of its size, its start and its end

ALTER TABLE sightings RENAME COLUMN pass TO encounter;
ALTER TABLE pictures RENAME COLUMN pass TO encounter;
CREATE INDEX sightings_by_frame ON sightings (frame_id);

ALTER TABLE alerts ADD COLUMN run_id INTEGER NOT NULL DEFAULT 1; -- the run that raised it
ALTER TABLE alerts ADD COLUMN radio_revision INTEGER NOT NULL DEFAULT 0; -- the latest that the ground has
UPDATE alerts SET radio_revision = iif((SELECT kind FROM mission) = 'received', sightings, 0),
    run_id = ifnull((SELECT min(run_id) FROM sightings JOIN frames ON frames.id = frame_id
        WHERE alert_id = alerts.id), 1);

UPDATE mission SET launch = settings ->> '$.flight.launch',
    positions = json_patch('{}', json_remove(ifnull(settings -> '$.flight', '{}'), '$.launch'));
ALTER TABLE mission DROP COLUMN model;
ALTER TABLE mission DROP COLUMN model_sha256;
ALTER TABLE mission DROP COLUMN settings;
ALTER TABLE mission DROP COLUMN resume_state;
ALTER TABLE mission DROP COLUMN is_finished;



-- All that was said about each alert. Rows are only ever added, and count in the order of given_s.
-- What a row leaves null stays as it was.
CREATE TABLE statements (
    id INTEGER PRIMARY KEY,
    alert_id INTEGER NOT NULL REFERENCES alerts,
    given_s REAL NOT NULL,
    reviewer_id TEXT NOT NULL DEFAULT '',
    reviewer TEXT NOT NULL DEFAULT '', -- the name that they gave
    serial INTEGER, -- from their device: higher for each later statement, and the same for a repeat
    verdict TEXT, -- their own: confirmed, dismissed, or unreviewed to withdraw it
    reason TEXT, -- of a dismissal: not-a-person, one-of-ours or animal
    note TEXT, -- their own
    field_state TEXT, -- everyone's: team-sent, checked-on-foot, subject-found, clue or none
    team TEXT, -- everyone's: who was sent
    reopening TEXT -- found-again or cleared: nobody said this, and it ends the dismissals so far
);
CREATE INDEX statements_by_alert ON statements (alert_id);

-- Version 4 counted changes in the order of their arrival. A time is moved only as far as keeps that
-- order among one reviewer's changes, and on each side of a reopening.
INSERT INTO statements (alert_id, given_s, reviewer_id, reviewer, verdict, reason, note, reopening)
SELECT alert_id,
    max(reviewers_latest_s, max(iif(is_reopening, latest_s, 0)) OVER by_alert)
        + 1e-6 * (row_number() OVER by_alert - 1),
    reviewer_id, reviewer, own_verdict, reason, own_note, iif(is_reopening, 'found-again', NULL)
FROM (
    SELECT *, own_verdict ISNULL AND own_note ISNULL AS is_reopening,
        max(given_s) OVER (PARTITION BY alert_id ORDER BY id) AS latest_s,
        max(given_s) OVER (PARTITION BY alert_id, reviewer_id ORDER BY id) AS reviewers_latest_s
    FROM changes WHERE own_verdict NOT NULL OR own_note NOT NULL OR is_reopened
)
WINDOW by_alert AS (PARTITION BY alert_id ORDER BY id) ORDER BY id;

-- Version 4 also kept one verdict for everyone, which counted unless someone held the alert confirmed.
-- Where the reviewers' own verdicts would now hide an alert or drop a confirmation, one more row keeps it.
WITH shared AS (SELECT alert_id, verdict, is_reopened, max(id) FROM changes GROUP BY alert_id),
    latest AS (
        SELECT alert_id, verdict, max(given_s) AS given_s FROM statements WHERE verdict NOT NULL
        GROUP BY alert_id, reviewer_id
    ),
    held AS (
        SELECT alert_id, max(verdict = 'confirmed') AS is_confirmed,
            max(iif(verdict = 'dismissed', given_s, NULL)) AS dismissed_s
        FROM latest GROUP BY alert_id
    ),
    times AS (
        SELECT alert_id, max(given_s) AS last_s, max(iif(reopening ISNULL, -1, given_s)) AS reopened_s
        FROM statements GROUP BY alert_id
    )
INSERT INTO statements (alert_id, given_s, reviewer, verdict, reopening)
SELECT alert_id, last_s + 1e-3,
    iif(verdict = 'confirmed', 'an earlier release', ''),
    iif(verdict = 'confirmed', verdict, NULL),
    iif(verdict = 'confirmed', NULL, iif(is_reopened, 'found-again', 'cleared'))
FROM shared JOIN held USING (alert_id) JOIN times USING (alert_id)
WHERE NOT is_confirmed AND (verdict = 'confirmed' OR verdict = 'unreviewed' AND dismissed_s > reopened_s);

DROP VIEW main.changes;
DROP TABLE main.verdict_sources;
DROP TABLE main.verdicts;
