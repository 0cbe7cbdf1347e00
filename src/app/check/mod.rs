//! `sarspot check`: tests before a flight, each through the part that will fly. A failure's message gives its fix.

mod camera;
mod findings;
mod link;
mod model;

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};

use crate::app::live::{NO_QUOTA, Recorder};
use crate::mission::store::{FRAMES_FOLDER, History};
pub use camera::{CameraTrial, try_camera};
pub use findings::{
    CheckResult, RecordingRate, finding, judge_autopilot, judge_camera, judge_lens, judge_room,
    judge_speed, picture_of,
};
pub use link::{check_link, send_report};
pub use model::check_model;

/// It leaves nothing behind, not even the folder.
pub fn check_disk(
    folder: &Path,
    quota_bytes: u64,
    rate: Option<RecordingRate>,
) -> Result<CheckResult> {
    let tried = || {
        History::read(folder)?;
        let whole = std::path::absolute(folder)?;
        let nearest = whole.ancestors().find(|ancestor| ancestor.exists()).unwrap_or(&whole);
        let mut file =
            tempfile::tempfile_in(nearest).context("give a folder that this user may write to")?;
        file.write_all(&vec![0; 1 << 20])
            .and_then(|()| file.sync_all())
            .context("free some space, or change the card")?;
        Recorder::open(&folder.join(FRAMES_FOLDER), quota_bytes).room_bytes()
    };
    let name = folder.display();
    let room_bytes = tried().with_context(|| format!("cannot store a flight in {name}"))?;
    if quota_bytes == 0 {
        return Ok(CheckResult::Good(format!("{name} can be written, and no frames are recorded")));
    }
    let remedy = if quota_bytes == NO_QUOTA {
        "copy earlier missions off the disk, and delete them there"
    } else {
        "free some space, or leave out `record_mb`"
    };
    judge_room(&name.to_string(), room_bytes, rate, remedy)
}
