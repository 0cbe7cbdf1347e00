-- In a mission that `sarspot ground` wrote. Each alert has one sighting, with the same id.
CREATE TABLE pictures (
    alert_id INTEGER PRIMARY KEY REFERENCES alerts,
    size TEXT NOT NULL -- thumbnail or larger
);
