//! `sarspot check`: tests before a flight, each through the part that will fly. A failure's message gives its fix.

mod camera;
mod link;

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::app::demo::scene_people;
use crate::app::fly::{ENOUGH_MINUTES, NO_QUOTA, Recorder, board_faults, minutes_that_fit};
use crate::detect::{DEFAULT_MODEL, Model};
use crate::imaging::{BBox, SCENE};
use crate::input::footage::read_picture;
use crate::mission::store::{FRAMES_FOLDER, History};
use crate::pipeline::Search;
pub use camera::{RecordingRate, check_camera};
pub use link::check_link;

pub enum CheckResult {
    Good(String),
    /// It can fly, and would do better with this put right.
    Doubtful(String),
}

pub fn check_model(model: &Model, search: &Search) -> Result<CheckResult> {
    let (name, people) = (&model.manifest.name, scene_people()?);
    let detections = search.search(&read_picture(SCENE)?, None)?.detections;
    let is_alerted = |person: &&BBox| {
        detections.iter().any(|own| search.is_alert(own) && own.bbox.shared_area(**person) > 0.0)
    };
    let (found, all, engine) =
        (people.iter().filter(is_alerted).count(), people.len(), model.engine());
    let words =
        format!("{name} on {engine} finds {found} of the {all} people in the built-in scene");
    // Another model may be made for another kind of picture.
    ensure!(found > 0 || name != DEFAULT_MODEL, "{words}; lower the threshold");
    let is_thermal = model.manifest.input.grey;
    let words = if is_thermal { format!("{name} runs on {engine}") } else { words };
    Ok(match board_faults(Path::new("/sys")).first() {
        _ if found < all && !is_thermal => {
            CheckResult::Doubtful(format!("{words}; check the model and the threshold"))
        }
        Some(fault) => CheckResult::Doubtful(format!("{words}; {fault}")),
        None => CheckResult::Good(words),
    })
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
        let nearest = whole.ancestors().find(|own| own.exists()).unwrap_or(&whole);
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
    Ok(match rate.map(|own| minutes_that_fit(room_bytes, own.frame_bytes, own.period_s).floor()) {
        Some(minutes) if minutes < ENOUGH_MINUTES => CheckResult::Doubtful(format!(
            "{words}, for only {minutes} minutes of flight; {remedy}"
        )),
        Some(minutes) => {
            CheckResult::Good(format!("{words}, for {minutes} minutes of flight or more"))
        }
        None => CheckResult::Good(words),
    })
}
