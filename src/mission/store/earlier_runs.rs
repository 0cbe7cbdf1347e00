//! What a flight's other runs have made of the frames that a scan is searching.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use glam::DVec2;

use super::columns::{count, json};
use super::pictures::{ByPicture, PictureMarks};
use super::reader::FlightRecord;
use super::rows::LAST_DETECTED_ID;
use crate::imaging::BBox;
use crate::pipeline::FrameFacts;

/// Two runs may choose other frames of a video. Within this long, a thing has hardly moved.
const SAME_MOMENT_S: f64 = 0.15;
/// Between two sightings that are no further apart, a thing has crossed the picture evenly.
const EVEN_MOTION_S: f64 = 1.2;

/// This is the time of a sighting in moving pictures.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Clock {
    /// It counts from the start of the video with this source id.
    Video(usize),
    /// It is the date at which a live frame was taken, which its recording keeps.
    Live,
}

#[derive(Clone, Copy)]
struct Moving {
    time_s: f64,
    alert_id: usize,
    /// This is in widths of the picture.
    bbox: BBox,
}

#[derive(Default)]
pub struct EarlierRuns {
    /// The scan's `FrameFacts` count its sources from 0. These are their ids in the flight.
    source_ids: Vec<usize>,
    scanned: HashMap<(usize, Option<u64>), usize>,
    live: ByPicture<usize>,
    boxes: HashMap<usize, Vec<(usize, BBox)>>,
    /// These are in order of time.
    moving: HashMap<Clock, Vec<Moving>>,
}

impl EarlierRuns {
    pub(super) fn of(flight: &FlightRecord, run_id: i64, source_ids: Vec<usize>) -> Result<Self> {
        let sql =
            "SELECT source_id, video_index, picture_id FROM frames JOIN runs ON runs.id = run_id
            WHERE kind = 'scan' AND run_id != ? AND NOT is_superseded";
        let scanned = flight.rows(sql, [run_id], |row| {
            let index = row.get::<_, Option<u32>>("video_index")?.map(u64::from);
            Ok(((count(row, "source_id")?, index), count(row, "picture_id")?))
        })?;
        let live = flight.live_pictures()?;
        let mut earlier = EarlierRuns { source_ids, scanned, live, ..EarlierRuns::default() };
        let sql = "SELECT picture_id, alert_id, box, source_id, video_time_s, record ->> 'width' AS width,
            iif(kind = 'flight', taken_s, NULL) AS live_s
            FROM sightings JOIN frames ON frames.id = frame_id JOIN runs ON runs.id = run_id
            WHERE run_id != ?1 OR alert_id > ?2 ORDER BY ifnull(video_time_s, taken_s)";
        flight.rows::<(), ()>(sql, [run_id, LAST_DETECTED_ID as i64], |row| {
            let (alert_id, bbox): (_, BBox) = (count(row, "alert_id")?, json(row, "box")?);
            earlier.boxes.entry(count(row, "picture_id")?).or_default().push((alert_id, bbox));
            let video = Clock::Video(count(row, "source_id")?);
            let moment = (row.get::<_, Option<f64>>("video_time_s")?.map(|time_s| (video, time_s)))
                .or(row.get::<_, Option<f64>>("live_s")?.map(|time_s| (Clock::Live, time_s)));
            if let Some(((clock, time_s), width_px)) =
                moment.zip(row.get::<_, Option<f64>>("width")?)
            {
                let moving = Moving { time_s, alert_id, bbox: bbox.scaled(width_px.recip()) };
                earlier.moving.entry(clock).or_default().push(moving);
            }
            Ok(())
        })?;
        Ok(earlier)
    }

    pub(super) fn source_id(&self, frame: &FrameFacts) -> usize {
        self.source_ids.get(frame.source).copied().unwrap_or_default()
    }

    /// Gives the id of the picture, if another run has it too.
    pub(super) fn picture_id(&self, frame: &FrameFacts) -> Option<usize> {
        let key = (self.source_id(frame), frame.moment.map(|moment| moment.index));
        let marks = PictureMarks {
            names: vec![frame.name.clone()],
            taken_s: frame.taken_s,
            camera: frame.camera,
            bytes: None,
        };
        self.scanned.get(&key).or_else(|| self.live.get(&marks).next()).copied()
    }

    /// Gives the ids of the alerts that other runs saw in this frame, with their boxes.
    pub fn alerts_in(&self, frame: &FrameFacts, width_px: f64) -> Vec<(usize, BBox)> {
        if let Some(boxes) = self.picture_id(frame).and_then(|id| self.boxes.get(&id)) {
            return boxes.clone();
        }
        let Some(moment) = frame.moment else { return Vec::new() };
        let clocks = [
            (Clock::Video(self.source_id(frame)), Some(moment.time_s)),
            (Clock::Live, frame.taken_s),
        ];
        let at =
            |(clock, time_s)| Some(boxes_at(self.moving.get(&clock)?, Option::clone(&time_s)?));
        let boxes = clocks.into_iter().filter_map(at).flatten();
        boxes.map(|(alert_id, bbox)| (alert_id, bbox.scaled(width_px))).collect()
    }
}

/// Gives each alert's box at that time, from its sightings just before and just after.
fn boxes_at(sightings: &[Moving], time_s: f64) -> Vec<(usize, BBox)> {
    let [first, last] = [-EVEN_MOTION_S, EVEN_MOTION_S]
        .map(|by_s| sightings.partition_point(|sighting| sighting.time_s < time_s + by_s));
    let mut around: BTreeMap<usize, [Option<Moving>; 2]> = BTreeMap::new();
    for &sighting in &sightings[first..last] {
        let [before, after] = around.entry(sighting.alert_id).or_default();
        if sighting.time_s <= time_s {
            *before = Some(sighting);
        } else {
            after.get_or_insert(sighting);
        }
    }
    let box_between = |sides: [Option<Moving>; 2]| match sides {
        [Some(before), Some(after)] if after.time_s - before.time_s <= EVEN_MOTION_S => {
            let share = (time_s - before.time_s) / (after.time_s - before.time_s);
            let [from, to] = [before, after].map(|side| DVec2::from(side.bbox.centre()));
            Some(BBox::around(from.lerp(to, share).into(), before.bbox.size()))
        }
        _ => (sides.into_iter().flatten())
            .find(|side| (side.time_s - time_s).abs() <= SAME_MOMENT_S)
            .map(|side| side.bbox),
    };
    around.into_iter().filter_map(|(id, sides)| Some((id, box_between(sides)?))).collect()
}
