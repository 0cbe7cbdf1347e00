//! Finds how far a laptop's clock is ahead of a log's, from when its pictures moved and when the aircraft did.

use super::clock_offset::ClockOffset;
use super::flight_log::{FlightLog, Series};

/// Every time zone is a whole number of these from UTC.
const ZONE_STEP_S: f64 = 900.0;
const ZONE_STEPS: i32 = 56;
/// A clock that has gone unset for months is still within this of some zone.
const MOST_DRIFT_S: f64 = 120.0;
const STEP_S: f64 = 0.25;
const MOST_SAMPLES: usize = 2000;
const LEAST_SAMPLES: f64 = 30.0;
const LEAST_CORRELATION: f64 = 0.8;
/// Another offset whose score is within this of the best is as likely.
const AS_GOOD: f64 = 0.04;
const MOST_ERROR_S: f64 = 3.0;
/// Near the ground, a height from the launch point says little.
const LEAST_HEIGHT_M: f64 = 5.0;

/// Each shift is a time on the laptop's clock, and how fast the picture was moving then.
///
/// It gives `None` unless just one offset fits. A steady flight fits any.
pub fn find_offset_by_motion(log: &FlightLog, shifts: &[(f64, f64)]) -> Option<ClockOffset> {
    let ([first_s, last_s], expected) = (log.span_s()?, expected_shifts(log));
    let shifts = Series::new(shifts.to_vec());
    let tried = |ahead_s: f64| {
        let [from, to] = [first_s, last_s]
            .map(|end_s| shifts.samples().partition_point(|shift| shift.0 < end_s + ahead_s));
        let stride = (to - from) / MOST_SAMPLES + 1;
        let pairs =
            shifts.samples()[from..to].iter().step_by(stride).filter_map(|&(taken_s, seen)| {
                expected
                    .around(taken_s - ahead_s)
                    .map(|(from, to, share)| [seen, from + share * (to - from)])
            });
        correlation(pairs).map(|(fit, count)| (ahead_s, fit, count * stride as f64))
    };
    let drifts = (MOST_DRIFT_S / STEP_S) as i32;
    let near = |zone: i32| {
        (-drifts..=drifts).map(move |step| f64::from(zone) * ZONE_STEP_S + f64::from(step) * STEP_S)
    };
    let fits: Vec<_> = (-ZONE_STEPS..=ZONE_STEPS).flat_map(near).filter_map(tried).collect();
    // A short overlap may fit by chance.
    let most = fits.iter().map(|fit| fit.2).fold(0.0, f64::max);
    let score = |&(_, fit, count): &(f64, f64, f64)| fit * (count / most).sqrt();
    let best = fits.iter().max_by(|a, b| score(a).total_cmp(&score(b)))?;
    let rivals = fits.iter().filter(|fit| score(fit) >= score(best) - AS_GOOD);
    let error_s = rivals.map(|fit| (fit.0 - best.0).abs()).fold(0.0, f64::max);
    (best.1 >= LEAST_CORRELATION && error_s <= MOST_ERROR_S)
        .then_some(ClockOffset { ahead_s: best.0, error_s: Some(error_s + STEP_S) })
}

/// The picture moves as the aircraft's speed over its height.
fn expected_shifts(log: &FlightLog) -> Series<f64> {
    let mut times_s: Vec<f64> = log.poses.samples().iter().map(|sample| sample.0).collect();
    times_s.dedup_by(|later, earlier| *later - *earlier < STEP_S);
    let at = |time_s: f64| {
        let [from, to] = [-0.5, 0.5].map(|by_s| log.poses.pose_at(time_s + by_s));
        let (from, to) = from.zip(to)?;
        let height_m = to.heights.above_ground_m.or(to.heights.above_launch_m).unwrap_or(0.0);
        Some((time_s, from.place.distance_m(to.place) / height_m.max(LEAST_HEIGHT_M)))
    };
    Series::new(times_s.into_iter().filter_map(at).collect())
}

/// Gives Pearson's coefficient and the number of pairs, if there are enough and both sides vary.
fn correlation(pairs: impl Iterator<Item = [f64; 2]>) -> Option<(f64, f64)> {
    let [count, a, b, aa, bb, ab] = pairs.fold([0.0; 6], |sums, [a, b]| {
        let terms = [1.0, a, b, a * a, b * b, a * b];
        std::array::from_fn(|index| sums[index] + terms[index])
    });
    let spreads = [count * aa - a * a, count * bb - b * b];
    // Each must vary by a tenth of its mean.
    let varies = spreads[0] > 0.01 * a * a && spreads[1] > 0.01 * b * b;
    (count >= LEAST_SAMPLES && varies)
        .then(|| ((count * ab - a * b) / (spreads[0] * spreads[1]).sqrt(), count))
}

#[cfg(test)]
mod tests {
    use glam::dvec2;

    use super::*;
    use crate::geo::{LatLon, Pose};

    #[test]
    fn stops_and_starts_give_the_zone_and_the_drift_and_an_even_flight_gives_none() {
        for seed in 0..12 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let ahead_s = ZONE_STEP_S * f64::from(rng.i8(-48..56)) + 200.0 * (rng.f64() - 0.5);
            let uneven: Vec<f64> = (0..30).map(|_| 10.0 * rng.f64()).collect();
            let mut found = |speeds: &[f64]| {
                let (mut flown_m, speed) = (0.0, |step: usize| speeds[step / 20 % speeds.len()]);
                let pose = |step: usize| {
                    let place = LatLon { lat: 46.5, lon: 8.0 }.moved(dvec2(flown_m, 0.0));
                    flown_m += speed(step) / 4.0;
                    (step as f64 / 4.0, Pose::at(place))
                };
                let log = FlightLog::of(Series::new((0..600).map(pose).collect()));
                let seen = |step: usize| {
                    (step as f64 / 4.0 + ahead_s, speed(step) * (0.9 + 0.2 * rng.f64()))
                };
                find_offset_by_motion(&log, &(60..540).map(seen).collect::<Vec<_>>())
            };
            let offset = found(&uneven).unwrap();
            assert!(
                (offset.ahead_s - ahead_s).abs() <= offset.error_s.unwrap(),
                "seed {seed}: {offset:?}"
            );
            assert!(found(&[8.0]).is_none() && found(&[8.0, 8.0, 0.0]).is_none(), "seed {seed}");
        }
    }
}
