//! Tries a one-stage network at start, so that one that cannot find anyone is refused.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail};

use super::Settings;
use crate::detect::cutter::{Cut, Cutter};
use crate::detect::region::ScaledPicture;
use crate::imaging::SCENE;
use crate::infer::{Network, RGB_CHANNELS, Shape};

/// Smaller differences are rounding.
const LEAST_SCORE_SPREAD: f64 = 1e-7;

/// Gives the shape of a tile. `folder` is the manifest's.
pub fn prove(settings: &Settings, folder: &Path, bits: u32, network: &Network) -> Result<Shape> {
    let [width, height] = settings.network.tile_px.map(|length| length as usize);
    let picture = match settings.network.trial_picture.as_ref().map(|file| folder.join(file)) {
        Some(path) => image::open(&path).with_context(|| format!("cannot read {}", path.display())),
        None => Ok(image::load_from_memory(SCENE)?),
    };
    let view = ScaledPicture {
        picture: Arc::new(picture?.into_rgb8().into()),
        shrink: 1,
        bits,
        levels: None,
    };
    let (mut session, mut cutter, mut score) = (network.session(), Cutter::default(), 0.0);
    // A sound int8 network may give nothing but zeros until a tile has someone in it.
    for tile in settings.network.tiles(view.size()) {
        let outputs =
            session.run_on(tile.shape(), |pixels| tile.fill(&mut cutter, &view, pixels))?;
        let [low, high] = settings.head.read(&outputs, [width, height])?.checked_scores()?;
        if high - low > LEAST_SCORE_SPREAD {
            return Ok([1, height, width, RGB_CHANNELS]);
        }
        score = high;
    }
    bail!(
        "its scores are all {score:.1} on a picture with people in it, so it would find nobody; \
         if it is quantized, leave its last layers in float, and if it is for another kind of \
         picture, name one as `network.trial_picture`"
    )
}
