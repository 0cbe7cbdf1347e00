//! The frames with sightings that wait in memory for the disk.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use crate::imaging::{BBox, Crop};
use crate::pipeline::{LocatedFrame, TrackedSighting};

/// Past this, their alerts still go, but without pictures.
const MAX_BYTES: usize = 24 << 20;

#[derive(Default)]
pub struct Unstored {
    /// Each has a serial number, which rises from 1.
    frames: VecDeque<(u64, Arc<LocatedFrame>)>,
    serial: u64,
    /// No sighting of these alerts is on disk.
    alert_ids: BTreeSet<usize>,
}

impl Unstored {
    pub fn push(&mut self, frame: LocatedFrame) {
        let firsts = frame.sightings.iter().filter(|tracked| tracked.is_first());
        self.alert_ids.extend(firsts.map(|tracked| tracked.alert.id));
        self.serial += 1;
        self.frames.push_back((self.serial, Arc::new(frame)));
    }

    pub fn first(&self) -> Option<(u64, Arc<LocatedFrame>)> {
        self.frames.front().cloned()
    }

    pub fn note_first_stored(&mut self) {
        for tracked in self.frames.pop_front().iter().flat_map(|(_, frame)| &frame.sightings) {
            self.alert_ids.remove(&tracked.alert.id);
        }
    }

    pub fn has(&self, alert_id: usize) -> bool {
        self.alert_ids.contains(&alert_id)
    }

    pub fn alert_count(&self) -> usize {
        self.alert_ids.len()
    }

    /// Drops the frames that tell nothing, and then revisions before first sightings until the rest fit.
    pub fn trim(&mut self) {
        let bytes = |(_, frame): &(u64, Arc<LocatedFrame>)| {
            let crops = frame
                .sightings
                .iter()
                .map(|tracked| 1000 + tracked.crop.as_ref().map_or(0, |crop| crop.jpeg.len()));
            crops.sum::<usize>() + frame.overview_jpeg.as_ref().map_or(0, Vec::len) + 10_000
        };
        self.frames.retain(|(_, frame)| frame.sightings.iter().any(TrackedSighting::is_telling));
        while self.frames.iter().map(bytes).sum::<usize>() > MAX_BYTES {
            let revision = self
                .frames
                .iter()
                .position(|(_, frame)| !frame.sightings.iter().any(TrackedSighting::is_first));
            self.frames.remove(revision.unwrap_or(0));
        }
    }

    /// Gives the alert's latest telling sighting here, as its box with its crop if it has one.
    pub fn best_crop(&self, alert_id: usize) -> Option<Option<(BBox, Crop)>> {
        let mut all = self.frames.iter().rev().flat_map(|(_, frame)| &frame.sightings);
        let tracked = all.find(|tracked| tracked.alert.id == alert_id && tracked.is_telling())?;
        Some(tracked.crop.clone().map(|crop| (tracked.sighting.bbox, crop)))
    }
}
