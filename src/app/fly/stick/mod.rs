//! Copies the aircraft's flights to a USB stick, on a thread that nothing waits for.
//!
//! Everything is stored on the board first. So whatever happens to a stick, no alert is held up and
//! no frame is lost, and the next stick gets what this one missed.

mod board_copy;
mod stick_copy;

use std::collections::{HashMap, HashSet};
use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use anyhow::Result;
use parking_lot::Mutex;

use crate::domain::{Fault, Timer, uptime_s};
use crate::link::StickNews;
use crate::mission::store::{flight_folders, missions_put_aside};
use board_copy::{BoardCopy, Contents, make_room};
use stick_copy::StickCopy;

const LOOK_EVERY: Duration = Duration::from_millis(500);
/// A stick that has said nothing for this long may have hung.
const FRESH_S: f64 = 3.0;
/// A frame's file comes a moment after its row, so the board must stay as it is for this long.
const QUIET_S: f64 = 2.0;
/// In the air, the database is copied this often at most, and takes at most this share of the time.
const FLYING_PERIOD_S: f64 = 10.0;
const DATABASE_SHARE: f64 = 0.2;
const RETRY_S: f64 = 30.0;
const ROOM_PERIOD_S: f64 = 10.0;

#[derive(Clone)]
pub struct StickSetup {
    pub mission: PathBuf,
    /// This is there only while a stick is.
    pub folder: PathBuf,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum StickState {
    #[default]
    Absent,
    Working {
        room_bytes: u64,
        /// It was last seen to have everything at this time.
        whole_s: Option<f64>,
    },
    Full,
    /// It cannot be written, or was pulled before it had everything.
    Failed,
}

/// The radio's loop and the stick's tell each other this.
#[derive(Default)]
pub struct StickNotes {
    pub is_armed: bool,
    /// Until this is true, the mission may be the last search's, which this stick must not get.
    pub is_search_settled: bool,
    pub state: StickState,
}

impl StickState {
    pub fn fault(self) -> Option<Fault> {
        match self {
            StickState::Full => Some(Fault::StickFull),
            StickState::Failed => Some(Fault::StickFailed),
            _ => None,
        }
    }
}

impl StickNotes {
    /// A pilot who is flying has no use for it.
    pub fn news(&self, now_s: f64) -> Option<StickNews> {
        let StickState::Working { whole_s, .. } = self.state else { return None };
        let is_whole = whole_s.is_some_and(|whole_s| now_s - whole_s < FRESH_S);
        (!self.is_armed).then_some(if is_whole {
            StickNews::SafeToPull
        } else {
            StickNews::Copying
        })
    }
}

struct StickLoop {
    setup: StickSetup,
    notes: Arc<Mutex<StickNotes>>,
    /// This stick has each of the mission's flights as far as this.
    copied: HashMap<PathBuf, Contents>,
    /// Nothing more is to be done for these earlier searches' flights while this stick is in.
    settled: HashSet<PathBuf>,
    /// Coverage grows in the air even if nothing is recorded.
    has_flown: bool,
    next_flying_s: f64,
    busy: Timer,
    failed: Timer,
    room_made: Timer,
}

/// The thread ends soon after the notes are dropped.
pub fn start(setup: StickSetup, notes: Arc<Mutex<StickNotes>>) {
    let (copied, settled, has_flown, next_flying_s, busy, failed, room_made) = Default::default();
    let mut stick = StickLoop {
        setup,
        notes,
        copied,
        settled,
        has_flown,
        next_flying_s,
        busy,
        failed,
        room_made,
    };
    thread::spawn(move || {
        while Arc::strong_count(&stick.notes) > 1 {
            stick.turn();
            thread::sleep(LOOK_EVERY);
        }
    });
}

impl StickLoop {
    fn turn(&mut self) {
        if self.room_made.is_due(uptime_s(), ROOM_PERIOD_S)
            && let Err(error) = self
                .earlier_flights()
                .and_then(|earlier| make_room([earlier, self.flights()?].concat()))
        {
            tracing::debug!("no room was made on the board: {error:#}");
        }
        let before = self.notes.lock().state;
        let state = if !self.setup.folder.is_dir() {
            (self.copied, self.settled, self.next_flying_s, self.failed) = Default::default();
            let was_whole =
                matches!(before, StickState::Absent | StickState::Working { whole_s: Some(_), .. });
            if was_whole { StickState::Absent } else { StickState::Failed }
        } else if self.failed.is_within(uptime_s(), RETRY_S) {
            before
        } else {
            self.bring_up_to_date().unwrap_or_else(|error| {
                if before.fault().is_none() {
                    tracing::warn!("cannot copy to {}: {error:#}", self.setup.folder.display());
                }
                // The next try may meet another stick.
                (self.copied, self.settled, self.next_flying_s) = Default::default();
                self.failed.start(uptime_s());
                let is_full =
                    error.downcast_ref().map(io::Error::kind) == Some(ErrorKind::StorageFull);
                if is_full { StickState::Full } else { StickState::Failed }
            })
        };
        self.notes.lock().state = state;
    }

    fn flights(&self) -> Result<Vec<PathBuf>> {
        flight_folders(&self.setup.mission)
    }

    fn earlier_flights(&self) -> Result<Vec<PathBuf>> {
        let missions = missions_put_aside(&self.setup.mission).unwrap_or_default();
        Ok(missions
            .iter()
            .map(|mission| flight_folders(mission))
            .collect::<Result<Vec<_>>>()?
            .concat())
    }

    fn is_armed(&self) -> bool {
        self.notes.lock().is_armed
    }

    fn bring_up_to_date(&mut self) -> Result<StickState> {
        let (room_bytes, is_armed) = (fs4::available_space(&self.setup.folder)?, self.is_armed());
        let working = StickState::Working { room_bytes, whole_s: None };
        self.has_flown |= is_armed;
        if !self.notes.lock().is_search_settled || is_armed && uptime_s() < self.next_flying_s {
            return Ok(working);
        }
        for folder in self.flights()? {
            let board = BoardCopy::open(&folder)?;
            if self.has_flown || self.copied.get(&folder) != Some(&board.contents) {
                self.copy(&board, working, self.has_flown, |_| false)?;
                self.copied.insert(folder, board.contents);
            }
        }
        self.has_flown = is_armed;
        if !is_armed {
            self.copy_earlier_search(working)?;
        }
        let is_whole = !is_armed && !self.busy.is_within(uptime_s(), QUIET_S);
        Ok(StickState::Working { room_bytes, whole_s: is_whole.then(uptime_s) })
    }

    /// Copies one flight that no stick has had, if that leaves this search most of the room.
    fn copy_earlier_search(&mut self, working: StickState) -> Result<()> {
        for folder in self.earlier_flights()?.into_iter().rev() {
            if self.settled.contains(&folder) {
                continue;
            }
            // One that cannot be read must not keep this search's flights from the stick.
            let board = BoardCopy::open(&folder).ok().filter(|board| !board.is_on_a_stick());
            match board {
                Some(board) if 2 * board.bytes() > fs4::available_space(&self.setup.folder)? => {
                    tracing::warn!(
                        "{} stays on the board, since it would fill the stick",
                        folder.display()
                    );
                }
                Some(board) => return self.copy(&board, working, false, Self::is_armed),
                None => {}
            }
            self.settled.insert(folder);
        }
        Ok(())
    }

    fn copy(
        &mut self,
        board: &BoardCopy,
        working: StickState,
        is_stale: bool,
        gives_way: fn(&Self) -> bool,
    ) -> Result<()> {
        // A fault stands until the stick has taken everything.
        let mut notes = self.notes.lock();
        notes.state = if notes.state.fault().is_some() { notes.state } else { working };
        drop(notes);
        if !board.is_empty() || is_stale {
            let (start_s, stick) = (uptime_s(), StickCopy::of(board, &self.setup.folder)?);
            stick.put_database(is_stale)?;
            self.next_flying_s =
                start_s + FLYING_PERIOD_S.max((uptime_s() - start_s) / DATABASE_SHARE);
            stick.put_files(|| gives_way(self))?;
        }
        self.busy.start(uptime_s());
        Ok(())
    }
}
