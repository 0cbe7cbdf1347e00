//! The camera that a plan is for: as the user gives it, from the table of aircraft, or from the mission.

use anyhow::{Context, Result};

use crate::geo::{Aircraft, RouteApp};
use crate::input::footage::MOST_FRAMES_A_SECOND;
use crate::mission::store::FlownCamera;

const USUAL_FPS: f64 = 0.5;
/// DJI Fly cannot take photos along a route, so its routes record video, which is taken to be 4K.
const VIDEO_PX: [u32; 2] = [3840, 2160];

#[derive(Clone, Copy)]
pub struct Camera {
    /// This is across the picture's width, which lies across the track.
    pub fov_deg: f64,
    pub size_px: [u32; 2],
    /// The camera takes, and the computer searches, this many frames in a second.
    pub fps: f64,
    pub aircraft: Option<&'static Aircraft>,
}

#[derive(Clone, Copy)]
pub struct GivenCamera {
    pub aircraft: Option<&'static Aircraft>,
    pub fov_deg: Option<f64>,
    pub size_px: Option<[u32; 2]>,
    pub fps: Option<f64>,
}

impl Camera {
    pub fn app(self) -> Option<RouteApp> {
        self.aircraft?.app
    }
}

/// `focal` is in lengths of the longer side.
fn fov_deg(focal: f64, [width, height]: [u32; 2]) -> f64 {
    2.0 * (f64::from(width) / f64::from(width.max(height)) / 2.0 / focal).atan().to_degrees()
}

impl GivenCamera {
    /// Says whether nothing is left for the mission to tell.
    pub fn is_whole(self) -> bool {
        self.aircraft.is_some() || self.fov_deg.is_some() && self.size_px.is_some()
    }

    pub fn or_flown(self, flown: &[FlownCamera], is_thermal: bool) -> Result<Camera> {
        let flown = if self.is_whole() { &[] } else { flown };
        let aircraft = self.aircraft.or(FlownCamera::aircraft_of(flown));
        let is_video = aircraft.is_some_and(|aircraft| aircraft.app == Some(RouteApp::Fly));
        let usual = match aircraft {
            Some(aircraft) => {
                let no_camera = || {
                    format!(
                        "a {} has no thermal camera; choose another aircraft, or plan for daylight",
                        aircraft.name
                    )
                };
                let fitted = aircraft.camera(is_thermal).with_context(no_camera)?;
                let size_px = if is_video { VIDEO_PX } else { fitted.size_px };
                fitted.lens().map(|lens| (fov_deg(lens.focal, size_px), size_px))
            }
            None => (flown.iter().find(|camera| camera.is_thermal == is_thermal))
                .map(|camera| (fov_deg(camera.focal, camera.size_px), camera.size_px)),
        };
        let (usual_deg, usual_px) = usual.unzip();
        let (fov_deg, size_px) = self.fov_deg.or(usual_deg).zip(self.size_px.or(usual_px)).context(
            "the camera is not known; choose the aircraft. Give --aircraft NAME, or --fov DEG and --size WxH",
        )?;
        let own_fps = aircraft.map(|aircraft| {
            if is_video { MOST_FRAMES_A_SECOND.into() } else { aircraft.photo_s.recip() }
        });
        Ok(Camera { fov_deg, size_px, fps: self.fps.or(own_fps).unwrap_or(USUAL_FPS), aircraft })
    }
}
