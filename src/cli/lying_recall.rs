//! `sarspot calibrate --save`: measures how many lying people a model finds, for its manifest.

use std::io::Write;
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use image::imageops::rotate90;

use super::config::Config;
use super::console::progress_bar;
use super::options::SearchOptions;
use crate::detect::{Effort, MeasuredRecall, Model};
use crate::domain::Frame;
use crate::eval::TestSet;
use crate::imaging::BBox;
use crate::input::footage::read_photo;
use crate::pipeline::{Search, SearchSettings};

/// The figures are for thresholds at these shares of the way from the model's own to 1.
const STEPS: [f64; 6] = [0.0, 0.25, 0.5, 0.75, 0.9, 1.0];
/// The true share is above the stated one nineteen times in twenty.
const STANDARD_ERRORS: f64 = 1.645;

/// Refuses a model that has no manifest to write to, before any time is spent on it.
pub fn manifest_of(model: &Model) -> Result<&Path> {
    (model.manifest_path.as_deref()).context(
        "--save writes to a model's manifest, and a built-in model has none; give --model FOLDER",
    )
}

/// Gives the share for each effort, at the model's own threshold.
pub fn measure_and_save(
    set: &TestSet,
    options: &SearchOptions,
    config: &Config,
) -> Result<Vec<(Effort, f64)>> {
    let mut shares = Vec::new();
    for effort in [Effort::Quick, Effort::Thorough] {
        let model = options.model.load_at(config, effort)?;
        let measured = measure(set, &model, options.threads(config), config)?;
        let (path, text) = (manifest_of(&model)?, &model.manifest.text);
        replace(path, &measured.written_into(text, effort)?)
            .with_context(|| format!("cannot write {}; check that you may", path.display()))?;
        shares.push((effort, measured.by_threshold[0].1));
    }
    Ok(shares)
}

/// A full disk must not leave half a manifest.
fn replace(path: &Path, text: &str) -> Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(path.with_file_name("."))?;
    file.write_all(text.as_bytes())?;
    file.as_file().set_permissions(path.metadata()?.permissions())?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}

/// Few photos show people who lie across the view, so each is also searched on its side. The
/// worse of the two ways counts.
fn measure(
    set: &TestSet,
    model: &Model,
    threads: NonZeroUsize,
    config: &Config,
) -> Result<MeasuredRecall> {
    let (search, locator) =
        (Search::new(model, threads, SearchSettings::merging(None))?, config.flight.locator()?);
    let (bar, mut scores) = (progress_bar(set.photos.len(), "files"), [Vec::new(), Vec::new()]);
    for photo in bar.wrap_iter(set.photos.iter()) {
        let people =
            photo.labels.iter().filter(|label| label.class == "person" && !label.truth.difficult);
        let people: Vec<BBox> = people.map(|label| label.truth.bbox).collect();
        let Some(path) = photo.path.as_ref().filter(|_| !people.is_empty()) else { continue };
        // The calibration has named any photo that cannot be read.
        let Ok(frame) = read_photo(path) else { continue };
        let resolution = locator.locate(&frame).resolution;
        let ways = [on_its_side(&frame, &people), (frame, people)];
        for ((frame, people), scores) in ways.into_iter().zip(&mut scores) {
            let result = search.search(&frame, resolution)?;
            scores.extend(people.into_iter().map(|person| {
                let all = result.detections.iter().chain(&result.heat);
                let touching = all.filter(|detection| detection.bbox.shared_area(person) > 0.0);
                touching.map(|detection| search.alerts_up_to(detection)).fold(0.0, f64::max)
            }));
        }
    }
    bar.finish_and_clear();
    ensure!(!scores[0].is_empty(), "no photo has a label `person`; name their class with --class");
    let usual = model.manifest.thresholds.alert.min(0.99);
    let point = |step: f64| {
        let threshold = (1e4 * (usual + step * (1.0 - usual))).round() / 1e4;
        let found = |scores: &Vec<f64>| scores.iter().filter(|&&score| score >= threshold).count();
        let share = surely_found(found(&scores[0]).min(found(&scores[1])), scores[0].len());
        (threshold, (100.0 * share).floor() / 100.0)
    };
    Ok(MeasuredRecall {
        networks_crc32: model.networks_crc32,
        by_threshold: STEPS.map(point).into(),
    })
}

fn on_its_side(frame: &Frame, people: &[BBox]) -> (Frame, Vec<BBox>) {
    let height = frame.size_px().y;
    let turned = |&BBox { left, top, right, bottom }: &BBox| BBox {
        left: height - bottom,
        top: left,
        right: height - top,
        bottom: right,
    };
    let picture = Arc::new(frame.picture.with_rgb(|all| rotate90(all)).into());
    (Frame { picture, ..frame.clone() }, people.iter().map(turned).collect())
}

/// This is the low end of Wilson's interval, so a few people cannot prove a high share.
fn surely_found(found: usize, people: usize) -> f64 {
    let (found, people, square) = (found as f64, people as f64, STANDARD_ERRORS.powi(2));
    let spread = (found * (people - found) / people + square / 4.0).sqrt();
    ((found + square / 2.0 - STANDARD_ERRORS * spread) / (people + square)).max(0.0)
}
