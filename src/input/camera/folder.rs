//! Photos in place of a camera. None is ever skipped: a slow search slows the pace.

use anyhow::Result;

use super::{Content, Exposure, FrameSource, Next};
use crate::input::footage::Source;

/// Nothing ties a photo's moment to the autopilot's but its turn.
const TIMING_ERROR_S: f64 = 0.1;

pub struct Folder(pub std::vec::IntoIter<Source>);

impl FrameSource for Folder {
    fn next(&mut self) -> Result<Next> {
        let exposure = |photo| Exposure {
            content: Content::Photo(photo),
            captured_s: 0.0,
            timing_error_s: TIMING_ERROR_S,
        };
        Ok(self.0.next().map(exposure).map_or(Next::Ended, Next::Frame))
    }

    fn is_live(&self) -> bool {
        false
    }
}
