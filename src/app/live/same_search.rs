//! Decides whether this start goes on with the mission's search, or begins another.
//!
//! A board may not know the date, and a receiver takes a while to find its place, so the answer
//! may come well after the start.

use crate::geo::LatLon;
use crate::mission::store::LastFrame;

/// One search's flights are nearer to each other than this.
const OTHER_PLACE_M: f64 = 20_000.0;
/// A search that stops for the night goes on sooner.
const OTHER_DAY_S: f64 = 18.0 * 3600.0;
/// An autopilot is heard within this long, if there is one.
const AUTOPILOT_WAIT_S: f64 = 2.0;
/// It gives the date within this long of its place, if it ever does.
const DATE_WAIT_S: f64 = 8.0;
/// Earlier alerts wait no longer than this for a fix, since GPS may have failed in the air.
const FIX_WAIT_S: f64 = 120.0;

/// What is known of this start at one moment.
#[derive(Clone, Copy, Default)]
pub struct Whereabouts {
    pub place: Option<LatLon>,
    /// This is by GPS, or by a geotagged photo.
    pub date_s: Option<f64>,
    pub hears_autopilot: bool,
    /// A frame has come, or none will.
    pub knows_camera: bool,
    /// This is the board's own date, which may lag.
    pub clock_s: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Answer {
    Same,
    /// Nothing shows another search, and waiting for more is of no use. It may yet turn out to be one.
    PresumedSame,
    Other,
}

pub struct SameSearch {
    last: LastFrame,
    started_s: f64,
    placed_s: Option<f64>,
    pub is_presumed: bool,
}

impl SameSearch {
    pub fn new(last: LastFrame, now_s: f64) -> Self {
        SameSearch { last, started_s: now_s, placed_s: None, is_presumed: false }
    }

    /// Gives an answer when there is a new one.
    pub fn judge(&mut self, now_s: f64, here: Whereabouts) -> Option<Answer> {
        let is_later =
            |date_s: f64| self.last.taken_s.is_some_and(|last_s| date_s - last_s > OTHER_DAY_S);
        let is_far =
            self.last.place.zip(here.place).is_some_and(|(a, b)| a.distance_m(b) > OTHER_PLACE_M);
        if is_far || here.date_s.is_some_and(is_later) {
            return Some(Answer::Other);
        }
        if here.place.is_some() || self.last.place.is_none() {
            self.placed_s.get_or_insert(now_s);
        }
        if self.placed_s.is_some() && here.date_s.is_some() {
            return Some(Answer::Same);
        }
        let waited_s = now_s - self.started_s;
        let is_hopeless = !here.hears_autopilot && here.knows_camera && waited_s > AUTOPILOT_WAIT_S
            || self.placed_s.is_some_and(|placed_s| now_s - placed_s > DATE_WAIT_S)
            || waited_s > FIX_WAIT_S;
        if self.is_presumed || !is_hopeless {
            return None;
        }
        self.is_presumed = true;
        let is_other = !self.last.is_geotagged && is_later(here.clock_s);
        Some(if is_other { Answer::Other } else { Answer::PresumedSame })
    }
}

#[cfg(test)]
mod tests {
    use glam::DVec2;

    use super::*;

    const THERE: LatLon = LatLon { lat: 46.5, lon: 8.0 };

    /// The fix comes at `fix_s`. The board's clock says that no time has passed.
    fn answers(fix_s: u32, away_m: f64, later_h: Option<f64>) -> Vec<(u32, Answer)> {
        let last = LastFrame { place: Some(THERE), taken_s: Some(1.8e9), is_geotagged: false };
        let (mut question, mut all) = (SameSearch::new(last, 0.0), Vec::new());
        for second in 0..300 {
            let has_fix = second >= fix_s;
            let here = Whereabouts {
                place: has_fix.then(|| THERE.moved(away_m * DVec2::X)),
                date_s: later_h.filter(|_| has_fix).map(|hours| 1.8e9 + 3600.0 * hours),
                hears_autopilot: true,
                knows_camera: true,
                clock_s: 1.8e9,
            };
            all.extend(question.judge(second.into(), here).map(|answer| (second, answer)));
            if all.last().is_some_and(|(_, answer)| *answer != Answer::PresumedSame) {
                break;
            }
        }
        all
    }

    #[test]
    fn the_place_or_the_day_begins_a_search_and_a_night_or_a_lost_fix_does_not() {
        use Answer::*;
        assert_eq!(answers(40, 111_000.0, Some(1.0)), [(40, Other)]);
        assert_eq!(answers(40, 0.0, Some(72.0)), [(40, Other)]);
        assert_eq!(answers(40, 6000.0, Some(14.0)), [(40, Same)]);
        assert_eq!(answers(0, 0.0, None), [(9, PresumedSame)]);
        assert_eq!(answers(999, 0.0, None), [(121, PresumedSame)]);
        assert_eq!(answers(200, 111_000.0, None), [(121, PresumedSame), (200, Other)]);
    }
}
