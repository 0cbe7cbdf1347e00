//! Knows an alert's spot again by the ground round it, in a picture that no chain of motion leads to.

use std::cmp::Reverse;
use std::sync::{Arc, OnceLock};

use glam::DVec2;

use crate::imaging::{BBox, Features, Motion};

/// This bounds the memory. The spots that were seen longest ago are forgotten.
const MOST_SPOTS: usize = 512;
/// This bounds the time. A frame is matched in full with only this many pictures.
const MOST_TRIES: usize = 4;
/// So many corners round a picture's sightings say which pictures are worth a try.
const NEARBY_CORNERS: usize = 96;
/// Pictures this close together, in a video or among photos, show one moment.
const NEIGHBOURS_WITHIN_S: f64 = 10.0;
const NEIGHBOURS_WITHIN_PHOTOS: usize = 2;

/// The small copy of a frame that has sightings.
///
/// It is matched from the JPEG that the mission keeps, so that a resumed scan finds the same.
pub struct Overview {
    jpeg: Vec<u8>,
    size_px: DVec2,
    source: usize,
    video_s: Option<f64>,
    boxes: Vec<BBox>,
    /// Most frames are never matched, so these wait until they are needed.
    features: OnceLock<Option<Corners>>,
}

struct Corners {
    all: Features,
    round_boxes: Features,
}

impl Overview {
    /// `video_s` is its time in a video, and `boxes` are its sightings'.
    pub fn new(
        jpeg: Vec<u8>,
        size_px: DVec2,
        source: usize,
        video_s: Option<f64>,
        boxes: Vec<BBox>,
    ) -> Arc<Self> {
        Arc::new(Overview { jpeg, size_px, source, video_s, boxes, features: OnceLock::new() })
    }

    fn corners(&self) -> Option<&Corners> {
        let find = || {
            let all = Features::of_jpeg(&self.jpeg, self.size_px)?;
            Some(Corners { round_boxes: all.nearest(&self.boxes, NEARBY_CORNERS), all })
        };
        self.features.get_or_init(find).as_ref()
    }

    fn is_neighbour_of(&self, other: &Overview) -> bool {
        match (self.video_s, other.video_s, self.source.abs_diff(other.source)) {
            (Some(one_s), Some(other_s), 0) => (one_s - other_s).abs() <= NEIGHBOURS_WITHIN_S,
            (None, None, 1..=NEIGHBOURS_WITHIN_PHOTOS) => true,
            _ => false,
        }
    }
}

struct Spot {
    alert_id: usize,
    bbox: BBox,
    overview: Arc<Overview>,
}

/// A sighting that lies on an alert's spot, and is of that thing's size.
pub struct Recognised {
    pub sighting_index: usize,
    pub alert_id: usize,
    /// It is this many box lengths from the spot, and at most 1.
    pub lengths_off: f64,
    /// The two pictures were taken moments apart, so nobody has come in between.
    pub is_same_moment: bool,
}

/// The latest comes last.
#[derive(Default)]
pub struct Spots(Vec<Spot>);

impl Spots {
    /// Each alert keeps its latest picture, and the earlier one that shows the most ground round it.
    pub fn remember(&mut self, alert_id: usize, bbox: BBox, overview: &Arc<Overview>) {
        let off_middle = |spot: &Spot| {
            (DVec2::from(spot.bbox.centre()) / spot.overview.size_px - 0.5).abs().max_element()
        };
        let earlier = self.0.extract_if(.., |spot| spot.alert_id == alert_id);
        let kept = earlier.min_by(|a, b| off_middle(a).total_cmp(&off_middle(b)));
        self.0.extend(kept.into_iter().chain([Spot {
            alert_id,
            bbox,
            overview: overview.clone(),
        }]));
        self.0.drain(..self.0.len().saturating_sub(MOST_SPOTS));
    }

    /// Tries the sightings of `overview` against the alerts that they `may_be`, by index and id.
    pub fn recognise(
        &self,
        overview: &Overview,
        may_be: impl Fn(usize, usize) -> bool,
    ) -> Vec<Recognised> {
        let mut pairs: Vec<(usize, &Spot)> = Vec::new();
        for spot in self.0.iter().rev() {
            let indices = (0..overview.boxes.len()).filter(|&index| may_be(index, spot.alert_id));
            pairs.extend(indices.map(|index| (index, spot)));
        }
        let mut pictures: Vec<&Arc<Overview>> = Vec::new();
        for (_, spot) in &pairs {
            if !pictures.iter().any(|picture| Arc::ptr_eq(picture, &spot.overview)) {
                pictures.push(&spot.overview);
            }
        }
        if pictures.len() > MOST_TRIES {
            pictures.sort_by_cached_key(|picture| {
                let both = picture.corners().zip(overview.corners());
                Reverse(both.map(|(then, now)| then.round_boxes.matches(&now.round_boxes).len()))
            });
        }

        let (mut found, mut tries) = (Vec::<Recognised>::new(), 0);
        for picture in pictures {
            let is_open = |&&(index, spot): &&(usize, &Spot)| {
                Arc::ptr_eq(&spot.overview, picture)
                    && found.iter().all(|found| found.sighting_index != index)
            };
            let open: Vec<_> = pairs.iter().filter(is_open).collect();
            if open.is_empty() || tries == MOST_TRIES {
                continue;
            }
            tries += 1;
            let both = picture.corners().zip(overview.corners());
            let motion = both.and_then(|(then, now)| Motion::over_same_ground(&then.all, &now.all));
            found.extend(open.into_iter().filter_map(|&(sighting_index, spot)| {
                let carried = motion.as_ref()?.carry_box(spot.bbox)?;
                Some(Recognised {
                    sighting_index,
                    alert_id: spot.alert_id,
                    lengths_off: carried.lengths_off(overview.boxes[sighting_index])?,
                    is_same_moment: picture.is_neighbour_of(overview),
                })
            }));
        }
        found
    }
}
