//! Whole frames, from the footage that was scanned.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use parking_lot::Mutex;

use crate::imaging::{Picture, encode_jpeg};
use crate::input::footage::{VideoDecoder, probe, read_photo};
use crate::mission::store::{FlightRecord, Kind};

pub struct Originals {
    /// Where else to look, by the names that the scan gave the files.
    folders: Vec<PathBuf>,
    /// One at a time, since a decoded frame may take hundreds of megabytes.
    decoding: Mutex<()>,
}

impl Originals {
    pub fn new(folders: Vec<PathBuf>) -> Self {
        Originals { folders, decoding: Mutex::new(()) }
    }

    /// Upright, as it was searched.
    pub fn jpeg(&self, mission: &FlightRecord, frame_id: usize) -> Result<Option<Vec<u8>>> {
        self.with_picture(mission, frame_id, |picture| encode_jpeg(&picture.to_rgb()))
    }

    pub fn with_picture<T>(
        &self,
        mission: &FlightRecord,
        frame_id: usize,
        read: impl FnOnce(&Picture) -> Result<T>,
    ) -> Result<Option<T>> {
        ensure!(mission.kind != Kind::Received, "the whole frame is on the aircraft");
        if mission.kind == Kind::Flight {
            let path = mission
                .recording(frame_id)?
                .filter(|path| path.exists())
                .context("this frame's recording was not kept")?;
            let _turn = self.decoding.lock();
            return read(&read_photo(&path)?.picture).map(Some);
        }
        let Some((frame, source)) = mission.frame(frame_id)? else { return Ok(None) };
        // The next card has the same names, and its pictures must not pass for these.
        let is_same =
            |path: &PathBuf| path.metadata().is_ok_and(|file| file.len() as i64 == source.bytes);
        let path = [source.path.clone()]
            .into_iter()
            .chain(self.folders.iter().map(|folder| folder.join(&source.name)))
            .find(is_same);
        let path = path.with_context(|| {
            format!(
                "{} is no longer there; put the card back, or give its copy with --footage",
                source.path.display()
            )
        })?;
        let _turn = self.decoding.lock();
        let picture = match frame.moment {
            Some(moment) => {
                VideoDecoder::frame_at(&path, &probe(&path)?, mission.video_fps, moment.time_s)?
                    .into()
            }
            None => read_photo(&path)?.picture,
        };
        read(&picture).map(Some)
    }
}
