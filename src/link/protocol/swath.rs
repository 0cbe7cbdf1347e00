//! Coverage as it goes to the ground.

use glam::dvec2;
use serde::{Deserialize, Serialize};

use super::units::Point;
use crate::geo::{Footprint, LatLon};

/// A footprint is worth sending once it has moved by this share of its shorter side.
const LEAST_STEP: f64 = 1.0 / 3.0;
/// The ground counts a searched swath as an even chance, so a frame that is much poorer claims nothing.
const LEAST_CHANCE: f64 = 0.4;

/// A frame's footprint, cut down to four corners.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Swath {
    camera: Point,
    /// Each is north and east of the camera.
    corners_dm: [[i16; 2]; 4],
    pub is_coarse: bool,
}

impl Swath {
    pub fn of(camera: LatLon, footprint: &Footprint) -> Option<Self> {
        // Four corners cannot leave out what a ridge hides, so such a frame claims no ground as searched.
        let is_coarse = footprint.searched.is_empty()
            || !footprint.hidden.is_empty()
            || footprint.sightlines.is_some_and(|sightlines| sightlines.best_chance < LEAST_CHANCE);
        let outline = if is_coarse { &footprint.seen } else { &footprint.searched };
        let offset_dm =
            |&place| (10.0 * camera.offset_to(place)).round().to_array().map(|dm| dm as i16);
        let corners: Vec<_> =
            outline.iter().step_by((outline.len() / 4).max(1)).map(offset_dm).collect();
        Some(Swath { camera: Point::of(camera), corners_dm: corners.try_into().ok()?, is_coarse })
    }

    /// Gives the footprint with its camera's place.
    pub fn footprint(&self) -> Option<(LatLon, Footprint)> {
        let camera = self.camera.place()?;
        let place = |[north, east]: [i16; 2]| {
            camera.moved(dvec2(north.into(), east.into()) / 10.0).rounded()
        };
        let seen = self.corners_dm.map(place).to_vec();
        let searched = if self.is_coarse { Vec::new() } else { seen.clone() };
        Some((camera, Footprint { seen, searched, ..Footprint::default() }))
    }
}

/// Picks the frames whose footprints add enough to be worth the radio's time.
#[derive(Default)]
pub struct SwathPicker {
    last_corners: Vec<LatLon>,
}

impl SwathPicker {
    pub fn pick(&mut self, camera: Option<LatLon>, footprint: Option<&Footprint>) -> Option<Swath> {
        let swath = Swath::of(camera?, footprint?)?;
        let corners = swath.footprint()?.1.seen;
        let step_m =
            LEAST_STEP * corners[0].distance_m(corners[1]).min(corners[1].distance_m(corners[2]));
        let has_moved = corners
            .iter()
            .zip(&self.last_corners)
            .any(|(now, before)| now.distance_m(*before) > step_m);
        (has_moved || self.last_corners.is_empty()).then(|| {
            self.last_corners = corners;
            swath
        })
    }
}
