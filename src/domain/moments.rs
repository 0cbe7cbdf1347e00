//! Dates and times as cameras, logs and people write them.

use jiff::civil::Date;
use jiff::fmt::strtime::BrokenDownTime;
use jiff::tz::Offset;

/// No date and time, with its zone, is longer.
const MOST_CHARACTERS: usize = 64;
/// Each comes with whether it has seconds.
const CLOCKS: [(&str, bool); 4] =
    [("%H:%M:%S%.f %p", true), ("%H:%M:%S%.f", true), ("%H:%M %p", false), ("%H:%M", false)];
/// Each is this many hours ahead of UTC. Names that several zones share, such as CST, are left out.
const ZONES: [(&str, i8); 12] = [
    (" z utc gmt wet", 0),
    ("cet west", 1),
    ("cest eet", 2),
    ("eest", 3),
    ("nzst", 12),
    ("nzdt", 13),
    ("edt", -4),
    ("est cdt", -5),
    ("mdt", -6),
    ("mst pdt", -7),
    ("pst akdt", -8),
    ("akst", -9),
];

/// This settles a date such as 06/07/2026.
#[derive(Clone, Copy, PartialEq)]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
}

/// Without a time zone, the clock is taken to show UTC.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Moment {
    pub since_1970_s: f64,
    pub has_seconds: bool,
}

/// Gives `None` unless all of `text` is understood, since a zone that is passed over costs hours.
pub fn parse_moment(text: &str, order: DateOrder) -> Option<Moment> {
    let (clock, zone_s) = clock_and_zone_s(text.trim(), order)?;
    Some(Moment { since_1970_s: clock.since_1970_s - zone_s?, ..clock })
}

/// Gives the first moment in `text` that starts with its year and has seconds.
pub fn find_moment_s(text: &str) -> Option<f64> {
    let is_year =
        |start: &[u8]| start[..4].iter().all(u8::is_ascii_digit) && b"-.:/".contains(&start[4]);
    let starts = text.as_bytes().windows(5).enumerate().filter(|(_, start)| is_year(start));
    let mut found = starts.filter_map(|(at, _)| clock_and_zone_s(&text[at..], DateOrder::DayFirst));
    let (clock, zone_s) = found.find(|(clock, _)| clock.has_seconds)?;
    Some(clock.since_1970_s - zone_s.unwrap_or(0.0))
}

/// Reads what `text` starts with. The zone is `None` if something else follows the time.
fn clock_and_zone_s(text: &str, order: DateOrder) -> Option<(Moment, Option<f64>)> {
    let plain = |letter: char| match letter {
        '−' => '-',
        '\u{a0}' | '\u{202f}' | '(' | ')' => ' ',
        _ => letter.to_ascii_lowercase(),
    };
    let text: String = text.chars().take(MOST_CHARACTERS).map(plain).collect();
    let (date, rest) = date_at(&text, order)?;
    let rest = rest.trim_start_matches([' ', 't', '_', ',']).replace(',', ".");
    let rest = rest.replace(". m.", "m").replace(".m.", "m");
    let ((time, rest), has_seconds) = (CLOCKS.iter())
        .find_map(|&(format, has_seconds)| Some((parsed(format, &rest)?, has_seconds)))?;
    let clock = Offset::UTC.to_timestamp(date.to_datetime(time.to_time().ok()?)).ok()?;
    let since_1970_s = clock.as_second() as f64 + f64::from(clock.subsec_nanosecond()) / 1e9;
    Some((Moment { since_1970_s, has_seconds }, zone_s(rest)))
}

/// Also gives the rest of the text.
fn parsed<'a>(format: &str, text: &'a str) -> Option<(BrokenDownTime, &'a str)> {
    let (parts, length) = BrokenDownTime::parse_prefix(format, text).ok()?;
    Some((parts, text.get(length..)?))
}

fn date_at(text: &str, order: DateOrder) -> Option<(Date, &str)> {
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    let mark = text.get(digits..=digits).filter(|mark| digits == 0 || "-./: ".contains(mark))?;
    let formats = match digits {
        0 => &["%B %d, %Y", "%b %d, %Y", "%B %d %Y", "%b %d %Y"][..],
        4 => &["%Y_%m_%d"],
        // Those who write dates with dots put the day first.
        _ if mark == "." || order == DateOrder::DayFirst => &["%d_%m_%Y", "%d_%B_%Y", "%d_%b_%Y"],
        _ => &["%m_%d_%Y", "%d_%B_%Y", "%d_%b_%Y"],
    };
    let (mut parts, rest) =
        formats.iter().find_map(|format| parsed(&format.replace('_', mark), text))?;
    let year = parts.year()?;
    parts.set_year(Some(if digits < 4 && year < 100 { 2000 + year } else { year })).ok()?;
    Some((parts.to_date().ok()?, rest))
}

/// Takes nothing at all, or such as `z`, `cest`, `-03:30` and `utc+2`.
fn zone_s(text: &str) -> Option<f64> {
    let text = text.trim_matches(' ');
    let (name, offset) = text.split_at(text.bytes().take_while(u8::is_ascii_alphabetic).count());
    let (_, hours) = ZONES.iter().find(|(names, _)| names.split(' ').any(|known| known == name))?;
    let Some((sign, digits)) = offset.trim_start_matches(' ').split_at_checked(1) else {
        return Some(3600.0 * f64::from(*hours));
    };
    let is_short = digits.bytes().take_while(u8::is_ascii_digit).count() == 1;
    let offset = format!("{sign}{}{digits}", if is_short { "0" } else { "" });
    let (parts, _) = ["%:z", "%z", "%:::z"].iter().find_map(|format| parsed(format, &offset))?;
    Some(parts.offset()?.seconds().into())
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
            "2017-08-05 14:11:51.250\n[iso: 100]",
        ];
        assert_eq!(spellings.map(find_moment_s), [Some(1_501_942_311.25); 5]);
        assert_eq!(["0000:00:00 00:00:00", "2017-02-30 10:00:00"].map(find_moment_s), [None; 2]);
    }

    #[test]
    fn every_persons_spelling_gives_the_same_moment_and_an_unknown_zone_none() {
        let read = |text| Some(parse_moment(text, DateOrder::MonthFirst)?.since_1970_s);
        for text in [
            "2026-06-07 14:00:00",
            "6/7/2026 2:00:00 p.m.",
            "6/7/26, 2:00:00\u{202f}PM",
            "06/07/2026 2:00:00 p. m.",
            "7.6.2026 14:00",
            "7-Jun-26 2:00pm",
            "June 7, 2026 14:00:00 PM",
            "2026-06-07 16:00:00 UTC+2",
            "2026-06-07 19:30:00 (GMT+5:30)",
            "2026-06-07T16:00:00+0200",
            "2026-06-07 16:00:00 +02",
            "2026-06-07 16:00:00 CEST",
            "2026-06-07 12:00:00 a.m. −14:00",
        ] {
            assert_eq!(read(text), Some(1_780_840_800.0), "{text}");
        }
        assert_eq!(["2026-06-07 14:00:00 CST", "2026-06-07 14:00:00 x", "é"].map(read), [None; 3]);
    }
}
