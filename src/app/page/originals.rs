//! Whole frames, from the footage that was scanned.

use std::path::PathBuf;

use anyhow::{Result, bail};
use parking_lot::Mutex;

use crate::imaging::{Picture, encode_jpeg};
use crate::input::footage::{VideoDecoder, probe, read_photo};
use crate::mission::store::{FlightRecord, Kind, Original};

pub struct Originals {
    /// Where else to look, by the names that the scan gave the files.
    folders: Mutex<Vec<PathBuf>>,
    /// One at a time, since a decoded frame may take hundreds of megabytes.
    decoding: Mutex<()>,
}

impl Originals {
    pub fn new(folders: Vec<PathBuf>) -> Self {
        Originals { folders: Mutex::new(folders), decoding: Mutex::new(()) }
    }

    pub fn look_in(&self, folder: PathBuf) {
        let mut folders = self.folders.lock();
        folders.retain(|known| *known != folder);
        folders.push(folder);
    }

    /// Upright, as it was searched.
    pub fn jpeg(&self, flight: &FlightRecord, frame_id: usize) -> Result<Option<Vec<u8>>> {
        self.with_picture(flight, frame_id, |picture| encode_jpeg(&picture.to_rgb()))
    }

    pub fn with_picture<T>(
        &self,
        flight: &FlightRecord,
        frame_id: usize,
        read: impl FnOnce(&Picture) -> Result<T>,
    ) -> Result<Option<T>> {
        let originals = flight.originals(frame_id)?;
        let Some((original, path)) =
            originals.iter().find_map(|original| Some((original, self.path_of(original)?)))
        else {
            return match originals.first() {
                Some(Original::Scanned { source, .. }) => bail!(
                    "{} is no longer there; put the card back, or give its copy with --footage",
                    source.path.display()
                ),
                _ if flight.frame(frame_id)?.is_none() => Ok(None),
                None if flight.kind == Kind::Received => {
                    bail!("the whole frame is on the aircraft")
                }
                _ => bail!("this frame's recording was not kept"),
            };
        };
        let _turn = self.decoding.lock();
        let picture = match *original {
            Original::Scanned { video_time_s: Some(time_s), video_fps, .. } => {
                VideoDecoder::frame_at(&path, &probe(&path)?, video_fps, time_s)?.into()
            }
            _ => read_photo(&path)?.picture,
        };
        read(&picture).map(Some)
    }

    fn path_of(&self, original: &Original) -> Option<PathBuf> {
        let source = match original {
            Original::Recorded(path) => return path.exists().then(|| path.clone()),
            Original::Scanned { source, .. } => source,
        };
        // The next card has the same names, and its pictures must not pass for these.
        let is_same =
            |path: &PathBuf| path.metadata().is_ok_and(|file| file.len() as i64 == source.bytes);
        let folders = self.folders.lock().clone();
        let moved = folders.iter().map(|folder| folder.join(&source.name));
        [source.path.clone()].into_iter().chain(moved).find(is_same)
    }
}
