//! A flight on the board: what it holds, how much of it a stick has had, and the room that frees.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::app::live::recorded_files;
use crate::domain::{read_settings, write_whole};
use crate::mission::store::{DATABASE_FILE, Extent, FRAMES_FOLDER, FlightRecord};

const ON_STICK_FILE: &str = "on-stick.json";
/// This much of the board's disk is kept free for the next flight, or a third of a small one.
const WANTED_ROOM_BYTES: u64 = 10_000_000_000;

/// This differs whenever a flight has something new for a stick.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Contents {
    pub extent: Extent,
    /// Its newest recorded frame has this number.
    last_frame: u32,
}

pub struct BoardCopy {
    pub record: FlightRecord,
    pub contents: Contents,
    /// Each has its number, name and size, and they come in order.
    pub frames: Vec<(u32, String, u64)>,
}

fn on_a_stick(folder: &Path) -> Contents {
    let kept = read_settings(&folder.join(ON_STICK_FILE)).ok();
    kept.and_then(|json| serde_json::from_str(&json).ok()).unwrap_or_default()
}

fn frames_of(folder: &Path) -> Vec<(u32, String, u64)> {
    let mut frames: Vec<_> = recorded_files(&folder.join(FRAMES_FOLDER)).collect();
    frames.sort();
    frames
}

impl BoardCopy {
    pub fn open(folder: &Path) -> Result<Self> {
        let record = FlightRecord::open_unchanged(folder)?;
        let (extent, frames) = (record.extent()?, frames_of(folder));
        let last_frame = frames.last().map_or(on_a_stick(folder).last_frame, |frame| frame.0);
        Ok(BoardCopy { record, contents: Contents { extent, last_frame }, frames })
    }

    pub fn is_empty(&self) -> bool {
        self.contents == Contents::default()
    }

    pub fn is_on_a_stick(&self) -> bool {
        on_a_stick(&self.record.folder).extent == self.contents.extent
    }

    pub fn bytes(&self) -> u64 {
        let database =
            self.record.folder.join(DATABASE_FILE).metadata().map_or(0, |file| file.len());
        database + self.frames.iter().map(|(.., bytes)| bytes).sum::<u64>()
    }

    /// Call it once a stick has all of it for certain. Its frames may then be deleted here.
    pub fn note_on_a_stick(&self) {
        let path = self.record.folder.join(ON_STICK_FILE);
        // Without the note, it is only kept and copied for longer.
        _ = write_whole(&path, serde_json::json!(self.contents).to_string().as_bytes());
    }
}

/// Deletes frames that a stick has had, in order, for as long as the board is short of room.
pub fn make_room(flights: Vec<PathBuf>) -> Result<()> {
    for folder in flights {
        let disk = fs4::statvfs(&folder)?;
        let wanted_bytes = WANTED_ROOM_BYTES.min(disk.total_space() / 3);
        let mut lacking_bytes = wanted_bytes.saturating_sub(disk.available_space());
        let last_frame = on_a_stick(&folder).last_frame;
        let frames =
            if lacking_bytes > 0 && last_frame > 0 { frames_of(&folder) } else { Vec::new() };
        for (number, name, bytes) in frames {
            if number > last_frame || lacking_bytes == 0 {
                break;
            }
            fs::remove_file(folder.join(FRAMES_FOLDER).join(name))?;
            lacking_bytes = lacking_bytes.saturating_sub(bytes);
        }
    }
    Ok(())
}
