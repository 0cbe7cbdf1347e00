//! Pictures of the people who were missed and of the most confident false alarms.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use base64::Engine;
use image::imageops;
use serde::Serialize;

use crate::eval::scores::{Evaluation, Mistake};
use crate::eval::test_set::TestSet;
use crate::imaging::{BBox, Picture, encode_jpeg};
use crate::input::footage::read_photo;

const MAX_MISSES: usize = 120;
const MAX_FALSE_ALARMS: usize = 60;
const LEAST_VIEW_PX: f64 = 160.0;
const MAX_THUMBNAIL_PX: f64 = 320.0;

#[derive(Serialize)]
pub struct Gallery {
    total: usize,
    cards: Vec<Card>,
}

#[derive(Serialize)]
struct Card {
    #[serde(skip)]
    photo: usize,
    name: String,
    class: String,
    #[serde(rename = "box")]
    bbox: BBox,
    confidence: Option<f64>,
    thumbnail: Option<Thumbnail>,
}

#[derive(Serialize)]
struct Thumbnail {
    /// The part of the photo that it shows.
    view: BBox,
    base64: String,
}

/// The misses, then the false alarms. Each photo is decoded once.
pub fn galleries(set: &TestSet, evaluation: &Evaluation) -> [Gallery; 2] {
    let card = |photo: usize, class: &str, bbox, confidence| Card {
        photo,
        name: set.photos[photo].name.clone(),
        class: class.to_owned(),
        bbox,
        confidence,
        thumbnail: None,
    };
    let miss = |&Mistake { photo, index, .. }: &Mistake| {
        let label = &set.photos[photo].labels[index];
        card(photo, &label.class, label.truth.bbox, None)
    };
    let false_alarm = |&Mistake { photo, index, confidence }: &Mistake| {
        let detection = &set.photos[photo].detections[index];
        card(photo, detection.label.as_str(), detection.bbox, Some(confidence))
    };
    // Spread over the whole set, so that one bad photo does not fill the page.
    let misses =
        evaluation.misses.iter().step_by(evaluation.misses.len().div_ceil(MAX_MISSES).max(1));
    let mut galleries = [
        Gallery { total: evaluation.misses.len(), cards: misses.map(miss).collect() },
        Gallery {
            total: evaluation.false_alarms.len(),
            cards: evaluation.false_alarms.iter().take(MAX_FALSE_ALARMS).map(false_alarm).collect(),
        },
    ];
    let mut by_photo: BTreeMap<usize, Vec<&mut Card>> = BTreeMap::new();
    for card in galleries.iter_mut().flat_map(|gallery| &mut gallery.cards) {
        by_photo.entry(card.photo).or_default().push(card);
    }
    for (photo, cards) in by_photo {
        let Some(path) = &set.photos[photo].path else { continue };
        let illustrated = read_photo(path).and_then(|frame| {
            cards.into_iter().try_for_each(|card| {
                card.thumbnail = Some(thumbnail(&frame.picture, card.bbox)?);
                Ok(())
            })
        });
        if let Err(error) = illustrated.with_context(|| path.display().to_string()) {
            tracing::warn!("the report lacks pictures from {error:#}");
        }
    }
    galleries
}

fn thumbnail(picture: &Picture, bbox: BBox) -> Result<Thumbnail> {
    let side_px = (1.5 * bbox.longer_side()).max(LEAST_VIEW_PX);
    let (crop, view) = picture.crop(BBox::around(bbox.centre(), [side_px; 2]));
    ensure!(
        view.area() > 0.0,
        "a box lies outside the picture; check that the labels are for this photo"
    );
    let [width, height] =
        view.size().map(|length| (length * (MAX_THUMBNAIL_PX / side_px).min(1.0)).ceil() as u32);
    let jpeg = encode_jpeg(&imageops::thumbnail(&crop, width, height))?;
    Ok(Thumbnail { view, base64: base64::engine::general_purpose::STANDARD.encode(jpeg) })
}
