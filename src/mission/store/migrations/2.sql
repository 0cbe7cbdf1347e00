-- What made the mission, which version 1 kept among its settings.
ALTER TABLE mission ADD COLUMN kind TEXT NOT NULL DEFAULT 'scan'; -- scan, flight or received
ALTER TABLE mission ADD COLUMN system_id INTEGER; -- the aircraft that it was received from
ALTER TABLE mission ADD COLUMN run INTEGER; -- names its alerts on the radio, unless it is a flight
UPDATE mission SET
    kind = ifnull(settings ->> 'kind', 'scan'),
    system_id = settings ->> 'system',
    run = (settings ->> '$.run[0]') + (settings ->> '$.run[1]') * 0x100
        + (settings ->> '$.run[2]') * 0x10000 + (settings ->> '$.run[3]') * 0x1000000;
UPDATE mission SET run = random() & 0xffffffff WHERE kind = 'scan';

-- From this version on, a frame's outcome may also be 'blank': black, or burnt out.

-- What a flight knows of a frame, which version 1 kept only in the frame's JSON line.
ALTER TABLE frames ADD COLUMN recording TEXT; -- its path in the mission folder
ALTER TABLE frames ADD COLUMN photo_bytes INTEGER; -- the size of a photo that stood in for a camera
UPDATE frames SET recording = record ->> 'recording', photo_bytes = record ->> 'photo_bytes'
WHERE (SELECT kind FROM mission) = 'flight';

-- In a flight: how far each alert has got. Version 1 made this table only for flights.
CREATE TABLE IF NOT EXISTS deliveries (
    alert_id INTEGER PRIMARY KEY REFERENCES alerts,
    run INTEGER NOT NULL, -- the start of the program that raised it
    is_held INTEGER NOT NULL, -- kept off the radio, being near the launch point
    revision INTEGER NOT NULL DEFAULT 0, -- the last that the ground acknowledged
    has_picture INTEGER NOT NULL DEFAULT 0,
    heard_texts INTEGER NOT NULL DEFAULT 0
);

-- In a received mission: which pictures have come. Each alert has one sighting, with the same id.
CREATE TABLE IF NOT EXISTS pictures (
    alert_id INTEGER PRIMARY KEY REFERENCES alerts,
    size TEXT NOT NULL -- thumbnail or larger
);

-- In a received mission: the ground that the aircraft covered, in the order of its flight.
-- Version 1 kept each row as a frame without a name.
CREATE TABLE coverage (
    id INTEGER PRIMARY KEY,
    camera_lat REAL,
    camera_lon REAL,
    footprint TEXT -- JSON
);
INSERT INTO coverage (camera_lat, camera_lon, footprint)
SELECT camera_lat, camera_lon, footprint FROM frames
WHERE name = '' AND (SELECT kind FROM mission) = 'received' ORDER BY id;
DELETE FROM frames WHERE name = '' AND (SELECT kind FROM mission) = 'received';
