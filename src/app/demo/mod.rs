//! `sarspot demo`: made-up ground, camera, autopilot and radio, for the real `fly` and `ground`.

mod radio;
mod route;
mod world;

use std::thread;
use std::time::Duration;

use anyhow::Result;

use crate::domain::uptime_s;
use crate::imaging::encode_recording;
use crate::input::camera::{Content, Exposure, FrameSource, Next};
pub use radio::{LOSS, OUTAGE_S, connect};
pub use route::Route;
pub use world::{FIELD_OF_VIEW_DEG, World};

const FRAME_PERIOD_S: f64 = 0.4;

pub struct SimulatedCamera {
    pub world: World,
    pub route: Route,
}

impl FrameSource for SimulatedCamera {
    fn next(&mut self) -> Result<Next> {
        // Frames keep to the route's clock, so every flight shows the same ones.
        let number = ((uptime_s() - self.route.start_s) / FRAME_PERIOD_S).floor() + 1.0;
        let captured_s = self.route.start_s + number * FRAME_PERIOD_S;
        thread::sleep(Duration::from_secs_f64((captured_s - uptime_s()).max(0.0)));
        let picture = self.world.picture(self.route.spot_m(captured_s), number.to_bits());
        let jpeg = encode_recording(&picture.into())?;
        Ok(Next::Frame(Exposure { content: Content::Jpeg(jpeg), captured_s, timing_error_s: 0.05 }))
    }
}
