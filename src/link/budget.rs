//! Spaces packets out, so that no five seconds hold more than five seconds' worth of bytes.

use super::LinkSettings;
use super::signing::SIGNATURE_BYTES;

const WINDOW_S: f64 = 5.0;
/// This is a full TUNNEL, unsigned.
const LONGEST_PACKET_BYTES: f64 = 145.0;
/// Small, since an autopilot silently drops what overflows its buffer.
const MOST_SAVED_BYTES: f64 = 100.0;

/// A packet may go whenever there is no debt, so the most urgent one is chosen at the last moment.
pub struct Budget {
    earned_per_s: f64,
    saved_bytes: f64,
    counted_s: f64,
}

impl Budget {
    /// It starts in debt, so the limit also holds across a restart.
    pub fn new(settings: &LinkSettings, now_s: f64) -> Self {
        let signature_bytes = settings.signing_key.as_ref().map_or(0, |_| SIGNATURE_BYTES);
        let longest_bytes = LONGEST_PACKET_BYTES + signature_bytes as f64;
        Budget {
            earned_per_s: settings.bytes_per_s - (MOST_SAVED_BYTES + longest_bytes) / WINDOW_S,
            saved_bytes: -longest_bytes,
            counted_s: now_s,
        }
    }

    pub fn allows(&mut self, now_s: f64) -> bool {
        let earned_bytes = (now_s - self.counted_s) * self.earned_per_s;
        (self.saved_bytes, self.counted_s) =
            ((self.saved_bytes + earned_bytes).min(MOST_SAVED_BYTES), now_s);
        self.saved_bytes >= 0.0
    }

    pub fn spend(&mut self, packet: &[u8]) {
        self.saved_bytes -= packet.len() as f64;
    }
}
