//! How far a stream has fallen behind its own clock.

/// A larger step between two frames' times is a new clock, and not a delay.
const LONGEST_STEP_S: f64 = 5.0;
/// Two clocks drift apart by far less than this share of the time that passes.
const DRIFT: f64 = 0.002;

/// A frame that keeps an idle reader waiting for this much longer than its time says follows a pause.
const LEAST_PAUSE_S: f64 = 0.5;

#[derive(Default)]
pub struct Lateness {
    /// These are the last frame's arrival, and its time in the stream.
    last: Option<[f64; 2]>,
    idle_from_s: f64,
    late_s: f64,
    /// This much of the lateness came from pauses at the sender or on the way, and not from this computer.
    pub paused_s: f64,
}

impl Lateness {
    /// Gives the seconds by which this frame took longer to come than the quickest did.
    pub fn after(&mut self, now_s: f64, stream_s: f64) -> f64 {
        match self.last.filter(|[_, last_s]| (stream_s - last_s).abs() < LONGEST_STEP_S) {
            Some([came_s, last_s]) => {
                let step_s = stream_s - last_s;
                self.late_s = (self.late_s + (1.0 - DRIFT) * (now_s - came_s) - step_s).max(0.0);
                let pause_s = Some(now_s - self.idle_from_s - step_s)
                    .filter(|&pause_s| pause_s >= LEAST_PAUSE_S);
                self.paused_s = (self.paused_s + pause_s.unwrap_or(0.0)).min(self.late_s);
            }
            None => (self.late_s, self.paused_s) = (0.0, 0.0),
        }
        (self.last, self.idle_from_s) = (Some([now_s, stream_s]), now_s);
        self.late_s
    }

    /// The reader itself was held up until now.
    pub fn was_busy_until(&mut self, now_s: f64) {
        self.idle_from_s = now_s;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pause_is_the_senders_and_a_busy_reader_is_not() {
        let mut lateness = Lateness::default();
        lateness.after(0.0, 0.0);
        assert!(lateness.after(4.1, 0.1) - lateness.paused_s < 0.01 && lateness.paused_s > 3.9);
        lateness.was_busy_until(6.1);
        assert!(lateness.after(6.2, 0.2) - lateness.paused_s > 1.9);
        // The frames that were held up on the way now come at once.
        lateness.after(6.2, 5.0);
        assert_eq!((lateness.after(6.2, 6.3), lateness.paused_s), (0.0, 0.0));
    }

    #[test]
    fn a_slow_reader_is_late_but_a_drifting_or_restarted_clock_is_not() {
        let after_an_hour = |stream_s: fn(f64) -> f64| {
            let mut lateness = Lateness::default();
            (0..3600)
                .map(f64::from)
                .map(|now_s| lateness.after(now_s, stream_s(now_s)))
                .fold(0.0, f64::max)
        };
        assert_eq!(after_an_hour(|now_s| 0.9995 * now_s), 0.0);
        assert_eq!(after_an_hour(|now_s| now_s % 600.0), 0.0);
        assert!((350.0..360.0).contains(&after_an_hour(|now_s| 0.9 * now_s)));
    }
}
