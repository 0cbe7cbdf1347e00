//! How far one alert has got with one ground, and when to try again.

use crate::domain::{PictureSize, Stored};

const FIRST_RETRY_S: f64 = 1.5;
const LONGEST_RETRY_S: f64 = 24.0;
/// For a link that only works downwards.
const TRIES_UNANSWERED: u32 = 3;
/// Loss alone hardly explains more than this many. Such an alert must not block every picture.
const URGENT_TRIES: u32 = 12;
/// Someone in view is seen again in every frame.
const REVISION_GAP_S: f64 = 5.0;

#[derive(Clone, Copy, Default)]
pub struct GroundProgress {
    /// This is what the ground last said.
    pub stored: Stored,
    pub wants_larger: bool,
    pub sent_s: Option<f64>,
    tries: u32,
    /// This counts the answers in a row in which the ground said that it could not store the alert.
    refusals: u32,
}

impl GroundProgress {
    pub fn having(stored: Stored) -> Self {
        GroundProgress { stored, ..GroundProgress::default() }
    }

    /// Says whether the ground lacks the alert, and is likely to store the next try.
    pub fn is_unanswered(self) -> bool {
        self.stored.revision == 0 && self.failures() == 0
    }

    /// Counts the tries that failed for some other reason than a lost packet.
    fn failures(self) -> u32 {
        self.refusals.max(self.tries.saturating_sub(URGENT_TRIES))
    }

    pub fn may_try(self, now_s: f64, is_heard: bool) -> bool {
        let least_s = if self.stored.revision == 0 { 0.0 } else { REVISION_GAP_S };
        // A ground that is heard has only lost a packet, so the tries slow down only if it refuses.
        let failures = if is_heard { self.failures() } else { self.tries };
        let backoff_s = FIRST_RETRY_S * f64::from(failures.saturating_sub(1)).exp2();
        let wait_s = backoff_s.clamp(least_s, LONGEST_RETRY_S);
        (is_heard || self.tries < TRIES_UNANSWERED)
            && self.sent_s.is_none_or(|sent_s| now_s - sent_s >= wait_s)
    }

    pub fn note_try(&mut self, now_s: f64) {
        (self.tries, self.sent_s) = (self.tries.saturating_add(1), Some(now_s));
    }

    pub fn retry_soon(&mut self) {
        (self.tries, self.refusals) = (0, 0);
    }

    /// It is believed even if it says less than the last, since someone else may have forged that.
    pub fn acknowledge(&mut self, stored: Stored) {
        if stored.revision != self.stored.revision {
            self.retry_soon();
        } else if stored.revision == 0 {
            self.refusals = self.refusals.saturating_add(1);
        }
        self.stored = stored;
        self.wants_larger &= stored.picture < Some(PictureSize::Larger);
    }

    pub fn wanted_picture(self) -> Option<PictureSize> {
        let thumbnail = self.stored.picture.is_none().then_some(PictureSize::Thumbnail);
        thumbnail
            .or(self.wants_larger.then_some(PictureSize::Larger))
            .filter(|_| self.stored.revision > 0)
    }
}
