//! What reviewers can see and add beyond the detector's alerts.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use rusqlite::{OptionalExtension, params};
use serde::{Deserialize, Serialize};

use super::columns::{count, json, optional_json};
use super::inserts::{write_alert, write_crop};
use super::reader::FlightRecord;
use super::rows::LAST_DETECTED_ID;
use super::verdicts::{Change, insert_change};
use crate::domain::{Alert, Sighting, now_s};
use crate::geo::KeptView;
use crate::imaging::{BBox, Crop};

/// This is a box in a frame, with its alert if it raised one.
#[derive(Serialize, Deserialize)]
pub struct FrameBox {
    #[serde(default)]
    pub frame_id: usize,
    #[serde(rename = "box")]
    pub bbox: BBox,
    pub peak: f64,
    pub alert_id: Option<usize>,
}

fn frame_box(row: &rusqlite::Row) -> rusqlite::Result<FrameBox> {
    Ok(FrameBox { frame_id: count(row, "id")?, ..json(row, "value")? })
}

impl FlightRecord {
    /// Gives everything that the model listed in the frame, and the reviewers' own boxes.
    pub fn boxes_in(&self, frame_id: usize) -> Result<Vec<FrameBox>> {
        let sql = "SELECT frames.id, value FROM frames, json_each(record, '$.detections') WHERE frames.id = ?1
            UNION ALL SELECT frame_id, json_object('box', json(box), 'peak', peak, 'alert_id', alert_id)
            FROM sightings WHERE alert_id > ?2 AND frame_id = ?1";
        self.rows(sql, [frame_id, LAST_DETECTED_ID].map(|own| own as i64), frame_box)
    }

    /// Gives the strongest boxes that raised no alert.
    pub fn candidates(&self, least_peak: f64, most: u32) -> Result<Vec<FrameBox>> {
        let sql = "SELECT frames.id, value FROM frames, json_each(record, '$.detections')
            WHERE NOT is_superseded AND NOT value ->> 'alert' AND value ->> 'peak' >= ?
            ORDER BY value ->> 'peak' DESC LIMIT ?";
        self.rows(sql, params![least_peak, most], frame_box)
    }

    pub fn view(&self, frame_id: usize) -> Result<Option<KeptView>> {
        let sql = "SELECT view FROM frames WHERE id = ?";
        let view =
            self.database.query_row(sql, [frame_id as i64], |row| optional_json(row, "view"));
        Ok(view.optional()?.flatten())
    }

    /// A flight records only some of the frames that it searches. This gives the others.
    pub fn unrecorded_frames(&self) -> Result<HashSet<usize>> {
        let sql = "SELECT id FROM frames WHERE recording ISNULL
            AND EXISTS (SELECT 1 FROM frames WHERE recording NOT NULL)";
        self.rows(sql, [], |row| count(row, "id"))
    }

    /// Says who looked through each frame that someone has.
    pub fn looks(&self) -> Result<HashMap<usize, String>> {
        self.rows("SELECT * FROM looks", [], |row| {
            Ok((count(row, "frame_id")?, row.get("reviewer")?))
        })
    }

    /// Gives false if there is no such frame.
    pub fn add_look(&mut self, frame_id: usize, reviewer: &str) -> Result<bool> {
        let sql = "REPLACE INTO looks SELECT id, ?, ? FROM frames WHERE id = ?";
        self.review(|database| {
            Ok(database.execute(sql, params![reviewer, now_s(), frame_id as i64])? == 1)
        })
    }

    pub fn added_count(&self) -> Result<u32> {
        let sql = "SELECT count(*) FROM alerts WHERE id > ?";
        Ok(self.database.query_row(sql, [LAST_DETECTED_ID as i64], |row| row.get(0))?)
    }

    /// Gives the new alert's id. The same box again is the same alert, so a request may be repeated.
    pub fn add_alert(
        &mut self,
        frame_id: usize,
        sighting: Sighting,
        crop: &Crop,
        change: &Change,
    ) -> Result<usize> {
        let is_same =
            |own: &FrameBox| own.bbox == sighting.bbox && own.alert_id > Some(LAST_DETECTED_ID);
        if let Some(id) =
            self.boxes_in(frame_id)?.into_iter().find(is_same).and_then(|own| own.alert_id)
        {
            return self.judge(id, change).map(|_| id);
        }
        self.review(|database| {
            let sql = "SELECT max(ifnull(max(id), 0), ?) + 1 AS id FROM alerts";
            let id = database.query_row(sql, [LAST_DETECTED_ID as i64], |row| count(row, "id"))?;
            let alert = Alert::first(id, sighting);
            let sighting_id = write_alert(database, &alert, &alert.best, frame_id as i64, None)?;
            write_crop(database, sighting_id, alert.best.bbox, crop)?;
            insert_change(database, id, change).map(|_| id)
        })
    }
}
