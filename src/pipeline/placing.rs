//! Gives a frame that was searched without a pose its view, from a log that came later.

use glam::DVec2;

use super::frame_facts::Unplaced;
use super::heading::{Heading, HeadingCheck, HeadingState};
use super::locator::{Located, Locator};
use crate::geo::{Band, Capture, Footprint, GPS_ERROR_M, LatLon, Lens, NoPosition, View};

pub struct UnplacedFrame {
    pub id: usize,
    pub taken_s: f64,
    pub size_px: DVec2,
    /// Its ground may count as searched.
    pub is_sound: bool,
    pub kept: Unplaced,
}

pub struct Placement {
    pub camera: Option<LatLon>,
    pub view: Result<View, NoPosition>,
    pub heading: Heading,
    pub cm_per_px: Option<f64>,
    pub footprint: Option<Footprint>,
}

impl UnplacedFrame {
    /// Its pictures are gone, so the log's heading stays unchecked and widens the radius.
    pub fn placed(&self, locator: &Locator, lens: Option<Lens>) -> Placement {
        let capture = Capture {
            lens,
            taken_s: Some(self.taken_s),
            stream_s: Some(0.0),
            band: self.kept.is_thermal.then_some(Band::Thermal),
            ..Capture::without_pose("")
        };
        let Located { camera, view, resolution } = locator.locate_capture(&capture, self.size_px);
        let when_it_stopped = |still_for_s: f64| {
            let earlier = Capture { taken_s: Some(self.taken_s - still_for_s), ..capture.clone() };
            locator.locate_capture(&earlier, self.size_px).camera
        };
        let places = self.kept.still_for_s.and_then(when_it_stopped).zip(camera);
        let view = match places {
            Some((then, now)) if then.distance_m(now) > GPS_ERROR_M => Err(NoPosition::Frozen),
            _ => view,
        };
        let mut check = HeadingCheck::new(HeadingState::default());
        let checked =
            check.push((), view.clone(), None, true).into_iter().chain(check.finish()).next();
        let (view, heading) =
            checked.map_or((view, Heading::Absent), |own| (own.view, own.heading));
        let sound = view.as_ref().ok().filter(|_| self.is_sound);
        let footprint = sound
            .and_then(|own| own.footprint(self.kept.coarsest_cm_per_px, self.kept.best_chance));
        Placement {
            camera,
            view,
            heading,
            cm_per_px: resolution.map(|own| own.cm_per_px),
            footprint,
        }
    }
}
