//! Clocks and spans of time. A moment is seconds since 1970 on some clock.

use std::sync::LazyLock;
use std::time::Instant;

use jiff::{SignedDuration, Timestamp};

/// Such as `17`, `-2.5`, `2h 17s` or `-02:00:17`.
pub fn parse_duration_s(text: &str) -> Option<f64> {
    let with_units =
        || text.trim().to_lowercase().parse::<SignedDuration>().ok().map(|span| span.as_secs_f64());
    text.trim().parse().ok().or_else(with_units).filter(|seconds: &f64| seconds.is_finite())
}

#[cfg(test)]
thread_local! {
    /// A simulated flight sets its own uptime and date here.
    pub static SIMULATED_CLOCKS_S: std::cell::Cell<Option<[f64; 2]>> = const { std::cell::Cell::new(None) };
}

pub fn now_s() -> f64 {
    #[cfg(test)]
    if let Some([_, now_s]) = SIMULATED_CLOCKS_S.get() {
        return now_s;
    }
    Timestamp::now().as_millisecond() as f64 / 1e3
}

/// Since the program started. Flight runs on this clock, since a Pi's date may jump.
pub fn uptime_s() -> f64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    #[cfg(test)]
    if let Some([uptime_s, _]) = SIMULATED_CLOCKS_S.get() {
        return uptime_s;
    }
    START.elapsed().as_secs_f64()
}

/// When something last happened, if it ever did.
#[derive(Default)]
pub struct Timer(Option<f64>);

impl Timer {
    /// If it is due, it starts again.
    pub fn is_due(&mut self, now_s: f64, period_s: f64) -> bool {
        let is_due = !self.is_within(now_s, period_s);
        if is_due {
            self.start(now_s);
        }
        is_due
    }

    pub fn start(&mut self, now_s: f64) {
        self.0 = Some(now_s);
    }

    pub fn is_within(&self, now_s: f64, span_s: f64) -> bool {
        self.0.is_some_and(|started_s| now_s - started_s < span_s)
    }
}

/// Such as `2016-06-23 16:33:04`, for a clock whose time zone may be unknown.
pub fn clock_text(moment_s: f64) -> String {
    timestamp(moment_s).strftime("%Y-%m-%d %H:%M:%S").to_string()
}

/// Such as `2016-06-23T16:33:04Z`.
pub fn utc_text(moment_s: f64) -> String {
    timestamp(moment_s).to_string()
}

fn timestamp(moment_s: f64) -> Timestamp {
    Timestamp::from_second(moment_s as i64).unwrap_or_default()
}

pub fn timed<T>(work: impl FnOnce() -> T) -> (T, std::time::Duration) {
    let start = std::time::Instant::now();
    (work(), start.elapsed())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_take_units() {
        assert_eq!(
            ["-7217", "-2h17s", "-2H 17S", "-02:00:17"].map(parse_duration_s),
            [Some(-7217.0); 4]
        );
        assert_eq!(["soon", "nan"].map(parse_duration_s), [None; 2]);
    }
}
