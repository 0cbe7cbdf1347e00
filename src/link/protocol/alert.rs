//! An alert as it goes to the ground.

use serde::{Deserialize, Serialize};

use super::units::{Point, bbox, pixels};
use crate::domain::{Alert, Run, Sighting};
use crate::geo::{Basis, HeightSource, Position};

const LABEL_BYTES: usize = 12;
const FRAME_NAME_BYTES: usize = 24;

/// An alert, with the run that raised it: an id that a dead disk forgot may be used again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct AlertKey {
    pub run: Run,
    pub id: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AlertMessage {
    pub key: AlertKey,
    /// This is the number of sightings.
    pub revision: u32,
    label: String,
    peak_per_10k: u16,
    frame: String,
    box_px: [u16; 4],
    /// This counts from 1970.
    pub taken_s: Option<u32>,
    camera: Option<Point>,
    /// The radius is in decimetres. A ground drops the whole alert for a basis or a source of height
    /// that it does not know, so a new one must go in an added field.
    position: Option<(Point, u16, Basis, HeightSource)>,
    /// This counts the encounters after the first.
    #[serde(skip)]
    pub(super) later_encounters: u32,
    #[serde(skip)]
    pub(super) has_colour: bool,
    #[serde(skip)]
    pub is_near_launch: bool,
}

impl AlertMessage {
    pub fn of(key: AlertKey, alert: &Alert, taken_s: Option<f64>) -> Self {
        let (frame, label) = (&alert.best.frame, alert.best.label.as_str());
        let position = |Position { place, radius_m, basis, height_source }| {
            (Point::of(place), (radius_m * 10.0).round() as u16, basis, height_source)
        };
        AlertMessage {
            key,
            revision: alert.sightings as u32,
            label: label[..label.floor_char_boundary(LABEL_BYTES)].to_owned(),
            peak_per_10k: (alert.best.peak * 1e4).round() as u16,
            frame: frame[frame.ceil_char_boundary(frame.len().saturating_sub(FRAME_NAME_BYTES))..]
                .to_owned(),
            box_px: pixels(alert.best.bbox),
            taken_s: taken_s.map(|taken_s| taken_s as u32),
            camera: alert.best.camera.map(Point::of),
            position: alert.position.map(position),
            later_encounters: alert.encounters.saturating_sub(1),
            has_colour: alert.has_colour,
            is_near_launch: alert.is_near_launch,
        }
    }

    pub fn encounters(&self) -> u32 {
        self.later_encounters.saturating_add(1)
    }

    pub fn alert(&self) -> Alert {
        let position = self.position.and_then(|(point, radius_dm, basis, height_source)| {
            let radius_m = f64::from(radius_dm) / 10.0;
            Some(Position { place: point.place()?, radius_m, basis, height_source })
        });
        let best = Sighting {
            frame: self.frame.clone(),
            label: self.label.as_str().into(),
            bbox: bbox(self.box_px),
            peak: (f64::from(self.peak_per_10k) / 1e4).min(1.0),
            appearance: None,
            has_colour: self.has_colour,
            warmest_c: None,
            camera: self.camera.and_then(Point::place),
            position: position.ok_or("the aircraft could not place it".to_owned()),
        };
        let (sightings, encounters) = (self.revision as usize, self.encounters());
        Alert {
            id: self.key.id as usize,
            best,
            sightings,
            encounters,
            has_colour: self.has_colour,
            is_near_launch: self.is_near_launch,
            position,
        }
    }
}
