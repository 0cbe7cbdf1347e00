-- Lengths are metres, angles WGS 84 degrees, and boxes JSON lists of left, top, right, bottom.

CREATE TABLE mission (
    uid TEXT NOT NULL,
    sarspot TEXT NOT NULL,
    started_s REAL NOT NULL,
    model TEXT NOT NULL,
    model_sha256 TEXT NOT NULL,
    settings TEXT NOT NULL, -- JSON: everything that shapes the results
    is_finished INTEGER NOT NULL
);

-- The photos and videos, in the order of the search, from 0.
CREATE TABLE sources (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    path TEXT NOT NULL,
    bytes INTEGER NOT NULL
);

CREATE TABLE frames (
    id INTEGER PRIMARY KEY,
    source_id INTEGER NOT NULL REFERENCES sources,
    name TEXT NOT NULL,
    video_index INTEGER,
    video_time_s REAL,
    taken_s REAL, -- since 1970, on the camera's clock
    outcome TEXT NOT NULL, -- searched, damaged or not-searched
    camera_lat REAL,
    camera_lon REAL,
    heading TEXT NOT NULL,
    is_coarse INTEGER NOT NULL,
    footprint TEXT, -- JSON
    record TEXT NOT NULL -- its line of detections.jsonl
);

CREATE TABLE overviews (
    frame_id INTEGER PRIMARY KEY REFERENCES frames,
    jpeg BLOB NOT NULL
);

CREATE TABLE alerts (
    id INTEGER PRIMARY KEY,
    sightings INTEGER NOT NULL,
    lat REAL,
    lon REAL,
    radius_m REAL,
    basis TEXT,
    height_source TEXT
);

CREATE TABLE sightings (
    id INTEGER PRIMARY KEY,
    alert_id INTEGER NOT NULL REFERENCES alerts,
    frame_id INTEGER NOT NULL REFERENCES frames,
    label TEXT NOT NULL,
    box TEXT NOT NULL,
    peak REAL NOT NULL,
    crop_box TEXT,
    no_position TEXT, -- the reason
    lat REAL,
    lon REAL,
    radius_m REAL,
    basis TEXT,
    height_source TEXT
);
CREATE INDEX best_sightings ON sightings (alert_id, peak DESC, id);

CREATE TABLE crops (
    sighting_id INTEGER PRIMARY KEY REFERENCES sightings,
    jpeg BLOB NOT NULL
);

-- Rows are only ever added. An alert's latest counts.
CREATE TABLE verdicts (
    id INTEGER PRIMARY KEY,
    alert_id INTEGER NOT NULL REFERENCES alerts,
    verdict TEXT NOT NULL, -- unreviewed, confirmed or dismissed
    note TEXT NOT NULL,
    given_s REAL NOT NULL
);
CREATE INDEX verdicts_by_alert ON verdicts (alert_id, id);
