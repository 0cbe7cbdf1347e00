//! The detector of manifest formats 1 and 2: a first pass, and a second look at the same scale.

mod head;
mod second_look;
mod settings;

use std::sync::Arc;

use anyhow::Result;

use super::cell::{self, CELL_VALUES};
use super::cleared::Cleared;
use super::common_keys::{Input, Range};
use super::design::{Design, NetworkSource};
use super::detector::{Detector, Work, in_photo};
use super::duplicates::without_duplicates;
use super::first_pass::{FIRST_PASS, peaks};
use super::pace::Pace;
use super::rarity::Palette;
use super::region::ScaledPicture;
use super::workers::Workers;
use crate::domain::{Detection, timed};
use crate::imaging::Picture;
use crate::infer::{Network, RGB_CHANNELS, Shape};
pub use head::Head;
pub use settings::{SecondLook, Settings};

/// The network's place among the workers'.
const SECOND_LOOK: usize = 1;
const LEAST_MISSES: usize = 16;
const DUPLICATE_SHARE: f64 = 0.35;

impl Design for Settings {
    fn files(&self) -> Vec<&str> {
        vec![&self.first_pass.file, &self.second_look.file]
    }

    fn ranges(&self) -> Vec<Range> {
        let Settings { second_look: second, head, .. } = self;
        let of_looks = vec![
            ("second_look.crop_px", second.crop_px.into(), 8.0..=512.0),
            ("second_look.hit_score", second.hit_score, 0.0..=1.0),
            ("second_look.misses_per_megapixel", second.misses_per_megapixel, 0.0..=1000.0),
            ("head.first_weight", head.first_weight, 0.0..=100.0),
            ("head.second_weight", head.second_weight, 0.0..=100.0),
            ("head.rarity_weight", head.rarity_weight, 0.0..=100.0),
            ("head.first_box_share", head.first_box_share, 0.0..=1.0),
            ("head.bias", head.bias, -100.0..=100.0),
        ];
        [self.first_pass.ranges(), head.units().ranges(), of_looks].concat()
    }

    fn load(&self, source: &NetworkSource) -> Result<(Network, Shape)> {
        let network = source.network()?;
        let shape = prove(self, source.index, &network)?;
        Ok((network, shape))
    }

    fn detector(&self, input: Input, workers: Workers) -> Box<dyn Detector> {
        Box::new(TwoStage { settings: self.clone(), input, workers })
    }
}

struct TwoStage {
    settings: Settings,
    input: Input,
    workers: Workers,
}

impl Detector for TwoStage {
    fn detect(
        &self,
        photo: &Arc<Picture>,
        zoom: f64,
        least_score: f64,
        _: Pace,
        _: &mut Cleared,
        work: &mut Work,
    ) -> Result<Vec<Detection>> {
        let (settings, workers, scale) = (&self.settings, &self.workers, self.input.scale);
        let view = &self.input.scaled(photo, zoom)?;
        let palette = (settings.head.rarity_weight > 0.0).then(|| Palette::of(&view.picture));
        let megapixels = view.size().map(f64::from).iter().product::<f64>() / scale.powi(2) / 1e6;
        let misses =
            LEAST_MISSES.max((settings.second_look.misses_per_megapixel * megapixels) as usize);
        let mut search = |view: &ScaledPicture, allowed_misses: usize| {
            let (candidates, time) =
                timed(|| peaks(&settings.first_pass, settings.head.units(), workers, view, work));
            work.first_pass += time;
            let looks = second_look::Looks { settings, workers, view, palette: palette.as_ref() };
            let (detections, time) = timed(|| looks.at(candidates?, allowed_misses, work));
            work.second_look += time;
            detections
        };
        let mut detections = search(view, misses)?;
        if settings.first_pass.again_at_half_scale {
            detections.extend(search(
                &ScaledPicture { shrink: 2 * view.shrink, ..view.clone() },
                misses / 2,
            )?);
            detections = without_duplicates(detections, DUPLICATE_SHARE, 0.0);
        }
        Ok(in_photo(detections, &view.picture, photo, least_score))
    }
}

/// Tries the network at `index`, and gives the largest input that it will get.
fn prove(settings: &Settings, index: usize, network: &Network) -> Result<Shape> {
    if index == FIRST_PASS {
        return settings.first_pass.prove(network);
    }
    let side_px = settings.second_look.crop_px as usize;
    let shape = [1, side_px, side_px, RGB_CHANNELS];
    cell::prove(network, shape, 1, |values| values == CELL_VALUES).map(|()| shape)
}
