//! How the picture moved from one frame to another, from spots that both show.

mod features;
mod similarity;

use glam::DVec2;

use super::bbox::BBox;
pub use features::Features;
pub use similarity::Similarity;

/// Chance matches seldom agree in more than five.
const LEAST_TIES: usize = 12;
const TRIALS: usize = 600;
/// Of the picture's longer side. Trees, slopes and lenses all bend the motion a little.
const TOLERANCE: f64 = 0.012;
/// Of the picture's longer side, as the root mean square about their middle.
const WIDE_SPREAD: f64 = 0.08;
const NEARBY_TIES: usize = 5;
/// A fit that moves no corner by this share of the longer side shows nothing moving.
const STILL_SHIFT: f64 = 0.003;
/// Pictures that nothing else connects need this many ties.
const PROVING_TIES: usize = 20;
/// Of the picture's longer side. Further from the ties, relief may have moved a spot by any amount.
const TIES_REACH: f64 = 0.25;
/// One thing's boxes differ in length by less than this factor.
const MOST_SIZE_RATIO: f64 = 2.0;

pub struct Motion {
    /// The same spot in the earlier and the later frame, in each one's pixels.
    pub ties: Vec<[DVec2; 2]>,
    pub overall: Similarity,
    /// If not, the ties may all lie on one thing that moves by itself, or that has a twin.
    pub is_widespread: bool,
    /// This is the later frame's longer side.
    side_px: f64,
}

impl BBox {
    /// Gives how many of its lengths `other` is from this box, if it is on its spot and of its size.
    pub fn lengths_off(self, other: BBox) -> Option<f64> {
        let [one_px, other_px] = [self, other].map(BBox::longer_side);
        let lengths =
            DVec2::from(self.centre()).distance(other.centre().into()) / one_px.min(other_px);
        (lengths <= 1.0 && one_px.max(other_px) <= MOST_SIZE_RATIO * one_px.min(other_px))
            .then_some(lengths)
    }
}

impl Motion {
    /// `None` if the frames share too little. The same frames always give the same answer.
    pub fn between(earlier: &Features, later: &Features) -> Option<Motion> {
        let (mut matches, size_px) = (earlier.matches(later), later.size_px);
        let best = Motion::fitted(&matches, size_px)?;
        if best.largest_shift_px(size_px) > STILL_SHIFT * size_px.max_element() {
            return Some(best);
        }
        // A controller's text, or a landing leg, stays where it is and may have more ties than the ground.
        matches.retain(|tie| !best.ties.contains(tie));
        let least_ties = (2 * LEAST_TIES).max(best.ties.len() / 4);
        let of_ground = |motion: &Motion| motion.is_widespread && motion.ties.len() >= least_ties;
        Motion::fitted(&matches, size_px).filter(of_ground).or(Some(best))
    }

    /// Does as `between` for any two pictures, but only if it proves that they show the same ground.
    ///
    /// What has not moved at all proves nothing: unrelated pictures may share a logo or a controller's text.
    pub fn over_same_ground(earlier: &Features, later: &Features) -> Option<Motion> {
        Motion::between(earlier, later).filter(|motion| {
            motion.is_widespread
                && motion.ties.len() >= PROVING_TIES
                && motion.largest_shift_px(later.size_px) > STILL_SHIFT * motion.side_px
        })
    }

    /// Gives the motion that these ties were kept of, which was widespread.
    pub fn of_ties(ties: Vec<[DVec2; 2]>, size_px: DVec2) -> Option<Motion> {
        let overall = Similarity::fit(&ties).filter(|_| ties.len() >= LEAST_TIES)?;
        Some(Motion { ties, overall, is_widespread: true, side_px: size_px.max_element() })
    }

    /// Gives the furthest that a corner of the picture has moved.
    pub fn largest_shift_px(&self, size_px: DVec2) -> f64 {
        let corners = [DVec2::ZERO, DVec2::X, DVec2::Y, DVec2::ONE].map(|corner| corner * size_px);
        corners
            .into_iter()
            .map(|corner| self.overall.apply(corner).distance(corner))
            .fold(0.0, f64::max)
    }

    /// Says whether the whole picture moved by less than this share of its shorter side.
    pub fn is_within(&self, share: f64, size_px: DVec2) -> bool {
        self.is_widespread && self.largest_shift_px(size_px) < share * size_px.min_element()
    }

    fn fitted(matches: &[[DVec2; 2]], size_px: DVec2) -> Option<Motion> {
        if matches.len() < LEAST_TIES {
            return None;
        }
        let tolerance_px = TOLERANCE * size_px.max_element();
        let agreeing = |fit: Similarity| {
            matches
                .iter()
                .copied()
                .filter(move |&[from, to]| fit.apply(from).distance(to) < tolerance_px)
        };
        let mut rng = fastrand::Rng::with_seed(0);
        let guesses = (0..TRIALS)
            .filter_map(|_| Similarity::fit(&[0; 2].map(|_| matches[rng.usize(..matches.len())])));
        let best = guesses
            .filter(|guess| (0.4..2.5).contains(&guess.turn.length()))
            .max_by_key(|&guess| agreeing(guess).count())?;
        let overall = Similarity::fit(&agreeing(best).collect::<Vec<_>>())?;
        let ties: Vec<_> = agreeing(overall).collect();
        let middle = ties.iter().map(|[_, to]| to).sum::<DVec2>() / ties.len() as f64;
        let variance =
            ties.iter().map(|[_, to]| to.distance_squared(middle)).sum::<f64>() / ties.len() as f64;
        let is_widespread = variance.sqrt() >= WIDE_SPREAD * size_px.max_element();
        (ties.len() >= LEAST_TIES).then_some(Motion {
            ties,
            overall,
            is_widespread,
            side_px: size_px.max_element(),
        })
    }

    /// Where a spot of the earlier frame is in the later one. Ties near it correct for relief.
    pub fn carry(&self, pixel: DVec2) -> DVec2 {
        let mut ties = self.ties.clone();
        ties.select_nth_unstable_by(NEARBY_TIES, |a, b| {
            a[0].distance_squared(pixel).total_cmp(&b[0].distance_squared(pixel))
        });
        let misfits = ties[..NEARBY_TIES].iter().map(|&[from, to]| to - self.overall.apply(from));
        self.overall.apply(pixel) + misfits.sum::<DVec2>() / NEARBY_TIES as f64
    }

    /// Gives a square as long as the thing in `bbox` is in the later frame, if ties near it say where.
    ///
    /// The ground round it must match too. Ties on the thing alone may lead to another that looks the same.
    pub fn carry_box(&self, bbox: BBox) -> Option<BBox> {
        let middle = self.carry(bbox.centre().into());
        let distances_px = || self.ties.iter().map(|[_, to]| to.distance(middle));
        let near = distances_px().filter(|&px| px <= TIES_REACH * self.side_px);
        let length_px = bbox.longer_side() * self.overall.turn.length();
        let on_ground = distances_px().filter(|&px| px > length_px);
        (near.count() >= NEARBY_TIES && on_ground.count() >= LEAST_TIES)
            .then(|| BBox::around(middle.into(), [length_px; 2]))
    }
}

#[cfg(test)]
mod tests {
    use image::RgbImage;

    use super::*;

    /// 600 by 400 pixels of the demo scene, seen through `to_scene`.
    fn features(scene: &RgbImage, to_scene: Similarity) -> Features {
        let pixel = |x: u32, y: u32| {
            let at = to_scene.apply(DVec2::new(x.into(), y.into()));
            image::imageops::interpolate_bilinear(scene, at.x as f32, at.y as f32).unwrap()
        };
        Features::of(
            &crate::imaging::overview(&RgbImage::from_fn(600, 400, pixel).into()).unwrap(),
            DVec2::new(600.0, 400.0),
        )
    }

    #[test]
    fn any_turn_and_shift_is_recovered_and_other_ground_gives_none() {
        let scene = image::open(crate::needs::in_repository("models/demo/synthetic-scene.jpg"))
            .unwrap()
            .into_rgb8();
        let looking_at = |x: f64, y: f64, turn_deg: f64| {
            let turn = DVec2::from_angle(turn_deg.to_radians());
            Similarity { turn, shift: DVec2::new(x, y) - turn.rotate(DVec2::new(300.0, 200.0)) }
        };
        let first = looking_at(500.0, 500.0, 0.0);
        for turn_deg in [0.0, 7.0, 90.0, 180.0, 222.0] {
            let second = looking_at(640.0, 590.0, turn_deg);
            let motion =
                Motion::between(&features(&scene, first), &features(&scene, second)).unwrap();
            let spot = DVec2::new(400.0, 260.0);
            assert!(
                second.apply(motion.carry(spot)).distance(first.apply(spot)) < 3.0,
                "{turn_deg}"
            );
        }
        assert!(
            Motion::between(
                &features(&scene, first),
                &features(&scene, looking_at(1500.0, 500.0, 0.0))
            )
            .is_none()
        );
    }
}
