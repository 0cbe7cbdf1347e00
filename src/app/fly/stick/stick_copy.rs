//! A flight's folder on the stick, written so that it opens wherever the stick is pulled.
//!
//! FAT has no journal. So a file gets its name only once all of it is on the stick, and the database
//! is replaced whole, never changed in place.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use walkdir::WalkDir;

use super::board_copy::BoardCopy;
use crate::domain::clock_text;
use crate::mission::store::{
    DATABASE_FILE, FRAMES_FOLDER, FlightRecord, PREPARED_FILE, Refusal, TERRAIN_FOLDER,
    mission_folder_of,
};

/// A scan passes over hidden files.
const UNFINISHED: &str = ".writing";
const SNAPSHOT_FILE: &str = "for-stick.part";

pub struct StickCopy<'a> {
    board: &'a BoardCopy,
    folder: PathBuf,
}

/// It makes no parent, so nothing lands on the board when the stick has gone.
fn make_folder(path: &Path) -> io::Result<()> {
    fs::create_dir(path)
        .or_else(|error| if error.kind() == ErrorKind::AlreadyExists { Ok(()) } else { Err(error) })
}

fn put(from: &Path, to: &Path) -> io::Result<()> {
    let unfinished = to.with_file_name(UNFINISHED);
    let written = File::create(&unfinished).and_then(|mut file| {
        io::copy(&mut File::open(from)?, &mut file)?;
        file.sync_all()
    });
    written.inspect_err(|_| _ = fs::remove_file(&unfinished))?;
    // While it is open, the old file's clusters cannot be freed ahead of the new name.
    let _replaced = File::open(to);
    fs::rename(&unfinished, to)?;
    File::open(to)?.sync_all()?;
    File::open(to.with_file_name("."))?.sync_all()
}

impl<'a> StickCopy<'a> {
    /// The folder is named after the flight's day and uid. One in which a team has worked is left as it is.
    pub fn of(board: &'a BoardCopy, stick: &Path) -> Result<Self> {
        let (uid, own_work) =
            (board.record.uid.chars().take(8).collect::<String>(), board.record.later_work()?);
        let is_worked_in = |folder: &Path| match FlightRecord::open_unchanged(folder) {
            Ok(copy) => copy.later_work().is_ok_and(|work| work > own_work),
            Err(error) => error.is::<Refusal>(),
        };
        let mut folders = fs::read_dir(stick)?.flatten().map(|entry| entry.path());
        let is_own = |folder: &PathBuf| {
            folder.file_name().is_some_and(|name| name.to_string_lossy().contains(&uid))
        };
        let name = format!("{}-{uid}", &clock_text(board.record.flown_s()?)[..10]);
        let names =
            [name.clone()].into_iter().chain((2..1000).map(|number| format!("{name}-{number}")));
        let folder = folders
            .find(|folder| is_own(folder) && !is_worked_in(folder))
            .or_else(|| names.map(|name| stick.join(name)).find(|folder| !folder.exists()))
            .context("no name is free on it")?;
        make_folder(&folder)?;
        Ok(StickCopy { board, folder })
    }

    /// It goes before the frames, so that a scan can name any that never came.
    pub fn put_database(&self, is_stale: bool) -> Result<()> {
        // On exFAT, a pull in the middle of a renaming leaves both the old and the new under one name.
        let namesakes = fs::read_dir(&self.folder)?
            .flatten()
            .filter(|entry| entry.file_name() == DATABASE_FILE);
        (1..namesakes.count())
            .try_for_each(|_| fs::remove_file(self.folder.join(DATABASE_FILE)))?;
        let copied = FlightRecord::open_unchanged(&self.folder).and_then(|copy| copy.extent());
        if !is_stale && copied.is_ok_and(|extent| extent == self.board.contents.extent) {
            return Ok(());
        }
        // The flight waits while its database is read, so that must not go at a stick's pace.
        let snapshot = self.board.record.folder.join(SNAPSHOT_FILE);
        let outcome = (self.board.record.snapshot_to(&snapshot))
            .and_then(|()| Ok(put(&snapshot, &self.folder.join(DATABASE_FILE))?));
        _ = fs::remove_file(snapshot);
        outcome
    }

    /// It stops between two files if `gives_way`.
    pub fn put_files(&self, gives_way: impl Fn() -> bool) -> Result<()> {
        let (flight, frames) = (&self.board.record.folder, self.folder.join(FRAMES_FOLDER));
        let is_there = |path: &Path, bytes| path.metadata().is_ok_and(|file| file.len() == bytes);
        make_folder(&frames)?;
        for (_, name, bytes) in &self.board.frames {
            if gives_way() {
                return Ok(());
            }
            if !is_there(&frames.join(name), *bytes) {
                put(&flight.join(FRAMES_FOLDER).join(name), &frames.join(name))?;
            }
        }
        let mission = mission_folder_of(flight);
        let given = [TERRAIN_FOLDER, PREPARED_FILE].map(|name| WalkDir::new(mission.join(name)));
        for entry in given.into_iter().flatten().flatten() {
            let to = self.folder.join(entry.path().strip_prefix(&mission)?);
            if entry.file_type().is_dir() {
                make_folder(&to)?;
            } else if !is_there(&to, entry.metadata()?.len()) {
                put(entry.path(), &to)?;
            }
        }
        self.board.note_on_a_stick();
        Ok(())
    }
}
