//! What earlier starts of `fly` left in the flight on board.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use anyhow::Result;
use rusqlite::OptionalExtension;

use super::columns::{count, place};
use super::folder::has_database;
use super::live_writer::admit;
use super::reader::FlightRecord;
use crate::domain::{Alert, Delivery, Run};
use crate::geo::LatLon;
use crate::pipeline::RESTART_S;

/// Where and when the mission last searched.
#[derive(Clone, Copy)]
pub struct LastFrame {
    pub place: Option<LatLon>,
    pub taken_s: Option<f64>,
    /// It is a photo with a place of its own, so its time may be from a camera's clock.
    pub is_geotagged: bool,
}

pub struct EarlierAlert {
    pub run: Run,
    pub alert: Alert,
    pub taken_s: Option<f64>,
    pub delivery: Delivery,
}

/// What earlier runs left.
#[derive(Default)]
pub struct History {
    pub alerts: Vec<EarlierAlert>,
    pub last_alert_id: usize,
    /// These were in view shortly before the last run ended, and each comes with when it was last seen.
    pub recent: Vec<(Alert, f64)>,
    /// This is the last that had a place, if any had.
    pub last_frame: Option<LastFrame>,
    pub frames: u32,
    /// These are the names and sizes of photos that stood in for a camera.
    pub photos: HashSet<(String, i64)>,
}

impl History {
    /// It only reads, so that alerts still go from a disk that has since filled up.
    pub fn read(folder: &Path) -> Result<Self> {
        if !has_database(folder) {
            return Ok(History::default());
        }
        let flight = FlightRecord::open_unchanged(folder)?;
        admit(flight.kind)?;
        let deliveries: HashMap<usize, _> = flight.rows("SELECT * FROM deliveries", [], |row| {
            let (revision, has_picture, heard_texts) =
                (row.get("revision")?, row.get("has_picture")?, row.get("heard_texts")?);
            let delivery = Delivery { revision, has_picture, heard_texts };
            Ok((count(row, "alert_id")?, (Run::from_number(row.get("run")?), delivery)))
        })?;
        let rows = flight.alerts()?;
        let last_alert_id = rows.last().map_or(0, |row| row.alert.id);
        let last_seen: HashMap<usize, f64> = flight.rows(
            "SELECT alert_id, max(taken_s) AS seen_s FROM sightings JOIN frames ON frames.id = frame_id
             GROUP BY alert_id HAVING abs(seen_s
                - (SELECT taken_s FROM frames WHERE taken_s NOT NULL ORDER BY id DESC LIMIT 1)) <= ?",
            [RESTART_S],
            |row| Ok((count(row, "alert_id")?, row.get("seen_s")?)),
        )?;
        let recent = rows
            .iter()
            .filter_map(|row| Some((row.alert.clone(), *last_seen.get(&row.alert.id)?)))
            .collect();
        let sql = "SELECT * FROM frames WHERE id = ifnull(
            (SELECT max(id) FROM frames WHERE camera_lat NOT NULL), (SELECT max(id) FROM frames))";
        let last_frame = flight.database.query_row(sql, [], |row| {
            let place = place(row, ["camera_lat", "camera_lon"])?;
            let is_geotagged =
                place.is_some() && row.get::<_, Option<i64>>("photo_bytes")?.is_some();
            Ok(LastFrame { place, taken_s: row.get("taken_s")?, is_geotagged })
        });
        let alerts = rows.into_iter().filter_map(|row| {
            let &(run, delivery) = deliveries.get(&row.alert.id)?;
            Some(EarlierAlert { run, alert: row.alert, taken_s: row.best.taken_s, delivery })
        });
        let photos = "SELECT name, photo_bytes FROM frames WHERE photo_bytes NOT NULL";
        Ok(History {
            alerts: alerts.collect(),
            last_alert_id,
            recent,
            last_frame: last_frame.optional()?,
            frames: flight.value("SELECT ifnull(max(id), 0) FROM frames", [])?,
            photos: flight.rows(photos, [], |row| row.try_into())?,
        })
    }
}
