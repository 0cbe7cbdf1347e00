//! A frame's view as its mission keeps it, to place any pixel later without the elevation model.

use glam::{DVec2, DVec3, dvec2};
use serde::{Deserialize, Serialize};

use super::{Basis, Height, Lens, NoPosition, Pose, Position, View};
use crate::imaging::BBox;

const CELLS_A_SIDE: u32 = 4;
/// Each step towards a place's pixel leaves a small part of what the lens and the relief add.
const AIMING_STEPS: usize = 8;
/// A frame that may be turned by more than this cannot say where in it a place is.
const MOST_HEADING_ERROR_DEG: f64 = 30.0;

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

    /// Says whether the two place every pixel alike.
    pub fn is_same_as(&self, other: &KeptView) -> bool {
        serde_json::to_string(self).ok() == serde_json::to_string(other).ok()
    }

    pub fn into_parts(self) -> (Pose, Height, DVec2, Option<Lens>) {
        (self.pose, self.height, self.size_px, self.lens)
    }

    /// The ground is taken as level at the height that the grid gives, and its relief widens the radius.
    pub fn locate_box(&self, bbox: BBox) -> Result<Position, NoPosition> {
        let position = self.level_at(bbox.centre().into())?.locate_box(bbox)?;
        Ok(if self.has_relief() {
            Position { basis: Basis::Terrain, ..position }
        } else {
            position
        })
    }

    /// Gives the length on the ground of a box's longer side.
    pub fn length_m(&self, bbox: BBox) -> Option<f64> {
        let middle = bbox.centre().into();
        let view = self.level_at(middle).ok().filter(|view| view.pose.attitude.is_some())?;
        Some(bbox.longer_side() * view.cm_per_px(middle)? / 100.0)
    }

    /// Gives the part of the picture that holds a position's circle, if its pin is in the picture.
    pub fn box_round(&self, position: Position) -> Option<BBox> {
        let pixel = self.pixel_of(self.pose.place.offset_to(position.place))?;
        (pixel.clamp(DVec2::ZERO, self.size_px) == pixel).then_some(())?;
        let radius_px = 100.0 * position.radius_m / self.level_at(pixel).ok()?.cm_per_px(pixel)?;
        Some(BBox::around(pixel.into(), [2.0 * radius_px; 2]).clipped(self.size_px.into()))
    }

    /// Gives the way in the picture that leads north from a box, as a vector of length 1.
    pub fn north_at(&self, bbox: BBox) -> Option<DVec2> {
        let offset_m = self.pose.place.offset_to(self.locate_box(bbox).ok()?.place);
        (self.pixel_of(offset_m + DVec2::X)? - self.pixel_of(offset_m)?).try_normalize()
    }

    /// Says whether some of a position's circle could be in the picture, for all that is known of both.
    pub fn may_show(&self, position: Position) -> bool {
        let whole = BBox::around((self.size_px / 2.0).into(), self.size_px.into());
        self.locate_box(whole).is_ok_and(|seen| {
            seen.place.distance_m(position.place) <= seen.radius_m + position.radius_m
        })
    }

    /// `offset_m` is north and east of the camera. The pixel may lie outside the picture.
    fn pixel_of(&self, offset_m: DVec2) -> Option<DVec2> {
        let (attitude, lens) = self.pose.attitude.zip(self.lens)?;
        (attitude.heading_error_deg <= MOST_HEADING_ERROR_DEG).then_some(())?;
        let (middle, side_px) = (self.size_px / 2.0, self.size_px.max_element());
        let by_pinhole = |ray: DVec3| dvec2(ray.y, ray.z) / ray.x * lens.focal * side_px;
        (0..AIMING_STEPS).try_fold(middle, |pixel, _| {
            let inside = pixel.clamp(DVec2::ZERO, self.size_px);
            let drop_m = self.level_at(inside).ok()?.height.above_ground_m;
            let wanted = attitude.rotation.inverse() * offset_m.extend(drop_m);
            let reached = lens.direction((inside - middle) / side_px, 1.0);
            (wanted.x > 0.0).then(|| inside + by_pinhole(wanted) - by_pinhole(reached))
        })
    }

    fn has_relief(&self) -> bool {
        self.drops_m.iter().any(Option::is_some)
    }

    /// Gives the view over level ground that is as high as the ground at `pixel`.
    fn level_at(&self, pixel: DVec2) -> Result<View, NoPosition> {
        let KeptView { pose, size_px, lens, .. } = *self;
        let level = |height| View {
            pose,
            height: Height { altitude_m: None, ..height },
            size_px,
            lens,
            terrain: None,
        };
        if !self.has_relief() {
            return Ok(level(self.height));
        }
        let at = pixel / size_px * f64::from(CELLS_A_SIDE);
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
        Ok(level(height))
    }
}
