//! Generated ground with people on it, and the camera, detector and autopilot that fly over it.

use std::sync::Arc;

use anyhow::{Result, bail};
use glam::{DVec2, dvec2};
use image::{Rgb, RgbImage};
use mavlink::dialects::common::*;
use parking_lot::Mutex;

use crate::detect::{Cleared, Detector, Pace, Work};
use crate::domain::{Detection, uptime_s};
use crate::geo::LatLon;
use crate::imaging::{BBox, Picture};
use crate::input::camera::{Content, Exposure, FrameSource, Layout, Next, PixelFormat};

pub const START: LatLon = LatLon { lat: 46.55, lon: 7.98 };
pub const SIZE_PX: [u32; 2] = [160, 120];
pub const M_PER_PX: f64 = 0.25;
pub const FIELD_OF_VIEW_DEG: f64 = 53.13;
const HEIGHT_M: f64 = 40.0;
pub const SPEED_M_PER_S: f64 = 5.0;
const PERSON_M: f64 = 1.5;
const JACKET: [u8; 3] = [250, 20, 20];

/// The aircraft flies north from `START`, at second 0.
pub fn aircraft_m(time_s: f64) -> DVec2 {
    dvec2(SPEED_M_PER_S * time_s, 0.0)
}

/// Says whether a picture taken at this time holds all of a person.
pub fn is_in_view(person_m: DVec2, time_s: f64) -> bool {
    (person_m - aircraft_m(time_s)).x.abs() < f64::from(SIZE_PX[1]) * M_PER_PX / 2.0 - PERSON_M
}

pub fn picture(people_m: &[DVec2], time_s: f64) -> RgbImage {
    let middle = DVec2::from(SIZE_PX.map(f64::from)) / 2.0;
    RgbImage::from_fn(SIZE_PX[0], SIZE_PX[1], |x, y| {
        let from_middle = dvec2(x.into(), y.into()) + 0.5 - middle;
        let spot_m = aircraft_m(time_s) + M_PER_PX * dvec2(-from_middle.y, from_middle.x);
        if people_m.iter().any(|person| (*person - spot_m).abs().max_element() < PERSON_M / 2.0) {
            return Rgb(JACKET);
        }
        let [north, east] = (spot_m + 1000.0).to_array().map(|metres| metres as u64);
        let level = fastrand::Rng::with_seed(north << 32 | east).u8(60..180);
        Rgb([level - 20, level, level - 40])
    })
}

/// A sensor never gives the same picture twice.
pub fn with_noise(mut picture: RgbImage, rng: &mut fastrand::Rng) -> RgbImage {
    picture.iter_mut().for_each(|level| *level ^= rng.u8(..4));
    picture
}

/// It finds every jacket that is wholly in the picture, so that any miss is the flight's.
pub struct JacketDetector;

impl Detector for JacketDetector {
    fn detect(
        &self,
        photo: &Arc<Picture>,
        _: f64,
        _: f64,
        _: Pace,
        _: &mut Cleared,
        _: &mut Work,
    ) -> Result<Vec<Detection>> {
        let (picture, side) = (photo.to_rgb(), (PERSON_M / M_PER_PX) as u32);
        let is_jacket = |x, y| picture.get_pixel_checked(x, y) == Some(&Rgb(JACKET));
        let corners = picture
            .enumerate_pixels()
            .filter(|&(x, y, pixel)| pixel.0 == JACKET && is_jacket(x + side - 1, y + side - 1));
        let detection = |(x, y, _)| {
            let middle = [x, y].map(|edge| f64::from(edge + side / 2));
            Detection::new("person", BBox::around(middle, [side.into(); 2]), 0.9)
        };
        Ok(corners.map(detection).collect())
    }
}

/// What the camera does when it is next asked.
#[derive(Default)]
pub enum Offer {
    #[default]
    Nothing,
    Error,
    Picture(RgbImage),
}

pub struct Camera(pub Arc<Mutex<Offer>>);

impl FrameSource for Camera {
    fn next(&mut self) -> Result<Next> {
        let picture = match std::mem::take(&mut *self.0.lock()) {
            Offer::Nothing => return Ok(Next::NotYet),
            Offer::Error => bail!("the camera is unplugged"),
            Offer::Picture(picture) => picture,
        };
        let content =
            Content::Raw(Layout::new(PixelFormat::Rgb, SIZE_PX, None)?, picture.into_raw().into());
        Ok(Next::Frame(Exposure { content, captured_s: uptime_s(), timing_error_s: 0.1 }))
    }
}

/// The autopilot's clocks show `boot_s` and `utc_s`. Its GPS is 2 m out, and its compass 2 degrees.
/// The aircraft is at its home, and on the ground, from `lands_s` on.
pub fn autopilot_messages(time_s: f64, boot_s: f64, utc_s: f64, lands_s: f64) -> Vec<MavMessage> {
    let (place, time_boot_ms) =
        (START.moved(aircraft_m(time_s.min(lands_s)) + dvec2(1.6, -1.2)), (1e3 * boot_s) as u32);
    let [lat, lon] = [place.lat, place.lon].map(|degrees| (degrees * 1e7) as i32);
    let (autopilot, relative_alt) = (
        MavAutopilot::MAV_AUTOPILOT_ARDUPILOTMEGA,
        if time_s > lands_s { 0.0 } else { 1e3 * HEIGHT_M },
    );
    let home = HOME_POSITION_DATA { latitude: lat, longitude: lon, ..Default::default() };
    let always = [
        MavMessage::HEARTBEAT(HEARTBEAT_DATA {
            autopilot,
            mavtype: MavType::MAV_TYPE_QUADROTOR,
            ..Default::default()
        }),
        MavMessage::GLOBAL_POSITION_INT(GLOBAL_POSITION_INT_DATA {
            time_boot_ms,
            lat,
            lon,
            relative_alt: relative_alt as i32,
            ..Default::default()
        }),
        MavMessage::ATTITUDE(ATTITUDE_DATA { time_boot_ms, yaw: 0.035, ..Default::default() }),
        MavMessage::SYSTEM_TIME(SYSTEM_TIME_DATA {
            time_unix_usec: (1e6 * utc_s) as u64,
            time_boot_ms,
        }),
    ];
    always
        .into_iter()
        .chain((time_s > lands_s).then_some(MavMessage::HOME_POSITION(home)))
        .collect()
}
