//! Reads only what says which frames show a spot, since whole frames are slow to read by the thousand.

use anyhow::Result;
use glam::{DVec2, dvec2};
use rusqlite::{OptionalExtension, Row};
use serde::Deserialize;

use super::columns::{count, json, optional_json, place};
use super::reader::FlightRecord;
use crate::geo::{KeptView, LatLon, METRES_A_DEGREE};

/// What a frame looked at.
pub struct FrameView {
    pub id: usize,
    pub name: String,
    pub taken_s: Option<f64>,
    pub camera: Option<LatLon>,
    pub view: Option<KeptView>,
    pub has_overview: bool,
}

/// The part of a stored footprint that was searched.
#[derive(Deserialize)]
pub struct SearchedOutline {
    pub searched: Vec<LatLon>,
    #[serde(default)]
    pub hidden: Vec<Vec<LatLon>>,
}

impl FlightRecord {
    /// Gives the frames in order. With a place, it leaves out those taken over `reach_m` north or south.
    pub fn frame_views(&self, near: Option<LatLon>, reach_m: f64) -> Result<Vec<FrameView>> {
        let sql = "SELECT picture_id AS id, name, taken_s, camera_lat, camera_lon, view,
                picture_id IN (SELECT frame_id FROM overviews) AS has_overview
            FROM frames WHERE ifnull(abs(camera_lat - ?) <= ?, 1) AND is_latest ORDER BY picture_id";
        self.rows(sql, (near.map(|place| place.lat), reach_m / METRES_A_DEGREE), |row| {
            Ok(FrameView {
                id: count(row, "id")?,
                name: row.get("name")?,
                taken_s: row.get("taken_s")?,
                camera: place(row, ["camera_lat", "camera_lon"])?,
                view: optional_json(row, "view")?,
                has_overview: row.get("has_overview")?,
            })
        })
    }

    /// Gives a frame's overview, with the size of the frame itself.
    pub fn sized_overview(&self, frame_id: usize) -> Result<Option<(Vec<u8>, DVec2)>> {
        let sql = "SELECT jpeg, record ->> 'width' AS width, record ->> 'height' AS height
            FROM overviews JOIN frames ON id = frame_id WHERE id = ? AND width > 0 AND height > 0";
        let read = |row: &Row| Ok((row.get("jpeg")?, dvec2(row.get("width")?, row.get("height")?)));
        Ok(self.database.query_row(sql, [frame_id as i64], read).optional()?)
    }

    /// Gives what each frame searched, or what the radio said of that.
    pub fn searched_outlines(&self) -> Result<Vec<SearchedOutline>> {
        let sql = "SELECT footprint FROM frames WHERE footprint NOT NULL AND is_latest
            UNION ALL SELECT footprint FROM coverage WHERE footprint NOT NULL";
        self.rows(sql, [], |row| json(row, "footprint"))
    }
}
