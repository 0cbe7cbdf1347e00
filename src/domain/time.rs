//! Moments, as seconds since 1970 on some clock, and how cameras and people write them.

use std::sync::LazyLock;
use std::time::Instant;

use jiff::{SignedDuration, Timestamp, civil::DateTime, tz::Offset};
use regex::Regex;

static DATE_AND_TIME: LazyLock<Regex> = LazyLock::new(|| {
    let date = r"(\d{4})[-.:/](\d\d?)[-.:/](\d\d?)";
    let time = r"(\d\d?):(\d\d):(\d\d)(?:[.,](\d+))?(?: ?([-+]\d\d)(?::?(\d\d))?)?";
    Regex::new(&format!("(?-u){date}[ Tt_]+{time}")).expect("a valid pattern")
});

/// The first date and time in `text`. Without a time zone, the clock is taken to show UTC.
pub fn find_moment_s(text: &str) -> Option<f64> {
    let parts = DATE_AND_TIME.captures(text)?;
    let part = |index: usize| parts.get(index).map_or("0", |part| part.as_str());
    let small = |index: usize| part(index).parse::<i8>().ok();
    let clock = DateTime::new(
        part(1).parse().ok()?,
        small(2)?,
        small(3)?,
        small(4)?,
        small(5)?,
        small(6)?,
        0,
    );
    let whole_s = Offset::UTC.to_timestamp(clock.ok()?).ok()?.as_second() as f64;
    let zone_h: f64 = part(8).parse().ok()?;
    let zone_s = 3600.0 * zone_h + 60.0 * f64::from(small(9)?).copysign(zone_h);
    Some(whole_s + format!("0.{}", part(7)).parse::<f64>().ok()? - zone_s)
}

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
    fn every_cameras_spelling_gives_the_same_moment() {
        let spellings = [
            "2017:08:05 14:11:51.25",
            "HOME(1,2) 2017.8.5 14:11:51,250,847",
            "2017-08-05T14:11:51.250000Z",
            "2017-08-05 10:41:51.25-03:30",
        ];
        assert_eq!(spellings.map(find_moment_s), [Some(1_501_942_311.25); 4]);
        assert_eq!(["0000:00:00 00:00:00", "2017-02-30 10:00:00"].map(find_moment_s), [None; 2]);
    }

    #[test]
    fn durations_take_units() {
        assert_eq!(
            ["-7217", "-2h17s", "-2H 17S", "-02:00:17"].map(parse_duration_s),
            [Some(-7217.0); 4]
        );
        assert_eq!(["soon", "nan"].map(parse_duration_s), [None; 2]);
    }
}
