//! Decides what is wrong, from what the other threads last did. It never looks healthy while blind.

use super::camera_loop::CameraState;
use super::frame_condition::FrameCondition;
use super::recorder::minutes_that_fit;
use super::seen_frame::SeenFrame;
use crate::domain::Fault;
use crate::link::Status;

/// A symptom that passes sooner is a glitch.
const LASTING_S: f64 = 2.5;
const CAMERA_SILENT_S: f64 = 5.0;
const SEARCH_SILENT_S: f64 = 8.0;
/// Cameras and autopilots take a moment to start.
const START_S: f64 = 3.0;
/// With less room than this, a flight on one battery may not fit.
pub const ENOUGH_MINUTES: f64 = 20.0;

pub struct Health {
    /// As `--fps` sets it.
    least_period_s: f64,
    pub has_disk_failed: bool,
    pub alerts_held: u32,
    pub alerts_unstored: usize,
    /// This much is left for recorded frames. It is `None` if none are wanted.
    pub room_bytes: Option<u64>,
    /// Until this is true, the mission may yet turn out to be the last search's.
    pub is_search_settled: bool,
    pub last_seen: Option<SeenFrame>,
    recording_bytes: u64,
    started_s: f64,
    frames: u32,
    searched_s: Option<f64>,
    pub period_s: Option<f64>,
    /// From a frame's exposure to the end of its search.
    effort_s: f64,
    pub is_geotagged: bool,
    /// Of the last frame, each with since when.
    symptoms: Vec<(Fault, f64)>,
}

impl Health {
    pub fn new(now_s: f64, least_period_s: f64) -> Self {
        Health {
            least_period_s,
            has_disk_failed: false,
            alerts_held: 0,
            alerts_unstored: 0,
            room_bytes: None,
            is_search_settled: false,
            last_seen: None,
            recording_bytes: 0,
            started_s: now_s,
            frames: 0,
            searched_s: None,
            period_s: None,
            effort_s: 0.0,
            is_geotagged: false,
            symptoms: Vec::new(),
        }
    }

    pub fn frame_searched(&mut self, now_s: f64, condition: &FrameCondition, seen: SeenFrame) {
        if let Some(gap_s) = self.searched_s.replace(now_s).map(|last_s| now_s - last_s) {
            self.period_s =
                Some(self.period_s.map_or(gap_s, |period_s| 0.7 * period_s + 0.3 * gap_s));
        }
        (self.frames, self.effort_s, self.is_geotagged) =
            (self.frames.saturating_add(1), now_s - condition.captured_s, condition.is_geotagged);
        self.recording_bytes = self.recording_bytes.max(seen.recording_bytes);
        self.last_seen = Some(seen);
        let since_s = |new: Fault| {
            self.symptoms
                .iter()
                .find(|(old, _)| old.is_like(new))
                .map_or(now_s, |&(_, since_s)| since_s)
        };
        self.symptoms =
            condition.symptoms.iter().map(|&symptom| (symptom, since_s(symptom))).collect();
    }

    /// The faults, and whether it is known to be fit to search.
    pub fn judge(
        &self,
        now_s: f64,
        camera: &CameraState,
        pose: Option<Fault>,
        board: &[Fault],
    ) -> (Vec<Fault>, bool) {
        let (start_s, has_started) = (self.started_s + START_S, now_s > self.started_s + START_S);
        let is_silent = now_s - camera.last_frame_s.unwrap_or(start_s)
            > CAMERA_SILENT_S.max(1.5 * self.least_period_s);
        let idle_s = now_s - self.searched_s.unwrap_or(start_s);
        let blindness = if camera.has_ended {
            Some(Fault::FootageEnded)
        } else if camera.trouble.is_some() || camera.is_live && is_silent {
            Some(Fault::NoCamera)
        } else {
            (idle_s > SEARCH_SILENT_S.max(2.0 * (self.effort_s + self.least_period_s)))
                .then_some(Fault::SearchStalled)
        };
        // After a pause the last frame's symptoms are stale.
        let lasting = self
            .symptoms
            .iter()
            .filter(|(_, since_s)| blindness.is_none() && now_s - since_s >= LASTING_S);
        let pose = pose.filter(|_| !self.is_geotagged);
        let faults: Vec<Fault> = (blindness.into_iter().chain(lasting.map(|&(fault, _)| fault)))
            .chain(pose.filter(|_| has_started))
            .chain(self.has_disk_failed.then_some(Fault::Disk).or_else(|| self.lack_of_room()))
            .chain(board.iter().copied())
            .collect();
        let mut doubts =
            faults.iter().chain(&pose).chain(self.symptoms.iter().map(|(symptom, _)| symptom));
        // One frame cannot show that a camera is frozen.
        let is_ready =
            self.frames > u32::from(camera.is_live) && doubts.all(|doubt| doubt.allows_ready());
        (faults, is_ready)
    }

    fn lack_of_room(&self) -> Option<Fault> {
        let room_bytes = self.room_bytes?;
        if room_bytes == 0 {
            return Some(Fault::NotRecording);
        }
        let minutes = minutes_that_fit(room_bytes, self.recording_bytes, self.period_s?);
        (minutes < ENOUGH_MINUTES).then_some(Fault::LittleRoom { minutes: minutes as u8 })
    }

    /// The counts only.
    pub fn status(&self, camera: &CameraState) -> Status {
        Status {
            frames_searched: self.frames,
            frames_skipped: camera.skipped,
            frame_period_ms: (1e3 * self.period_s.unwrap_or(0.0)) as u32,
            alerts_held: self.alerts_held,
            ..Status::default()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The faults at each second, with frames at two a second that show `symptoms` from second 10
    /// to `until_s`, and a camera and a search that each go on until the given time.
    fn faults(
        symptoms: &[Fault],
        until_s: f64,
        camera_s: f64,
        search_s: f64,
    ) -> Vec<(Vec<Fault>, bool)> {
        let (mut health, mut camera) =
            (Health::new(0.0, 0.0), CameraState { is_live: true, ..CameraState::default() });
        let second = |step: u32| {
            let now_s = f64::from(step) / 2.0;
            camera.last_frame_s = Some(now_s.min(camera_s)).filter(|_| camera_s > 0.0);
            if now_s < camera_s.min(search_s) {
                let symptoms =
                    if (10.0..until_s).contains(&now_s) { symptoms.to_vec() } else { Vec::new() };
                health.frame_searched(
                    now_s,
                    &FrameCondition {
                        captured_s: now_s - 0.4,
                        symptoms,
                        ..FrameCondition::default()
                    },
                    SeenFrame::default(),
                );
            }
            step.is_multiple_of(2).then(|| health.judge(now_s, &camera, None, &[]))
        };
        (0..60).filter_map(second).collect()
    }

    #[test]
    fn each_way_of_going_blind_is_known_within_nine_seconds_and_a_glitch_is_not_a_fault() {
        let (fine, never) = ((Vec::new(), true), 99.0);
        let black = faults(&[Fault::Black], 20.0, never, never);
        assert_eq!(
            [&black[9], &black[13], &black[20]],
            [&fine, &(vec![Fault::Black], false), &fine]
        );
        assert!(
            faults(&[Fault::Garbled], 11.0, never, never)
                .iter()
                .all(|(faults, _)| faults.is_empty())
        );
        assert_eq!(faults(&[], 0.0, 10.0, never)[16], (vec![Fault::NoCamera], false));
        assert_eq!(faults(&[], 0.0, never, 10.0)[18], (vec![Fault::SearchStalled], false));

        let absent = faults(&[], 0.0, 0.0, never);
        assert!(absent.iter().all(|(_, is_ready)| !is_ready) && absent[9].0 == [Fault::NoCamera]);
    }
}
