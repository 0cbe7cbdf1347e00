//! Finds how far a camera's clock is ahead of a log's, from where or when its pictures were taken.

use glam::DVec2;

use super::flight_log::{FlightLog, Series};
use crate::geo::LatLon;

/// Beyond this, a picture's own place and the log's do not match at all.
const MISMATCH_M: f64 = 15.0;
/// Another offset that fits within this much of the best, for each picture, is as likely.
const AS_GOOD_M: f64 = 1.5;
const MOST_ERROR_S: f64 = 3.0;
/// A camera's clock counts whole seconds, so two of its stamps may be this far out of step.
const TRIGGER_TOLERANCE_S: f64 = 1.0;
const LEAST_TRIGGERS: usize = 3;
const ANCHORS: usize = 8;

/// A picture's time on the camera's clock.
#[derive(Clone, Copy)]
pub struct Stamp {
    pub taken_s: f64,
    /// The camera's own receiver gave this.
    pub place: Option<LatLon>,
    pub is_still: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct ClockOffset {
    pub ahead_s: f64,
    /// This is `None` if nothing ties the two clocks, so that a frame may be from any moment of the log.
    pub error_s: Option<f64>,
}

/// Also gives what it was found from. It gives `None` unless just one offset fits.
pub fn find_clock_offset(log: &FlightLog, stamps: &[Stamp]) -> Option<(ClockOffset, &'static str)> {
    let of_triggers = by_triggers(log, stamps).map(|offset| (offset, "the log's camera triggers"));
    by_places(log, stamps).map(|offset| (offset, "the pictures' own positions")).or(of_triggers)
}

fn anchors<T>(all: &[T]) -> impl Iterator<Item = &T> {
    all.iter().step_by(all.len().div_ceil(ANCHORS).max(1))
}

fn by_places(log: &FlightLog, stamps: &[Stamp]) -> Option<ClockOffset> {
    let origin = log.poses.samples().first()?.1.place;
    let placed: Vec<(f64, DVec2)> = stamps
        .iter()
        .filter_map(|stamp| Some((stamp.taken_s, origin.offset_to(stamp.place?))))
        .collect();
    let mut thinned = log.poses.samples().to_vec();
    thinned.dedup_by(|later, earlier| later.0 - earlier.0 < 0.2);
    let track = Series::new(
        thinned.iter().map(|(time_s, pose)| (*time_s, origin.offset_to(pose.place))).collect(),
    );
    // A picture that fits exactly is worth `MISMATCH_M`, and one from another flight nothing.
    let worths = |ahead_s: f64| {
        let track = &track;
        placed.iter().filter_map(move |&(taken_s, spot_m)| {
            let (from, to, share) = track.around(taken_s - ahead_s)?;
            Some(MISMATCH_M - from.lerp(*to, share).distance(spot_m).min(MISMATCH_M))
        })
    };
    let tried = |ahead_s: f64| (ahead_s, worths(ahead_s).sum::<f64>());
    let candidates: Vec<(f64, f64)> = anchors(&placed)
        .flat_map(|&(taken_s, spot_m)| {
            let near = track
                .samples()
                .iter()
                .filter(move |(_, logged_m)| logged_m.distance(spot_m) < 2.0 * MISMATCH_M);
            near.map(move |(time_s, _)| tried(taken_s - time_s))
        })
        .collect();
    let better = |a: &(f64, f64), b: &(f64, f64)| a.1.total_cmp(&b.1);
    let (rough_s, _) = candidates.iter().copied().max_by(better)?;
    let (ahead_s, best) =
        (-150..=150).map(|step| tried(rough_s + f64::from(step) / 100.0)).max_by(better)?;
    let in_log = worths(ahead_s).count() as f64;
    let rivals = candidates.iter().filter(|(_, worth)| *worth >= best - AS_GOOD_M * in_log);
    let error_s = rivals.map(|(own_s, _)| (own_s - ahead_s).abs()).fold(0.0, f64::max);
    let fits = best >= MISMATCH_M / 2.0 * in_log && in_log >= placed.len().min(3) as f64;
    (fits && error_s <= MOST_ERROR_S).then_some(ClockOffset { ahead_s, error_s: Some(error_s) })
}

fn by_triggers(log: &FlightLog, stamps: &[Stamp]) -> Option<ClockOffset> {
    let stills_s: Vec<f64> =
        stamps.iter().filter(|stamp| stamp.is_still).map(|stamp| stamp.taken_s).collect();
    let triggers = log.triggers.samples();
    // These are how far each photo is from its nearest trigger, for those that have one.
    let misfits_s = |ahead_s: f64| {
        stills_s.iter().filter_map(move |taken_s| {
            let time_s = taken_s - ahead_s;
            let after = triggers.partition_point(|(own_s, _)| *own_s < time_s);
            let beside =
                triggers[after.saturating_sub(1)..].iter().take(2).map(|(own_s, _)| time_s - own_s);
            beside
                .min_by(|a, b| a.abs().total_cmp(&b.abs()))
                .filter(|own_s| own_s.abs() <= TRIGGER_TOLERANCE_S)
        })
    };
    let tried = |rough_s: f64| {
        let ahead_s =
            rough_s + misfits_s(rough_s).sum::<f64>() / misfits_s(rough_s).count().max(1) as f64;
        (
            ahead_s,
            misfits_s(ahead_s).filter(|own_s| own_s.abs() <= 0.65 * TRIGGER_TOLERANCE_S).count(),
        )
    };
    let candidates: Vec<(f64, usize)> = anchors(&stills_s)
        .flat_map(|taken_s| triggers.iter().map(move |(time_s, _)| taken_s - time_s))
        .map(tried)
        .collect();
    let most = candidates.iter().map(|&(_, matched)| matched).max()?;
    let best =
        || candidates.iter().filter(|&&(_, matched)| matched == most).map(|&(ahead_s, _)| ahead_s);
    let (low_s, high_s) = (best().reduce(f64::min)?, best().reduce(f64::max)?);
    let fits = most >= LEAST_TRIGGERS && 5 * most >= 4 * stills_s.len().min(triggers.len());
    (fits && high_s - low_s < TRIGGER_TOLERANCE_S)
        .then_some(ClockOffset { ahead_s: f64::midpoint(low_s, high_s), error_s: Some(0.0) })
}

#[cfg(test)]
mod tests {
    use glam::dvec2;

    use super::*;
    use crate::geo::Pose;

    const START: LatLon = LatLon { lat: 46.55, lon: 7.98 };

    /// It flies lanes of 200 m at 8 m/s, 30 m apart.
    fn place_at(time_s: f64) -> LatLon {
        let (lane, along_m) = ((time_s / 25.0).floor(), 8.0 * (time_s % 25.0));
        START.moved(dvec2(if lane % 2.0 == 0.0 { along_m } else { 200.0 - along_m }, 30.0 * lane))
    }

    fn log_with(triggers_s: &[f64]) -> FlightLog {
        let poses = (0..1500)
            .map(|step| f64::from(step) / 5.0)
            .map(|time_s| (time_s, Pose::at(place_at(time_s))));
        let triggers = Series::new(triggers_s.iter().map(|&time_s| (time_s, 0.2)).collect());
        FlightLog { triggers, ..FlightLog::of(Series::new(poses.collect())) }
    }

    #[test]
    fn any_zone_and_drift_is_found_from_places_or_triggers_or_else_none_is_claimed() {
        for seed in 0..40 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let ahead_s = 900.0 * f64::from(rng.i8(-48..56)) + 200.0 * rng.f64();
            let (period_s, jitter_s) = (2.0 + 3.0 * rng.f64(), [0.0, 1.0][seed as usize % 2]);
            let times_s: Vec<f64> =
                (0..40).map(|at| 20.0 + period_s * f64::from(at) + jitter_s * rng.f64()).collect();
            let stamps = |has_places: bool| {
                let stamp = |&time_s: &f64| Stamp {
                    taken_s: (time_s + ahead_s).floor() + 0.5,
                    place: has_places.then(|| place_at(time_s).moved(dvec2(2.0, -1.0))),
                    is_still: true,
                };
                times_s.iter().map(stamp).collect::<Vec<_>>()
            };
            for (log, stamps) in
                [(log_with(&[]), stamps(true)), (log_with(&times_s), stamps(false))]
            {
                let found =
                    find_clock_offset(&log, &stamps).map(|(offset, _)| offset.ahead_s - ahead_s);
                assert!(found.is_some_and(|error_s| error_s.abs() < 0.5), "seed {seed}: {found:?}");
            }
            assert!(find_clock_offset(&log_with(&[]), &stamps(false)).is_none());
            // Some photos of an even run could be any of its triggers.
            assert!(
                jitter_s > 0.0
                    || find_clock_offset(&log_with(&times_s), &stamps(false)[5..20]).is_none()
            );
        }
    }
}
