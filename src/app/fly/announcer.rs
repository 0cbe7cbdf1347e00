//! When to tell the pilot: at once, again in case that was lost, and then now and then.

use crate::domain::{Fault, Timer};
use crate::link::{Notice, StickNews};

const AGAIN_S: f64 = 4.0;
const REMINDER_S: f64 = 30.0;
/// For what the pilot can do nothing about in the air.
const RARE_REMINDER_S: f64 = 300.0;
/// Something that comes and goes is not news each time.
const FORGOTTEN_S: f64 = 10.0;
const READY_AGAIN_S: f64 = 60.0;

#[derive(Default)]
pub struct Announcer {
    told: Vec<Told>,
    had_station: bool,
    retold: Timer,
}

struct Told {
    notice: Notice,
    times: u32,
    told_s: f64,
    true_s: f64,
}

impl Announcer {
    /// Each with whether it is new. A station that has just come in range is told all again.
    pub fn due(
        &mut self,
        now_s: f64,
        faults: &[Fault],
        is_ready: bool,
        stick: Option<StickNews>,
        has_station: bool,
    ) -> Vec<(Notice, bool)> {
        let has_arrived = !std::mem::replace(&mut self.had_station, has_station) && has_station;
        let retells = has_arrived && self.retold.is_due(now_s, READY_AGAIN_S);
        let is_stale = |told: &Told| match told.notice {
            Notice::Ready => !is_ready && faults.iter().any(|fault| !fault.allows_ready()),
            Notice::Stick(news) => stick != Some(news),
            _ => now_s - told.true_s > FORGOTTEN_S,
        };
        self.told.retain(|told| !is_stale(told));
        // READY waits until the last fault is forgotten, so it is never the last word on one that is back.
        let is_settled = self
            .told
            .iter()
            .all(|told| !matches!(told.notice, Notice::Fault(fault) if !fault.allows_ready()));
        let notices = faults
            .iter()
            .copied()
            .map(Notice::Fault)
            .chain((is_ready && is_settled).then_some(Notice::Ready))
            .chain(stick.map(Notice::Stick));
        notices.filter_map(|notice| self.tell(now_s, notice, retells)).collect()
    }

    fn tell(&mut self, now_s: f64, notice: Notice, retells: bool) -> Option<(Notice, bool)> {
        let Some(told) = self.told.iter_mut().find(|told| told.notice.is_like(&notice)) else {
            self.told.push(Told { notice: notice.clone(), times: 1, told_s: now_s, true_s: now_s });
            return Some((notice, true));
        };
        told.true_s = now_s;
        let gap_s = match notice {
            _ if told.times == 1 || retells => AGAIN_S,
            Notice::Ready | Notice::Stick(_) => f64::INFINITY,
            Notice::Fault(
                Fault::NoLens
                | Fault::Disk
                | Fault::FootageEnded
                | Fault::LittleRoom { .. }
                | Fault::NotRecording
                | Fault::WrongLens
                | Fault::WrongDelay
                | Fault::StickFull
                | Fault::StickFailed,
            ) => RARE_REMINDER_S,
            _ => REMINDER_S,
        };
        (now_s - told.told_s >= gap_s).then(|| {
            (told.times, told.told_s) = (told.times.saturating_add(1), now_s);
            (notice, false)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fault_that_comes_and_goes_is_told_sparingly_and_ready_follows_its_end() {
        let (mut announcer, mut heard) = (Announcer::default(), Vec::new());
        for second in 0..200_u8 {
            let is_bad = (20..90).contains(&second) && second % 3 != 0;
            let faults = Vec::from_iter(is_bad.then_some(Fault::TooFast { top_m_per_s: second }));
            let due = announcer.due(second.into(), &faults, !is_bad, None, second >= 150);
            heard.extend(due.into_iter().map(|(notice, _)| (second, notice == Notice::Ready)));
        }
        let when = |ready: bool| {
            heard.iter().filter(|told| told.1 == ready).map(|told| told.0).collect::<Vec<_>>()
        };
        assert_eq!((when(false), when(true)), (vec![20, 25, 55, 85], vec![0, 4, 100, 104, 150]));
    }
}
