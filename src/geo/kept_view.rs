//! A frame's view as its mission keeps it, to place any pixel later without the elevation model.

use glam::{DVec2, dvec2};
use serde::{Deserialize, Serialize};

use super::{Basis, Height, Lens, NoPosition, Pose, Position, View};
use crate::imaging::BBox;

const CELLS_A_SIDE: u32 = 4;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct KeptView {
    pose: Pose,
    height: Height,
    size_px: DVec2,
    lens: Option<Lens>,
    /// Over an elevation model, the camera is this far above the ground at each corner of a grid.
    drops_m: Vec<Option<f32>>,
}

impl KeptView {
    pub fn of(view: &View) -> Self {
        let corners = (0..=CELLS_A_SIDE)
            .flat_map(|y| (0..=CELLS_A_SIDE).map(move |x| dvec2(x.into(), y.into())));
        let drop_m = |corner: DVec2| {
            let share = corner / f64::from(CELLS_A_SIDE);
            Some(view.sight_line(share * view.size_px).ok()?.z as f32)
        };
        let drops_m = corners.filter(|_| view.height.altitude_m.is_some()).map(drop_m).collect();
        KeptView {
            pose: view.pose,
            height: view.height,
            size_px: view.size_px,
            lens: view.lens,
            drops_m,
        }
    }

    /// The ground is taken as level at the height that the grid gives, and its relief widens the radius.
    pub fn locate_box(&self, bbox: BBox) -> Result<Position, NoPosition> {
        let KeptView { pose, size_px, lens, .. } = *self;
        let level = |height| View {
            pose,
            height: Height { altitude_m: None, ..height },
            size_px,
            lens,
            terrain: None,
        };
        if self.drops_m.iter().all(Option::is_none) {
            return level(self.height).locate_box(bbox);
        }
        let at = DVec2::from(bbox.centre()) / size_px * f64::from(CELLS_A_SIDE);
        let cell = at.floor().clamp(DVec2::ZERO, DVec2::splat(f64::from(CELLS_A_SIDE - 1)));
        let drop_m = |[right, down]: [f64; 2]| {
            let index = (cell.y + down) * f64::from(CELLS_A_SIDE + 1) + cell.x + right;
            self.drops_m
                .get(index as usize)
                .copied()
                .flatten()
                .map(f64::from)
                .ok_or(NoPosition::OffTerrain)
        };
        let [a, b, c, d] = [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]].map(drop_m);
        let ([a, b, c, d], share) = ([a?, b?, c?, d?], at - cell);
        let (upper_m, lower_m) = (a + share.x * (b - a), c + share.x * (d - c));
        let relief_m = a.max(b).max(c).max(d) - a.min(b).min(c).min(d);
        let height = Height {
            above_ground_m: upper_m + share.y * (lower_m - upper_m),
            error_m: self.height.error_m.hypot(relief_m / 2.0),
            ..self.height
        };
        Ok(Position { basis: Basis::Terrain, ..level(height).locate_box(bbox)? })
    }
}
