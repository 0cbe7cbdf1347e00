//! Carries what a live search has cleared from each frame into the next, by the picture's motion.

use std::time::Instant;

use glam::DVec2;
use image::RgbImage;

use super::search::Search;
use crate::detect::Cleared;
use crate::imaging::{BBox, Features, Motion};

/// A cleared thing is looked at again after this long,
const LONGEST_S: f64 = 1.0;
/// or once the picture has moved by this share of its shorter side, since it then shows another side.
const FURTHEST_SHIFT: f64 = 0.25;
/// A thing is cleared if it scores less than this share of the alert threshold.
const CLEAR_SHARE: f64 = 0.3;

#[derive(Default)]
pub struct RecentGround {
    latest: Option<Latest>,
    cleared: Cleared,
}

struct Latest {
    features: Features,
    captured_s: f64,
    is_thermal: bool,
}

impl RecentGround {
    /// Gives what is cleared in the next frame. That is nothing, unless its ground plainly follows on.
    pub fn follow(
        &mut self,
        search: &Search,
        overview: &RgbImage,
        size_px: DVec2,
        captured_s: f64,
    ) -> &mut Cleared {
        let start = Instant::now();
        let (features, is_thermal) = (Features::of(overview, size_px), search.is_thermal);
        let step = self.latest.take().and_then(|latest| {
            let aged = (captured_s - latest.captured_s) / LONGEST_S;
            let is_alike = latest.is_thermal == is_thermal && latest.features.size_px == size_px;
            (is_alike && aged > 0.0 && aged < 1.0).then_some(())?;
            let motion = Motion::between(&latest.features, &features)?;
            motion.is_widespread.then_some((aged, motion))
        });
        match step {
            Some((aged, motion)) => {
                let shift = motion.largest_shift_px(size_px) / size_px.min_element();
                self.cleared.carry(aged.max(shift / FURTHEST_SHIFT), |bbox| {
                    BBox::around(motion.carry(bbox.centre().into()).into(), bbox.size())
                });
            }
            None => self.cleared = Cleared::below(CLEAR_SHARE * search.alert_threshold()),
        }
        self.latest = Some(Latest { features, captured_s, is_thermal });
        tracing::debug!(following = ?start.elapsed(), "followed the ground");
        &mut self.cleared
    }
}

#[cfg(test)]
mod tests {
    use image::imageops::crop_imm;

    use super::*;
    use crate::detect::{DEFAULT_MODEL, Effort, Model, Pace};
    use crate::domain::Frame;
    use crate::geo::Capture;
    use crate::imaging::{Picture, SCENE, overview, scene_people};
    use crate::infer::Kernel;
    use crate::pipeline::SearchSettings;

    #[test]
    fn following_the_ground_saves_looks_and_loses_nobody_who_steps_out_of_hiding() {
        let model = Model::load(DEFAULT_MODEL.as_ref(), Effort::Quick, Kernel::fastest()).unwrap();
        let search = Search::new(&model, 2.try_into().unwrap(), SearchSettings::merging(None));
        let (search, people) = (search.unwrap(), scene_people().unwrap());
        let scene = image::load_from_memory(SCENE).unwrap().into_rgb8();
        let is_hidden = |x: u32, y: u32| {
            people.iter().any(|person| {
                DVec2::from(person.centre()).distance([x, y].map(f64::from).into()) < 60.0
            })
        };
        let empty = RgbImage::from_fn(scene.width(), scene.height(), |x, y| {
            scene[(x, if is_hidden(x, y) { (y + 500) % scene.height() } else { y })]
        });
        let mut recent = RecentGround::default();
        // Gives the work beside a fresh search's, and how many people each of the two finds.
        let mut compare = |ground: &RgbImage, step: u32, time_s: f64| {
            let picture = Picture::from(crop_imm(ground, 13 * step, 0, 1800, 1080).to_image());
            let frame = Frame::new(picture, Capture::without_pose(""));
            let small = overview(&frame.picture).unwrap();
            let cleared = recent.follow(&search, &small, frame.size_px(), time_s);
            let results = [cleared, &mut Cleared::default()]
                .map(|cleared| search.search_at(Pace::Usual, cleared, &frame, None).unwrap());
            let found = results.each_ref().map(|result| {
                let is_found = |person: &&BBox| {
                    let middle = DVec2::from(person.centre()) - DVec2::X * f64::from(13 * step);
                    let there = BBox::around(middle.into(), person.size());
                    let mut alerts = result.detections.iter().filter(|each| search.is_alert(each));
                    alerts.any(|alert| alert.bbox.shared_area(there) > 0.0)
                };
                people.iter().filter(is_found).count()
            });
            let [followed, afresh] = results.map(|result| result.work.multiply_adds as f64);
            (followed / afresh, found)
        };
        assert_eq!(compare(&empty, 0, 0.0), (1.0, [0, 0]));
        let shares = (1..4).map(|step| compare(&empty, step, 0.1 * f64::from(step)).0);
        let mean_share = shares.sum::<f64>() / 3.0;
        assert!(mean_share < 0.85, "{mean_share}");
        let (_, [followed, afresh]) = compare(&scene, 4, 0.4);
        assert!(followed >= afresh && afresh >= 4, "{followed} and {afresh}");
        // After a pause, nothing is taken for granted.
        assert_eq!(compare(&scene, 5, 1.5).0, 1.0);
    }
}
