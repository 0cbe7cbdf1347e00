-- In a mission that `sarspot fly` wrote: how far each alert has got.
CREATE TABLE IF NOT EXISTS deliveries (
    alert_id INTEGER PRIMARY KEY REFERENCES alerts,
    run INTEGER NOT NULL, -- the start of the program that raised it
    is_held INTEGER NOT NULL, -- kept off the radio, being near the launch point
    revision INTEGER NOT NULL DEFAULT 0, -- the last that the ground acknowledged
    has_picture INTEGER NOT NULL DEFAULT 0,
    heard_texts INTEGER NOT NULL DEFAULT 0
);
