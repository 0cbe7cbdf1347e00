//! Tries a one-stage network at start, so that one that cannot find anyone is refused.

use std::cmp::Reverse;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail};

use super::Settings;
use crate::detect::cutter::{Cut, Cutter};
use crate::detect::region::ScaledPicture;
use crate::imaging::{BBox, SCENE, scene_people};
use crate::infer::{Network, RGB_CHANNELS, Shape};

/// Smaller differences are rounding.
const LEAST_SCORE_SPREAD: f64 = 1e-7;
const FAINTEST_FIND: f64 = 0.1;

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
    // A sound int8 network may give nothing but zeros until a tile has someone in it.
    let (mut tiles, people) = (settings.network.tiles(view.size()), scene_people()?);
    tiles.sort_by_key(|tile| {
        let [left, top] = [tile.left, tile.top].map(|edge| edge as f64);
        let bbox = BBox { left, top, right: left + width as f64, bottom: top + height as f64 };
        Reverse(people.iter().map(|person| person.shared_area(bbox) as u64).max())
    });
    let (mut session, mut cutter) = (network.session(), Cutter::default());
    let (mut score, mut best_score, mut varies) = (0.0, 0.0, false);
    for (index, tile) in tiles.into_iter().enumerate() {
        let outputs =
            session.run_on(tile.shape(), |pixels| tile.fill(&mut cutter, &view, pixels))?;
        let reading = settings.head.read(&outputs, [width, height])?;
        let [low, high] = reading.checked_scores()?;
        (score, varies) = (high, varies || high - low > LEAST_SCORE_SPREAD);
        best_score =
            reading.detections(0.0).iter().map(|each| each.score).fold(best_score, f64::max);
        if varies && (best_score >= FAINTEST_FIND || index >= people.len()) {
            break;
        }
    }
    if varies {
        // A model that knows only real photos may rightly see nobody in a drawn scene.
        if best_score < FAINTEST_FIND {
            tracing::warn!(
                "the model FINDS NOBODY in its trial picture, where its best score is {best_score:.2}; try it on a photo of people before you rely on it"
            );
        }
        return Ok([1, height, width, RGB_CHANNELS]);
    }
    bail!(
        "its scores are all {score:.1} on a picture with people in it, so it would find nobody; \
         if it is quantized, leave its last layers in float, and if it is for another kind of \
         picture, name one as `network.trial_picture`"
    )
}
