//! The ground that one frame shows.

use glam::{DVec2, DVec3, dvec2};
use serde::{Deserialize, Serialize};

use super::{HeightSource, LatLon, View};

/// Enough to follow the bend of a picture's edge over a hillside.
const POINTS_A_SIDE: u8 = 4;
const CORNERS: [DVec2; 4] = [DVec2::ZERO, DVec2::X, DVec2::ONE, DVec2::Y];
/// A footprint that may be turned by more than this says nothing about what was searched.
const MAX_HEADING_ERROR_DEG: f64 = 30.0;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Footprint {
    /// Up to where the picture nears the horizon.
    pub seen: Vec<LatLon>,
    /// The part that is fine enough to find people in. It may be empty.
    pub searched: Vec<LatLon>,
    /// Clockwise from the picture's top left, if all four are on the ground.
    pub corners: Option<[LatLon; 4]>,
    /// These parts of it lie behind a ridge.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hidden: Vec<Vec<LatLon>>,
    /// Neither the radio nor schema 2 keeps these.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sightlines: Option<Sightlines>,
}

/// What says how finely, how steeply and how clearly a frame shows each spot of its footprint.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Sightlines {
    pub camera: LatLon,
    /// The camera is this far above the ground in the middle of its view.
    pub drop_m: f64,
    /// This is the camera's axis: north, east and down.
    pub axis: DVec3,
    /// At this depth along the axis, a pixel is as coarse as the model can use.
    pub reach_m: f64,
    /// This is the chance of finding a person who is near and straight below, in this frame's light and blur.
    pub best_chance: f64,
}

impl Footprint {
    /// A camera whose place may be this far out, or further, claims no ground.
    pub const VAGUE_PLACE_M: f64 = 50.0;
}

impl View {
    /// `None` where too little is known to claim any ground.
    pub fn footprint(&self, coarsest_cm_per_px: f64, best_chance: f64) -> Option<Footprint> {
        let attitude = self.pose.attitude.filter(|attitude| {
            attitude.heading_error_deg <= MAX_HEADING_ERROR_DEG
                && self.pose.place_error_m < Footprint::VAGUE_PLACE_M
                && self.height.source != HeightSource::Assumed
        })?;
        let corners: Vec<LatLon> =
            CORNERS.iter().filter_map(|&corner| self.place_of(corner * self.size_px)).collect();
        let (seen, searched) =
            (self.outline(f64::INFINITY)?, self.outline(coarsest_cm_per_px).unwrap_or_default());
        let anchor = self.finest_pixel(f64::INFINITY)?;
        let (axis, middle) = (
            attitude.rotation * DVec3::X,
            self.sight_line(self.size_px / 2.0).or(self.sight_line(anchor)).ok()?,
        );
        let reach_m = self.sight_line(anchor).ok()?.dot(axis) * coarsest_cm_per_px
            / self.cm_per_px(anchor)?;
        let sightlines = Some(Sightlines {
            camera: self.pose.place.rounded(),
            drop_m: middle.z,
            axis,
            reach_m,
            best_chance,
        });
        Some(Footprint {
            hidden: self.hidden_within(&seen),
            seen,
            searched,
            corners: corners.try_into().ok(),
            sightlines,
        })
    }

    fn place_of(&self, pixel: DVec2) -> Option<LatLon> {
        Some(self.pose.place.moved(self.sight_line(pixel).ok()?.truncate()).rounded())
    }

    fn fineness(&self, pixel: DVec2, coarsest_cm_per_px: f64) -> Option<f64> {
        self.cm_per_px(pixel).filter(|&cm_per_px| cm_per_px <= coarsest_cm_per_px)
    }

    /// Chooses among the middle of the picture and the middles of its edges.
    fn finest_pixel(&self, coarsest_cm_per_px: f64) -> Option<DVec2> {
        let pixels = [[0.5, 0.5], [0.5, 0.0], [0.5, 1.0], [0.0, 0.5], [1.0, 0.5]]
            .map(|[x, y]| dvec2(x, y) * self.size_px);
        let fine = pixels
            .into_iter()
            .filter_map(|pixel| Some((pixel, self.fineness(pixel, coarsest_cm_per_px)?)));
        fine.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(pixel, _)| pixel)
    }

    /// Draws each point of the picture's edge in towards its finest point, until it is fine enough.
    fn outline(&self, coarsest_cm_per_px: f64) -> Option<Vec<LatLon>> {
        let along = |side: usize, step: u8| {
            CORNERS[side].lerp(CORNERS[(side + 1) % 4], f64::from(step) / f64::from(POINTS_A_SIDE))
        };
        let edge = (0..4)
            .flat_map(|side| (0..POINTS_A_SIDE).map(move |step| along(side, step) * self.size_px));
        let fineness = |pixel| self.fineness(pixel, coarsest_cm_per_px);
        let anchor = self.finest_pixel(coarsest_cm_per_px)?;
        let drawn_in = |mut outer: DVec2| {
            let mut inner = if fineness(outer).is_some() { outer } else { anchor };
            while inner.distance(outer) > 1.0 {
                let middle = inner.midpoint(outer);
                *(if fineness(middle).is_some() { &mut inner } else { &mut outer }) = middle;
            }
            self.place_of(inner)
        };
        edge.map(drawn_in).collect()
    }
}
