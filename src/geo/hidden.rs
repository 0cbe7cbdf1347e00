//! The ground that a ridge hides from the camera.

use std::f64::consts::TAU;

use glam::DVec2;

use super::{LatLon, View};

const WEDGES: u32 = 72;
const STEPS: u32 = 48;
/// A person's own height shows them over a smaller rise.
const PERSON_M: f64 = 0.5;

impl View {
    /// Gives patches that may reach beyond the `outline`. Without an elevation model there are none.
    pub(super) fn hidden_within(&self, outline: &[LatLon]) -> Vec<Vec<LatLon>> {
        let Some((terrain, altitude_m)) = self.terrain.as_ref().zip(self.height.altitude_m) else {
            return Vec::new();
        };
        let (camera, wedge_rad) = (self.pose.place, TAU / f64::from(WEDGES));
        let corners: Vec<DVec2> = outline.iter().map(|&corner| camera.offset_to(corner)).collect();
        let mut hidden = Vec::new();
        for wedge in 0..WEDGES {
            let toward = |share: f64| DVec2::from_angle((f64::from(wedge) + share) * wedge_rad);
            let Some(reach_m) = furthest_crossing_m(&corners, toward(0.5)) else { continue };
            let (step_m, mut horizon) = (reach_m / f64::from(STEPS), f64::NEG_INFINITY);
            // A spot is hidden if nearer ground rises above the line to it.
            let is_hidden = |step: u32| {
                let range_m = step_m * f64::from(step);
                let Some(elevation_m) = terrain.elevation_m(camera.moved(range_m * toward(0.5)))
                else {
                    return (range_m, false);
                };
                horizon = horizon.max((elevation_m - altitude_m) / range_m);
                (range_m, (elevation_m + PERSON_M - altitude_m) / range_m < horizon)
            };
            let steps: Vec<(f64, bool)> = (1..=STEPS).map(is_hidden).collect();
            for run in steps.chunk_by(|a, b| a.1 == b.1).filter(|run| run[0].1) {
                let (near_m, far_m) =
                    (run[0].0 - step_m / 2.0, run[run.len() - 1].0 + step_m / 2.0);
                // Neighbours overlap a little, so that no sliver between them counts as seen.
                let corners = [(near_m, -0.05), (far_m, -0.05), (far_m, 1.05), (near_m, 1.05)];
                hidden.push(
                    corners
                        .map(|(range_m, share)| camera.moved(range_m * toward(share)).rounded())
                        .to_vec(),
                );
            }
        }
        hidden
    }
}

/// Gives how far from the origin a ray last leaves the polygon.
fn furthest_crossing_m(corners: &[DVec2], toward: DVec2) -> Option<f64> {
    let edges = corners.iter().zip(corners.iter().cycle().skip(1));
    let crossing = |(&from, &to): (&DVec2, &DVec2)| {
        let share = from.perp_dot(toward) / toward.perp_dot(to - from);
        (0.0..=1.0).contains(&share).then(|| from.lerp(to, share).dot(toward))
    };
    edges.filter_map(crossing).filter(|&range_m| range_m > 1.0).reduce(f64::max)
}
