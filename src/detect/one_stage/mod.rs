//! Other people's detectors, and the paper's: one network over overlapping tiles, giving raw boxes.

mod anchors;
mod head;
mod tiling;
mod trial;

use std::sync::Arc;

use anyhow::Result;

use super::cleared::Cleared;
use super::common_keys::{Input, Range};
use super::design::{Design, NetworkSource};
use super::detector::{Detector, Work, in_photo};
use super::pace::Pace;
use super::region::Region;
use super::workers::Workers;
use crate::domain::{Detection, timed};
use crate::imaging::Picture;
use crate::infer::{Network, Output, Shape};
pub use head::Head;
pub use tiling::Tiling;

/// As in the paper's experiments. Past it the weakest go, which bounds the time that merging takes.
const MAX_BOXES: usize = 100_000;

#[derive(Clone, Debug)]
pub struct Settings {
    pub network: Tiling,
    pub head: Head,
}

impl Design for Settings {
    fn files(&self) -> Vec<&str> {
        vec![&self.network.file]
    }

    fn ranges(&self) -> Vec<Range> {
        [self.network.ranges(), self.head.ranges()].concat()
    }

    fn load(&self, source: &NetworkSource) -> Result<(Network, Shape)> {
        let network = Network::load_foreign(source.onnx, self.network.normalization())?;
        let shape = trial::prove(self, source.folder, source.input.bits, &network)?;
        Ok((network, shape))
    }

    fn detector(&self, input: Input, workers: Workers) -> Box<dyn Detector> {
        Box::new(OneStage { settings: self.clone(), input, workers })
    }
}

struct OneStage {
    settings: Settings,
    input: Input,
    workers: Workers,
}

impl Detector for OneStage {
    fn detect(
        &self,
        photo: &Arc<Picture>,
        zoom: f64,
        least_score: f64,
        _: Pace,
        _: &mut Cleared,
        work: &mut Work,
    ) -> Result<Vec<Detection>> {
        let (settings, workers, view) =
            (&self.settings, &self.workers, &self.input.scaled(photo, zoom)?);
        let (head, shrink) = (Arc::new(settings.head.clone()), f64::from(view.shrink));
        let tiles = settings.network.tiles(view.size());
        let share = MAX_BOXES.div_ceil(tiles.len().max(1));
        let read = move |outputs: &[Output], tile: Region| {
            let mut detections =
                head.read(outputs, [tile.width, tile.height])?.detections(least_score);
            if detections.len() > share {
                detections.sort_by(|a, b| b.score.total_cmp(&a.score));
                detections.truncate(share);
            }
            for Detection { bbox, .. } in &mut detections {
                *bbox = bbox.shifted([tile.left as f64, tile.top as f64]).scaled(shrink);
            }
            Ok(detections)
        };
        let (detections, time) = timed(|| workers.run(0, view, &tiles, read));
        work.first_pass += time;
        Ok(in_photo(detections?.concat(), &view.picture, photo, least_score))
    }
}
