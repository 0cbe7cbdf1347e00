//! How far a stream has fallen behind its own clock.

/// A larger step between two frames' times is a new clock, and not a delay.
const LONGEST_STEP_S: f64 = 5.0;
/// Two clocks drift apart by far less than this share of the time that passes.
const DRIFT: f64 = 0.002;

/// Holds the last frame's arrival, its time in the stream, and how late it was.
#[derive(Default)]
pub struct Lateness(Option<[f64; 3]>);

impl Lateness {
    /// Gives the seconds by which this frame took longer to come than the quickest did.
    pub fn after(&mut self, now_s: f64, stream_s: f64) -> f64 {
        let last = self.0.filter(|[_, last_s, _]| (stream_s - last_s).abs() < LONGEST_STEP_S);
        let late_s = last.map_or(0.0, |[came_s, last_s, late_s]| {
            (late_s + (1.0 - DRIFT) * (now_s - came_s) - (stream_s - last_s)).max(0.0)
        });
        self.0 = Some([now_s, stream_s, late_s]);
        late_s
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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
