//! What reviewers can see and add beyond the detector's alerts.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use rusqlite::{OptionalExtension, Row, params};
use serde::Serialize;

use super::columns::{count, json, optional_json, path};
use super::folder::FRAMES_FOLDER;
use super::inserts::{write_alert, write_crop};
use super::reader::{FlightRecord, LATEST_ROW};
use super::rows::{LAST_DETECTED_ID, SourceRow};
use super::verdicts::{Change, insert_change};
use crate::domain::{Alert, Sighting, now_s};
use crate::geo::KeptView;
use crate::imaging::{BBox, Crop};
use crate::pipeline::same_box;

const WEAK: &str = "SELECT picture_id, box, peak, NULL AS alert_id
    FROM weak_detections JOIN frames ON frames.id = frame_id WHERE is_latest";

/// This is a box in a frame, with its alert if it raised one.
#[derive(Serialize)]
pub struct FrameBox {
    pub frame_id: usize,
    #[serde(rename = "box")]
    pub bbox: BBox,
    pub peak: f64,
    pub alert_id: Option<usize>,
}

/// This says where a frame's whole picture is.
pub enum Original {
    /// A video has it at this time, by this frame rate if the file has no timestamps.
    Scanned { source: SourceRow, video_time_s: Option<f64>, video_fps: Option<f64> },
    /// The disk may have had no room for the file.
    Recorded(PathBuf),
}

fn frame_box(row: &Row) -> rusqlite::Result<FrameBox> {
    Ok(FrameBox {
        frame_id: count(row, "picture_id")?,
        bbox: json(row, "box")?,
        peak: row.get("peak")?,
        alert_id: row.get::<_, Option<u32>>("alert_id")?.map(|id| id as usize),
    })
}

impl FlightRecord {
    /// Gives each alert's best box in the frame.
    fn alerts_in(&self, frame_id: usize) -> Result<Vec<FrameBox>> {
        let sql = "SELECT picture_id, box, max(peak) AS peak, alert_id
            FROM frames JOIN sightings ON frame_id = frames.id WHERE picture_id = ? GROUP BY alert_id";
        self.rows(sql, [frame_id as i64], frame_box)
    }

    /// Gives the frame's alerts, and then all else that its latest run listed.
    pub fn boxes_in(&self, frame_id: usize) -> Result<Vec<FrameBox>> {
        let weak =
            self.rows(&format!("{WEAK} AND picture_id = ?"), [frame_id as i64], frame_box)?;
        Ok(self.alerts_in(frame_id)?.into_iter().chain(self.without_alerts(weak)?).collect())
    }

    /// Gives the strongest boxes that raised no alert.
    pub fn weak_detections(&self, least_peak: f64, most: u32) -> Result<Vec<FrameBox>> {
        let sql = format!("{WEAK} AND peak >= ? ORDER BY peak DESC LIMIT ?");
        self.without_alerts(self.rows(&sql, params![least_peak, most], frame_box)?)
    }

    /// Another run, or a reviewer, may have raised an alert for what was weak in the latest.
    fn without_alerts(&self, weak: Vec<FrameBox>) -> Result<Vec<FrameBox>> {
        let sql = "SELECT picture_id, box, peak, alert_id FROM frames JOIN sightings ON frame_id = frames.id
            WHERE picture_id = ? AND (NOT is_latest OR alert_id > ?)";
        let mut left = Vec::new();
        for detection in weak {
            let values = [detection.frame_id, LAST_DETECTED_ID].map(|id| id as i64);
            let alerts: Vec<FrameBox> = self.rows(sql, values, frame_box)?;
            if alerts.iter().all(|alert| same_box(alert.bbox, detection.bbox).is_none()) {
                left.push(detection);
            }
        }
        Ok(left)
    }

    pub fn view(&self, frame_id: usize) -> Result<Option<KeptView>> {
        let sql = format!("SELECT view FROM frames WHERE id = {LATEST_ROW}");
        let view =
            self.database.query_row(&sql, [frame_id as i64], |row| optional_json(row, "view"));
        Ok(view.optional()?.flatten())
    }

    /// Lists the places that may have the frame's picture, the latest first. The radio brings none.
    pub fn originals(&self, frame_id: usize) -> Result<Vec<Original>> {
        let sql = "SELECT sources.*, recording, video_time_s, settings ->> 'video_fps' AS video_fps
            FROM frames JOIN sources ON sources.id = source_id JOIN runs ON runs.id = run_id
            WHERE picture_id = ? AND (kind = 'scan' OR recording NOT NULL) ORDER BY frames.id DESC";
        self.rows(sql, [frame_id as i64], |row| {
            if let Some(recording) = row.get::<_, Option<String>>("recording")? {
                let name = Path::new(&recording).file_name().unwrap_or_default();
                return Ok(Original::Recorded(self.folder.join(FRAMES_FOLDER).join(name)));
            }
            let source = SourceRow {
                name: row.get("name")?,
                path: path(row, "path")?,
                bytes: row.get("bytes")?,
                fingerprint: row.get("fingerprint")?,
            };
            let (video_time_s, video_fps) = (row.get("video_time_s")?, row.get("video_fps")?);
            Ok(Original::Scanned { source, video_time_s, video_fps })
        })
    }

    /// A live search records only some of the frames that it searches. This gives the others.
    pub fn unrecorded_frames(&self) -> Result<HashSet<usize>> {
        let sql = "SELECT picture_id FROM frames JOIN runs ON runs.id = run_id
            WHERE is_latest AND kind = 'flight' AND recording ISNULL
            AND EXISTS (SELECT 1 FROM frames WHERE recording NOT NULL)";
        self.rows(sql, [], |row| count(row, "picture_id"))
    }

    /// Says who looked through each frame that someone has.
    pub fn looks(&self) -> Result<HashMap<usize, String>> {
        self.rows("SELECT * FROM looks", [], |row| {
            Ok((count(row, "frame_id")?, row.get("reviewer")?))
        })
    }

    /// Without a reviewer, the mark is taken off. This gives false if there is no such frame.
    pub fn set_look(&mut self, frame_id: usize, reviewer: Option<&str>) -> Result<bool> {
        let is_known = self.frame(frame_id)?.is_some();
        self.review(|database| {
            database.execute("DELETE FROM looks WHERE frame_id = ?", [frame_id as i64])?;
            let sql =
                "INSERT INTO looks SELECT id, ?1, ?2 FROM frames WHERE id = ?3 AND ?1 NOT NULL";
            database.execute(sql, params![reviewer, now_s(), frame_id as i64])?;
            Ok(is_known)
        })
    }

    /// Gives the new alert's id. The same box again is the same alert, so a request may be repeated.
    pub fn add_alert(
        &mut self,
        frame_id: usize,
        sighting: Sighting,
        crop: &Crop,
        change: &Change,
    ) -> Result<usize> {
        let is_same = |added: &FrameBox| {
            added.bbox == sighting.bbox && added.alert_id > Some(LAST_DETECTED_ID)
        };
        let added = self.alerts_in(frame_id)?.into_iter().find(is_same);
        if let Some(id) = added.and_then(|added| added.alert_id) {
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
