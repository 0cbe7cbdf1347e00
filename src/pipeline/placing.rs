//! Places stored frames again, when terrain, a launch point or a log has come after their search.

use std::collections::HashMap;

use glam::DVec2;

use super::heading::{Heading, HeadingCheck, HeadingState};
use super::locator::Locator;
use super::measured::{Measured, Unplaced};
use crate::geo::{
    Capture, Footprint, GPS_ERROR_M, Height, HeightSource, LatLon, Lens, NoPosition, Position,
    Surface, View,
};
use crate::imaging::BBox;

/// Heights that differ by less are the same one, worked out again.
const SAME_HEIGHT_M: f64 = 0.5;

/// This is what one run made of one picture.
pub struct MeasuredFrame {
    pub id: usize,
    pub picture_id: usize,
    pub run_id: usize,
    pub name: String,
    pub taken_s: Option<f64>,
    pub size_px: Option<DVec2>,
    /// Its ground may count as searched.
    pub is_sound: bool,
    /// A frame from the radio has none, nor has one from before schema 3.
    pub measured: Option<Measured>,
    pub unplaced: Option<Unplaced>,
}

#[derive(Clone)]
pub struct Placement {
    pub camera: Option<LatLon>,
    pub view: Result<View, NoPosition>,
    pub heading: Heading,
    pub turned_deg: f64,
    pub cm_per_px: Option<f64>,
    pub is_coarse: bool,
    pub footprint: Option<Footprint>,
}

impl Placement {
    pub fn position_of(&self, bbox: BBox) -> Result<Position, String> {
        self.view
            .clone()
            .and_then(|view| view.locate_box(bbox))
            .map_err(|reason| reason.to_string())
    }
}

impl MeasuredFrame {
    /// Gives what the frame recorded, if it has a time and lacks a part of its pose.
    pub fn capture_for_log(&self) -> Option<Capture> {
        self.measured.as_ref()?.capture_for_log(self.taken_s?)
    }

    /// Gives it its pose from the locator's log. `lens` is for a frame that has none.
    pub fn look_up(&mut self, locator: &Locator, lens: Option<Lens>, is_doubtful: bool) {
        let Some((mut capture, size_px)) = self.capture_for_log().zip(self.size_px) else { return };
        let Some(measured) = &mut self.measured else { return };
        capture.lens = lens.or(capture.lens);
        let located = locator.locate_capture(&capture, size_px);
        let when_it_stopped = |still_for_s: f64| {
            let taken_s = capture.taken_s.map(|taken_s| taken_s - still_for_s);
            locator.locate_capture(&Capture { taken_s, ..capture.clone() }, size_px).camera
        };
        let still_for_s = self.unplaced.and_then(|unplaced| unplaced.still_for_s);
        let pose = match still_for_s.and_then(when_it_stopped).zip(located.camera) {
            Some((then, now)) if then.distance_m(now) > GPS_ERROR_M => {
                Err(NoPosition::Frozen.to_string())
            }
            _ => located.pose,
        };
        measured.relocate(pose, located.lens);
        (measured.set_height_m, measured.is_doubtful) = (locator.surface.height_m, is_doubtful);
    }
}

fn view_of(measured: &Measured, size_px: DVec2, surface: &Surface) -> Result<View, NoPosition> {
    let mut pose = measured.pose().map_err(NoPosition::NoPose)?;
    pose.launch = surface.launch.or(pose.launch);
    let surface = Surface { height_m: measured.set_height_m, ..surface.clone() };
    let mut view = View::new(pose, measured.lens, size_px, &surface)?;
    // What the pictures once showed of a height still holds, unless the terrain has changed it.
    if let Some((_, earlier)) = measured.checked {
        if view.height.source == HeightSource::Assumed && earlier.altitude_m.is_none() {
            view.height = earlier;
        } else if (view.height.above_ground_m - earlier.above_ground_m).abs() < SAME_HEIGHT_M
            && earlier.altitude_m.is_some() == view.height.altitude_m.is_some()
        {
            view.height = Height { error_m: earlier.error_m, ..view.height };
        }
    }
    Ok(view)
}

/// Checks each heading as the search did. The placements are without their footprints yet.
fn checked_views<'a>(
    run: &'a [MeasuredFrame],
    surface: &Surface,
) -> Vec<(&'a MeasuredFrame, Placement)> {
    let placement =
        |frame: &'a MeasuredFrame, view: Result<View, NoPosition>, heading, turned_deg| {
            let camera = frame.measured.as_ref().and_then(Measured::camera);
            let cm_per_px = view.as_ref().ok().and_then(|view| view.cm_per_px(view.size_px / 2.0));
            (
                frame,
                Placement {
                    camera,
                    view,
                    heading,
                    turned_deg,
                    cm_per_px,
                    is_coarse: false,
                    footprint: None,
                },
            )
        };
    let (mut check, mut checked, mut placed) =
        (HeadingCheck::new(HeadingState::default()), Vec::new(), Vec::new());
    let mut last: Option<(&str, Option<View>)> = None;
    for frame in run {
        let Some((measured, size_px)) = frame.measured.as_ref().zip(frame.size_px) else {
            continue;
        };
        let view = view_of(measured, size_px, surface);
        if let Some((heading, _)) = measured.checked {
            placed.push(placement(frame, view, heading, 0.0));
            continue;
        }
        let before = last.replace((&frame.name, view.clone().ok()));
        let before = before.filter(|(name, _)| measured.follows.as_deref() == Some(name));
        let moved = before.and_then(|(_, view)| view).zip(measured.motion(size_px));
        checked.extend(check.push_moved(frame, view, moved, !measured.is_still));
    }
    checked.extend(check.finish());
    placed.extend(checked.into_iter().map(|checked| {
        placement(checked.frame, checked.view, checked.heading, checked.turned_deg)
    }));
    placed
}

/// Places each frame that can be. They must come run by run, each in the order of its search.
///
/// A picture is placed by the latest run that could place it, since that knew the most.
pub fn placements<'a>(
    frames: &'a [MeasuredFrame],
    surface: &Surface,
) -> Vec<(&'a MeasuredFrame, Placement)> {
    let mut by_picture: HashMap<usize, (&MeasuredFrame, Placement)> = HashMap::new();
    for run in frames.chunk_by(|a, b| a.run_id == b.run_id) {
        for (frame, placement) in checked_views(run, surface) {
            let is_placed = |(_, earlier): &(_, Placement)| earlier.view.is_ok();
            if placement.view.is_ok() || !by_picture.get(&frame.picture_id).is_some_and(is_placed) {
                by_picture.insert(frame.picture_id, (frame, placement));
            }
        }
    }
    let place = |frame: &'a MeasuredFrame| {
        let (placing, placement) = by_picture.get(&frame.picture_id)?;
        let mut placement = placement.clone();
        let Some(measured) = &frame.measured else {
            return placement.view.is_ok().then_some((frame, placement));
        };
        let is_doubtful = placing.measured.as_ref().is_some_and(|measured| measured.is_doubtful);
        let sound = placement
            .view
            .as_ref()
            .ok()
            .filter(|_| frame.is_sound && !is_doubtful && measured.best_chance > 0.0);
        placement.footprint = sound
            .and_then(|view| view.footprint(measured.coarsest_cm_per_px, measured.best_chance));
        placement.is_coarse = placement.cm_per_px > Some(measured.coarsest_cm_per_px);
        Some((frame, placement))
    };
    frames.iter().filter_map(place).collect()
}
