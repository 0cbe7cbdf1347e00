//! Picture in, detections out: tiles, the [`Detector`] trait and its kinds, and merging.
//!
//! A model's manifest chooses the kind: sarspot's own `cascade`, a `two_stage` model, or anyone's
//! `one_stage` network. A kind that needs no network has only to implement the trait. This folder
//! reads a model's files, and knows nothing of poses or of where a picture came from.

mod cascade;
mod cell;
mod cleared;
mod colour;
mod common_keys;
mod cutter;
mod design;
mod detector;
mod duplicates;
mod effort;
mod exported;
mod first_pass;
mod heat;
mod levels;
mod manifest;
mod measured;
pub mod merge;
mod model;
mod neighbours;
mod one_stage;
mod pace;
mod rarity;
mod region;
mod two_stage;
mod workers;

pub use cleared::Cleared;
pub use colour::{Colour, ColourFinder, ColourFinds, colour_names, is_worn};
pub use detector::{Detector, Work};
pub use duplicates::without_duplicates;
pub use effort::Effort;
pub use heat::{HEAT_THRESHOLD, find_heat};
pub use measured::MeasuredRecall;
pub use model::{DEFAULT_MODEL, Model, NetworkFile, is_built_in};
pub use pace::Pace;
