//! The library's interface: a picture in, people out.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, anyhow};

use super::locator::Locator;
use super::search::{Search, SearchSettings, all_cores};
use crate::detect::merge::MethodName;
use crate::detect::{Effort, Model};
use crate::domain::Frame;
use crate::geo::Capture;
use crate::imaging::{Buffer, Picture, check_size};
use crate::infer::Kernel;
use crate::input::footage::read_photo;

/// A loaded model and its threads, one for each core. It finds what `sarspot scan` does in a photo.
///
/// Make one and keep it. Several threads may share it.
pub struct Spotter(Search);

/// What one picture showed.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Spotted {
    /// Those that reach the model's alert threshold, most confident first.
    pub people: Vec<Person>,
    /// Why part of the picture could not be searched. Someone may be in that part.
    pub damage: Option<String>,
}

/// One person, or a group that stands close together.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Person {
    /// Left, top, right and bottom, in pixels of the upright picture.
    pub box_px: [f64; 4],
    /// From 0 to 1. It is the `peak` of `detections.jsonl`.
    pub confidence: f64,
}

/// A failure. Its text names the thing, the cause and the remedy.
#[derive(Debug)]
pub struct Error(anyhow::Error);

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{:#}", self.0)
    }
}

impl std::error::Error for Error {}

impl Spotter {
    /// Loads `"rgb"`, `"thermal"`, or the model in a folder, to search thoroughly.
    ///
    /// # Errors
    /// If there is no such model, or it does not run.
    pub fn new(model: impl AsRef<Path>) -> Result<Self, Error> {
        Self::load(model.as_ref(), Effort::Thorough)
    }

    /// The same, to search as `sarspot fly` does: several times faster, and missing more people.
    ///
    /// # Errors
    /// If there is no such model, or it does not run.
    pub fn quick(model: impl AsRef<Path>) -> Result<Self, Error> {
        Self::load(model.as_ref(), Effort::Quick)
    }

    fn load(model: &Path, effort: Effort) -> Result<Self, Error> {
        let model = Model::load(model, effort, Kernel::fastest()).map_err(Error)?;
        Search::new(&model, all_cores(), SearchSettings::merging(Some(MethodName::Mob.method())))
            .map(Spotter)
            .map_err(Error)
    }

    /// Searches a JPEG, PNG, TIFF or WebP file, at the scale that its recorded height calls for.
    ///
    /// # Errors
    /// If none of it can be read, or it is over 160 megapixels.
    pub fn search_photo(&self, path: impl AsRef<Path>) -> Result<Spotted, Error> {
        let path = path.as_ref();
        let spotted = read_photo(path).and_then(|frame| self.search(frame));
        spotted.with_context(|| format!("cannot search {}", path.display())).map_err(Error)
    }

    /// Searches red, green and blue bytes, row by row from the top left, without padding.
    ///
    /// # Errors
    /// If there are not three bytes for each pixel, or there are over 160 megapixels.
    pub fn search_rgb(&self, width_px: u32, height_px: u32, rgb: &[u8]) -> Result<Spotted, Error> {
        check_size(width_px.into(), height_px.into()).map_err(Error)?;
        let (wanted, given) = (3 * width_px as usize * height_px as usize, rgb.len());
        if wanted != given || given == 0 {
            return Err(Error(anyhow!(
                "{given} bytes are not a picture of {width_px} x {height_px} pixels; give three for each pixel, and at least one pixel"
            )));
        }
        let picture = Arc::new(Picture::from_rgb([width_px, height_px], Buffer::joining(&[rgb])));
        self.search(Frame::new(picture, Capture::without_pose(""))).map_err(Error)
    }

    fn search(&self, frame: Frame) -> anyhow::Result<Spotted> {
        let result = self.0.search(&frame, Locator::default().locate(&frame).resolution)?;
        let alerts = result.detections.into_iter().filter(|detection| self.0.is_alert(detection));
        let people = alerts
            .map(|detection| Person { box_px: detection.bbox.into(), confidence: detection.peak });
        Ok(Spotted { people: people.collect(), damage: frame.damage })
    }
}
