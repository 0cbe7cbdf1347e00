//! `sarspot check`: tests before a flight, each through the part that will fly. A failure's message gives its fix.

mod camera;
mod link;
mod model;

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::app::live::{ENOUGH_MINUTES, NO_QUOTA, Recorder, minutes_that_fit};
use crate::mission::store::{FRAMES_FOLDER, History};
pub use camera::{RecordingRate, check_camera};
pub use link::check_link;
pub use model::check_model;

pub enum CheckResult {
    Good(String),
    /// It can fly, and would do better with this put right.
    Doubtful(String),
}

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
    ensure!(room_bytes > 0, "{name} has no room to record a flight; {remedy}");
    let words = format!("{name} has {} MB to spare", room_bytes / 1_000_000);
    Ok(
        match rate.map(|rate| minutes_that_fit(room_bytes, rate.frame_bytes, rate.period_s).floor())
        {
            Some(minutes) if minutes < ENOUGH_MINUTES => CheckResult::Doubtful(format!(
                "{words}, for only {minutes} minutes of flight; {remedy}"
            )),
            Some(minutes) => {
                CheckResult::Good(format!("{words}, for {minutes} minutes of flight or more"))
            }
            None => CheckResult::Good(words),
        },
    )
}
