//! A flight's own check, for the ground's page. `sarspot check` cannot run while the flight holds the camera.

use anyhow::anyhow;

use super::stick::StickState;
use crate::app::check::{
    CheckResult, RecordingRate, finding, judge_autopilot, judge_camera, judge_lens, judge_room,
    judge_speed, picture_of,
};
use crate::app::live::Health;
use crate::domain::{Fault, Timer};
use crate::input::pose::Autopilot;
use crate::link::{Finding, Grade, Outbox};

/// A camera needs this long to start, and to settle its exposure.
const START_S: f64 = 5.0;
const LOOK_PERIOD_S: f64 = 1.0;
/// A result that comes and goes must not keep the radio busy.
const LEAST_PERIOD_S: f64 = 10.0;

pub struct OwnCheck {
    started_s: f64,
    looked: Timer,
    offered: Timer,
    /// The last report had these.
    grades: Vec<Grade>,
}

/// This is all that a check goes by.
pub struct Observed<'a> {
    pub health: &'a Health,
    pub autopilot: &'a Autopilot,
    pub faults: &'a [Fault],
    pub stick: StickState,
}

impl OwnCheck {
    pub fn new(now_s: f64) -> Self {
        OwnCheck {
            started_s: now_s,
            looked: Timer::default(),
            offered: Timer::default(),
            grades: Vec::new(),
        }
    }

    /// It checks when a ground is first heard, whenever one asks, and when a result changes before take-off.
    pub fn tend(&mut self, now_s: f64, observed: &Observed, outbox: &mut Outbox) {
        if now_s < self.started_s + START_S
            || !outbox.hears_receiver(now_s)
            || !self.looked.is_due(now_s, LOOK_PERIOD_S)
        {
            return;
        }
        let findings = observed.findings(now_s, outbox.hears_station(now_s));
        let grades: Vec<Grade> = findings.iter().map(|found| found.grade).collect();
        let may_renew = !observed.autopilot.is_armed(now_s)
            && !self.offered.is_within(now_s, LEAST_PERIOD_S)
            && !outbox.check.is_on_its_way(now_s);
        if self.grades.is_empty()
            || outbox.check.is_wanted_again
            || may_renew && grades != self.grades
        {
            outbox.offer_check(findings, picture_of(observed.health.last_seen.as_ref()));
            self.grades = grades;
            self.offered.start(now_s);
        }
    }
}

impl Observed<'_> {
    fn findings(&self, now_s: f64, has_station: bool) -> Vec<Finding> {
        use CheckResult::{Doubtful, Good};
        let Observed { health, autopilot, faults, stick } = *self;
        let (seen, good) = (health.last_seen.as_ref(), |words: &str| Ok(Good(words.to_owned())));
        let rate = (seen.zip(health.period_s))
            .map(|(seen, period_s)| RecordingRate { frame_bytes: seen.recording_bytes, period_s });
        let model = seen.map(|seen| {
            let slowed = faults.iter().find(|fault| matches!(fault, Fault::Hot | Fault::LowPower));
            let words = format!("{} is running", seen.model_name);
            Ok(slowed.map(|fault| Doubtful(format!("{words}; {fault}"))).unwrap_or(Good(words)))
        });
        let disk = match health.room_bytes {
            _ if health.has_disk_failed => Err(anyhow!("{}", Fault::Disk)),
            Some(room_bytes) => {
                judge_room("the board", room_bytes, rate, "put in a stick, and let it copy")
            }
            None => good("no frames are recorded"),
        };
        let stick = match stick {
            StickState::Absent => Some(good("none is in, so the flight stays on the board")),
            StickState::Working { room_bytes, .. } => {
                Some(judge_room("it", room_bytes, rate, "delete earlier flights from it"))
            }
            _ => stick.fault().map(|fault| Ok(Doubtful(fault.to_string()))),
        };
        let pose = if health.is_geotagged {
            good("the photos have their own poses")
        } else {
            judge_autopilot(autopilot, now_s)
        };
        let radio = match has_station {
            true => good("it hears this ground and the pilot's station"),
            false => Ok(Doubtful("it hears this ground, but not the pilot's station".to_owned())),
        };
        let results = [
            ("camera", Some(judge_camera(seen, faults))),
            ("lens", seen.map(|seen| Ok(judge_lens(seen, faults)))),
            ("model", model),
            (
                "speed",
                seen.zip(health.period_s)
                    .map(|(seen, period_s)| Ok(judge_speed(seen, period_s.recip()))),
            ),
            ("disk", Some(disk)),
            ("stick", stick),
            ("autopilot", Some(pose)),
            ("radio", Some(radio)),
        ];
        results.into_iter().filter_map(|(part, result)| Some(finding(part, result?))).collect()
    }
}
