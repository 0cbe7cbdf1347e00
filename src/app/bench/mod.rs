//! `sarspot bench`: times each network beside stock tract, each stage of one photo, and a flight's frame rate.

use std::num::NonZeroUsize;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde::Serialize;

use crate::app::live::start_camera;
use crate::detect::merge::MethodName;
use crate::detect::{Model, NetworkFile, Work};
use crate::domain::timed;
use crate::imaging::overview;
use crate::infer::Shape;
use crate::input::camera::{Folder, Next};
use crate::input::footage::{list_sources, read_photo};
use crate::pipeline::{Search, SearchResult, SearchSettings};

/// A fast network is run more often, since short timings are noisier.
const TIME_PER_ROUND: Duration = Duration::from_millis(50);

#[derive(Serialize)]
pub struct NetworkTimes {
    pub file: String,
    pub input_shape: Shape,
    pub engine: &'static str,
    pub tuned_ms: f64,
    pub stock_ms: f64,
    /// The largest difference between their outputs, for the input of `pattern`.
    pub max_difference: f32,
}

#[derive(Serialize)]
pub struct StageTimes {
    pub width: u32,
    pub height: u32,
    pub second_looks: usize,
    /// Billions of multiply-adds, for networks on the int8 path.
    pub gmac: Option<f64>,
    pub decode_ms: f64,
    pub first_pass_ms: f64,
    pub second_look_ms: f64,
    pub merge_ms: f64,
    pub total_ms: f64,
}

#[derive(Serialize)]
pub struct FlightRate {
    pub threads: NonZeroUsize,
    pub frames_per_s: f64,
}

/// Nothing but `runs` of one network, for a profiler to watch. Gives the multiply-adds of each.
pub fn repeat_network(file: &NetworkFile, is_stock: bool, runs: usize) -> Result<u64> {
    let network = if is_stock { &file.network.on_stock_tract(&file.onnx)? } else { &file.network };
    let (mut session, pixels) = (network.session(), pattern(file.input_shape));
    (0..runs).try_for_each(|_| session.run(file.input_shape, &pixels).map(drop))?;
    Ok(file.network.multiply_adds(file.input_shape))
}

/// The best times over `rounds`, in which the two engines take turns.
pub fn time_network(file: &NetworkFile, rounds: NonZeroUsize) -> Result<NetworkTimes> {
    let shape = file.input_shape;
    let pixels = pattern(shape);
    let mut sessions = [file.network.session(), file.network.on_stock_tract(&file.onnx)?.session()];
    let (tuned, stock) = (sessions[0].run(shape, &pixels)?, sessions[1].run(shape, &pixels)?);
    let pairs = tuned.iter().zip(&stock).flat_map(|(a, b)| a.values.iter().zip(&b.values));
    let max_difference = pairs.map(|(a, b)| (a - b).abs()).fold(0.0, f32::max);
    let mut best = [Duration::MAX; 2];
    for _ in 0..rounds.get() {
        for (session, best) in sessions.iter_mut().zip(&mut best) {
            let mut spent = Duration::ZERO;
            while spent < TIME_PER_ROUND {
                let (output, time) = timed(|| session.run(shape, &pixels));
                output?;
                (*best, spent) = (time.min(*best), spent + time);
            }
        }
    }
    let [tuned_ms, stock_ms] = best.map(milliseconds);
    Ok(NetworkTimes {
        file: file.path.display().to_string(),
        input_shape: shape,
        engine: file.network.engine(),
        tuned_ms,
        stock_ms,
        max_difference,
    })
}

/// Seven-bit ripples, which keep many more channels active than a flat or a noisy picture.
fn pattern([_, rows, columns, channels]: Shape) -> Vec<u8> {
    let at = |byte: usize| {
        let (row, column, channel) =
            (byte / channels / columns, byte / channels % columns, byte % channels);
        (20 + (row * row / 7 + column * (3 + channel)) % 80) as u8
    };
    (0..rows * columns * channels).map(at).collect()
}

/// The fastest of `rounds` searches, from the file to merged boxes.
pub fn time_stages(model: &Model, photo: &Path, rounds: NonZeroUsize) -> Result<StageTimes> {
    let search = Search::new(
        model,
        NonZeroUsize::MIN,
        SearchSettings::merging(Some(MethodName::Mob.method())),
    )?;
    let once = || -> Result<StageTimes> {
        let (frame, decode) = timed(|| read_photo(photo));
        let frame = frame.with_context(|| format!("cannot read {}", photo.display()))?;
        let SearchResult { work, merging: merge, .. } = search.search(&frame, None)?;
        let Work { first_pass, second_look, second_looks, multiply_adds } = work;
        Ok(StageTimes {
            width: frame.picture.width(),
            height: frame.picture.height(),
            second_looks,
            gmac: (multiply_adds > 0).then_some(multiply_adds as f64 / 1e9),
            decode_ms: milliseconds(decode),
            first_pass_ms: milliseconds(first_pass),
            second_look_ms: milliseconds(second_look),
            merge_ms: milliseconds(merge),
            total_ms: milliseconds(decode + first_pass + second_look + merge),
        })
    };
    let mut best = once()?;
    for _ in 1..rounds.get() {
        best = std::cmp::min_by(best, once()?, |a, b| a.total_ms.total_cmp(&b.total_ms));
    }
    Ok(best)
}

/// As `fly` would go if its camera gave this photo without end: the mean over `frames`, after one
/// that starts the pipeline.
pub fn time_flight(
    model: &Model,
    photo: &Path,
    threads: NonZeroUsize,
    frames: NonZeroUsize,
) -> Result<FlightRate> {
    let search =
        Search::new(model, threads, SearchSettings::merging(Some(MethodName::Mob.method())))?;
    let photos = list_sources(&[photo.to_owned()], |_| false)?.sources;
    let photos: Vec<_> = photos.into_iter().cycle().take(frames.get() + 1).collect();
    let camera = start_camera(Box::new(Folder(photos.into_iter())), 0.0);
    let (mut decoded_frames, mut start) = (camera.frames, None);
    loop {
        match decoded_frames.next() {
            Next::Frame(decoded) => {
                let (frame, _) = decoded.frame?;
                search.search(&frame, None)?;
                overview(&frame.picture)?;
                start.get_or_insert_with(Instant::now);
            }
            Next::NotYet => {}
            Next::Ended => break,
        }
    }
    let spent_s = start.context("the photo gave no frame")?.elapsed().as_secs_f64();
    Ok(FlightRate {
        threads,
        frames_per_s: (100.0 * frames.get() as f64 / spent_s).round() / 100.0,
    })
}

fn milliseconds(time: Duration) -> f64 {
    time.as_micros() as f64 / 1e3
}
