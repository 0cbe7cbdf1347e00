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

const FRAME_PERIOD: Duration = Duration::from_millis(400);

pub struct SimulatedCamera {
    pub world: World,
    pub route: Route,
}

impl FrameSource for SimulatedCamera {
    fn next(&mut self) -> Result<Next> {
        thread::sleep(FRAME_PERIOD);
        let captured_s = uptime_s();
        let jpeg = encode_recording(&self.world.picture(self.route.spot_m(captured_s)).into())?;
        Ok(Next::Frame(Exposure { content: Content::Jpeg(jpeg), captured_s, timing_error_s: 0.05 }))
    }
}
