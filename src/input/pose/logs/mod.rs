//! Flight logs of every kind, as the camera's poses in UTC. Only subtitles are on the camera's own clock.

mod dataflash;
#[cfg(any(test, fuzzing))]
#[path = "../../../../fuzz/telemetry.rs"]
mod fuzz;
mod gpx;
mod table;
mod table_columns;
mod table_times;
#[cfg(test)]
mod tests;
mod tlog;
mod tlog_records;
mod ulog;

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::flight_log::{FlightLog, MAX_GAP_S, Series};
use super::mount::{Gimbals, Mount};
use super::pose_messages::{Message, StampedMessage};
use super::srt::read_srt_file;
use super::streams::poses;
use super::video_poses::VideoPoses;
use crate::domain::{check_size, open_text};
use crate::geo::Pose;

/// A day of telemetry at a radio's full rate is about 500 MiB.
const MAX_MIB: u64 = 2048;
/// An hour at ten rows a second is about 20 MiB.
const MAX_TEXT_MIB: u64 = 256;
/// A track may have a point only this often. Its places in between are then known less well.
const LONGEST_TRACK_STEP_S: f64 = 15.0;
/// A camera takes a moment to answer its trigger, and a radio or an app to pass it on.
const ONBOARD_TRIGGER_ERROR_S: f64 = 0.2;
const RELAYED_TRIGGER_ERROR_S: f64 = 0.5;
/// One photo may be logged both as it is ordered and as it is taken.
const SAME_TRIGGER_S: f64 = 0.4;

/// What one file holds.
struct Parsed<T> {
    content: T,
    damage: Option<String>,
}

/// A track, or a table, gives whole poses and the moments of its photos.
type Poses = (Vec<(f64, Pose)>, Vec<f64>);

enum Content {
    Radioed(Vec<StampedMessage>),
    Onboard(Vec<StampedMessage>),
    Poses(Poses),
}

/// `system` says which aircraft, if ground stations' logs hold several.
pub fn read_logs(paths: &[PathBuf], system: Option<u8>, mount: Mount) -> Result<FlightLog> {
    let (mut radioed, mut streams, mut damage) = (Vec::new(), Vec::new(), Vec::new());
    let (mut all_poses, mut triggers) = (Vec::new(), Vec::new());
    for path in paths {
        let _span =
            tracing::warn_span!("log", name = ?path.file_name().unwrap_or_default()).entered();
        let parsed =
            read(path).with_context(|| format!("cannot read the log {}", path.display()))?;
        damage.extend(
            parsed.damage.map(|how| format!("{} is cut off or damaged: {how}", path.display())),
        );
        match parsed.content {
            Content::Radioed(messages) => radioed.extend(messages),
            Content::Onboard(messages) => streams.push((messages, ONBOARD_TRIGGER_ERROR_S)),
            Content::Poses((track, photos_s)) => {
                all_poses.extend(filled_in(&Series::new(track)));
                triggers
                    .extend(photos_s.into_iter().map(|time_s| (time_s, RELAYED_TRIGGER_ERROR_S)));
            }
        }
    }
    if !radioed.is_empty() {
        streams.push((tlog::of_own_aircraft(radioed, system)?, RELAYED_TRIGGER_ERROR_S));
    }
    for (messages, error_s) in streams {
        let gimbals = Gimbals::of(&messages);
        if !matches!(mount, Mount::Unstated(..)) {
            gimbals.doubt(mount).inspect(|doubt| tracing::warn!("{doubt}"));
        } else if gimbals.is_unlogged {
            tracing::warn!(
                "the aircraft has a gimbal whose angles cannot be read from this log, so pins are vague and no ground counts as searched; give --gimbal-pitch, or --mount for a fixed camera"
            );
        }
        all_poses.extend_from_slice(poses(&messages, mount).samples());
        let photos = messages.iter().filter(|record| matches!(record.message, Message::Trigger));
        triggers.extend(photos.map(|record| (record.received_s, error_s)));
    }
    // The later record of a photo is the truer, so it is the one that stays.
    triggers.sort_by(|a, b| b.0.total_cmp(&a.0));
    triggers.dedup_by(|earlier, later| later.0 - earlier.0 < SAME_TRIGGER_S);
    Ok(FlightLog {
        poses: Series::new(all_poses),
        triggers: Series::new(triggers),
        damage: Some(damage.join("; ")).filter(|text| !text.is_empty()),
    })
}

/// The first bytes say what kind of log it is, where the kind has a mark. Otherwise the name does.
fn read(path: &Path) -> Result<Parsed<Content>> {
    let mut start = Vec::new();
    File::open(path)?.take(8).read_to_end(&mut start)?;
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let bytes = || check_size(path, MAX_MIB).and_then(|()| Ok(fs::read(path)?));
    let text = || {
        check_size(path, MAX_TEXT_MIB)?;
        let mut bytes = Vec::new();
        open_text(path)?.read_to_end(&mut bytes)?;
        anyhow::Ok(String::from_utf8_lossy(&bytes).into_owned())
    };
    let parsed = match extension.as_str() {
        _ if start.starts_with(ulog::MARK) => ulog::read(&bytes()?)?.map(Content::Onboard),
        extension if extension == "bin" || start.starts_with(&dataflash::MARK) => {
            dataflash::read(&bytes()?)?.map(Content::Onboard)
        }
        "srt" => {
            let VideoPoses { log, start_s, .. } = read_srt_file(path)?;
            let start_s =
                start_s.context("its subtitles have no dates; give the flight's log instead")?;
            let poses = log.poses.samples().iter().map(|&(time_s, pose)| (start_s + time_s, pose));
            Parsed { content: Content::Poses((poses.collect(), Vec::new())), damage: log.damage }
        }
        "gpx" | "xml" => gpx::read(&text()?)?.map(Content::Poses),
        "csv" | "tsv" | "txt" => table::read(&text()?)?.map(Content::Poses),
        _ => {
            let (messages, lost_bytes) = tlog_records::read_records(&bytes()?);
            Parsed { content: Content::Radioed(messages), damage: lost(lost_bytes) }
        }
    };
    let has_positions = match &parsed.content {
        Content::Radioed(records) | Content::Onboard(records) => {
            records.iter().any(|record| matches!(record.message, Message::Position(_)))
        }
        Content::Poses((track, _)) => !track.is_empty(),
    };
    ensure!(
        has_positions,
        "it holds no positions{}; give the .tlog, .BIN, .ulg, .gpx or .csv that was written during the flight",
        parsed.damage.map(|how| format!(", and is cut off or damaged ({how})")).unwrap_or_default()
    );
    Ok(parsed)
}

impl<T> Parsed<T> {
    fn map<U>(self, wrap: impl FnOnce(T) -> U) -> Parsed<U> {
        Parsed { content: wrap(self.content), damage: self.damage }
    }
}

fn lost(bytes: usize) -> Option<String> {
    (bytes > 0).then(|| format!("{bytes} bytes are part of no message"))
}

/// Puts an onboard log's messages on UTC, which was `ahead_s` of its own clock by each GPS fix.
fn on_utc(mut messages: Vec<StampedMessage>, mut ahead_s: Vec<f64>) -> Vec<StampedMessage> {
    ahead_s.sort_by(f64::total_cmp);
    let median_s = ahead_s.get(ahead_s.len() / 2).copied().unwrap_or(0.0);
    messages.iter_mut().for_each(|record| record.received_s += median_s);
    messages
}

/// The receiver's own positions stand in if a log lacks the autopilot's estimate.
fn or_by_gps(
    mut messages: Vec<StampedMessage>,
    by_gps: Vec<StampedMessage>,
) -> Vec<StampedMessage> {
    if !messages.iter().any(|record| matches!(record.message, Message::Position(_))) {
        messages.extend(by_gps);
    }
    messages
}

/// Adds points to a sparse track. The aircraft may have turned between two, so these have no angles.
fn filled_in(track: &Series<Pose>) -> Vec<(f64, Pose)> {
    let mut all = track.samples().to_vec();
    for pair in track.samples().windows(2) {
        let [(from_s, from), (to_s, to)] = [pair[0], pair[1]];
        let steps = ((to_s - from_s) / MAX_GAP_S).ceil();
        if steps < 2.0 || to_s - from_s > LONGEST_TRACK_STEP_S {
            continue;
        }
        let line = Series::new(vec![(0.0, from), (1.0, to)]);
        let place_error_m = from.place_error_m + from.place.distance_m(to.place) / 2.0;
        all.extend((1..steps as u32).filter_map(|step| {
            let share = f64::from(step) / steps;
            let pose = Pose { place_error_m, attitude: None, facing: None, ..line.pose_at(share)? };
            Some((from_s + share * (to_s - from_s), pose))
        }));
    }
    all
}
