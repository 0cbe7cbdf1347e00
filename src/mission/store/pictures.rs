//! Tells when two frames, of different runs or different records of a flight, are one picture.

use std::collections::HashMap;

use anyhow::Result;
use rusqlite::Row;

use super::columns::{count, place};
use super::reader::FlightRecord;
use super::rows::LAST_DETECTED_ID;
use crate::geo::LatLon;

/// The radio gives whole seconds.
const SAME_MOMENT_S: f64 = 1.5;
const SAME_PLACE_M: f64 = 1.0;

/// This is what shows which picture a frame is, without its pixels.
#[derive(Clone, Default)]
pub struct PictureMarks {
    /// These are what the frame is called, and what its recording is, if it has one.
    pub names: Vec<String>,
    pub taken_s: Option<f64>,
    pub camera: Option<LatLon>,
    pub bytes: Option<i64>,
}

/// A frame is `0000012` on board and `frames/0000012-alert.jpg` in its recording. A video's frame
/// keeps its `#INDEX`.
fn stem(name: &str) -> String {
    let file = name.rsplit('/').next().unwrap_or_default().to_lowercase();
    file.trim_end_matches(".jpg").trim_end_matches("-alert").to_owned()
}

impl PictureMarks {
    /// Every card has a `DJI_0001.JPG`, so a name counts only with something that bears it out.
    fn bear_out(&self, other: &PictureMarks) -> bool {
        let by_time = self.taken_s.zip(other.taken_s).map(|(a, b)| (a - b).abs() <= SAME_MOMENT_S);
        let by_size = self.bytes.zip(other.bytes).map(|(a, b)| a == b);
        let by_place = self.camera.zip(other.camera).map(|(a, b)| a.distance_m(b) <= SAME_PLACE_M);
        // A log that came later may have moved the camera, and given a video another start.
        by_size.unwrap_or(by_time.or(by_place) == Some(true) && by_place != Some(false))
    }
}

/// This finds things by the picture that they are in.
pub struct ByPicture<T>(HashMap<String, Vec<(PictureMarks, T)>>);

impl<T> Default for ByPicture<T> {
    fn default() -> Self {
        ByPicture(HashMap::new())
    }
}

impl<T: Clone> ByPicture<T> {
    pub fn insert(&mut self, marks: &PictureMarks, thing: T) {
        for name in &marks.names {
            self.0.entry(stem(name)).or_default().push((marks.clone(), thing.clone()));
        }
    }

    /// A thing may come more than once.
    pub fn get<'a>(&'a self, marks: &'a PictureMarks) -> impl Iterator<Item = &'a T> {
        let named = marks.names.iter().filter_map(|name| self.0.get(&stem(name))).flatten();
        named.filter(|(other, _)| marks.bear_out(other)).map(|(_, thing)| thing)
    }
}

fn marks_row(row: &Row) -> rusqlite::Result<(usize, PictureMarks)> {
    let marks = PictureMarks {
        names: [row.get::<_, Option<String>>("name")?, row.get("recording")?]
            .into_iter()
            .flatten()
            .collect(),
        taken_s: row.get("taken_s")?,
        camera: place(row, ["camera_lat", "camera_lon"])?,
        bytes: row.get("bytes")?,
    };
    Ok((count(row, "picture_id")?, marks))
}

impl FlightRecord {
    /// `filter` chooses among the rows of frames. Each comes with its picture's id.
    pub(super) fn marks_where(&self, filter: &str) -> Result<Vec<(usize, PictureMarks)>> {
        let sql = format!(
            "SELECT picture_id, frames.name, recording, taken_s, camera_lat, camera_lon,
                iif(kind = 'scan', nullif(bytes, 0), NULL) AS bytes
             FROM frames JOIN sources ON sources.id = source_id JOIN runs ON runs.id = run_id
             WHERE {filter} ORDER BY frames.id"
        );
        self.rows(&sql, [], marks_row)
    }

    /// Gives those of the frames that have a sighting.
    ///
    /// The radio calls a photo what its camera did, and the recording gives it a number. So the
    /// camera's exact place is a name too.
    pub fn marks_of_sightings(&self) -> Result<Vec<(usize, PictureMarks)>> {
        let mut frames = self.marks_where("frames.id IN (SELECT frame_id FROM sightings)")?;
        for (_, marks) in &mut frames {
            marks
                .names
                .extend(marks.camera.map(|LatLon { lat, lon }| format!("{lat:.7},{lon:.7}")));
        }
        Ok(frames)
    }

    /// Gives the frames that were searched live, or that the radio named.
    pub fn live_pictures(&self) -> Result<ByPicture<usize>> {
        let mut pictures = ByPicture::default();
        for (id, marks) in self.marks_where("kind != 'scan'")? {
            pictures.insert(&marks, id);
        }
        Ok(pictures)
    }

    /// Gives the radio's name for each alert that has one: the run that raised it, and its id.
    pub fn radio_runs(&self) -> Result<Vec<(usize, u32)>> {
        let sql = "SELECT alert_id AS id, run FROM deliveries UNION SELECT alerts.id, run FROM alerts, mission
            WHERE run NOT NULL AND id <= ? AND (kind = 'scan' OR radio_revision > 0)";
        self.rows(sql, [LAST_DETECTED_ID as i64], |row| Ok((count(row, "id")?, row.get("run")?)))
    }
}
