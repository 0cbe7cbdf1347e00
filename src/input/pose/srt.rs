//! DJI's subtitles, in the spellings of its many models.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::sync::LazyLock;

use anyhow::{Result, ensure};
use regex::Regex;

use super::flight_log::{FlightLog, Series};
use super::video_poses::{LEAST_STEP_S, VideoPoses};
use crate::domain::{check_size, find_moment_s, open_text};
use crate::geo::{Attitude, Facing, GPS_ERROR_M, Heights, LatLon, METRES_A_DEGREE, Pose};

/// An hour at 120 cues a second takes about 150 MiB.
const MAX_MIB: u64 = 1024;
/// DJI lets no aircraft climb further above its launch point.
const HIGHEST_FLIGHT_M: f64 = 500.0;

static CUE_START: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^\s*(\d+):(\d+):(\d+)[,.](\d+)\s*-->"));
/// Such as `gps (8.2, 47.4, 18)`.
static LIST: LazyLock<Regex> = LazyLock::new(|| pattern(r"([a-z.]+)\s*\(([-+\w\s.,/:]*)"));
/// Such as `rel_alt: -2.4` or `h 45.6m`.
static FIELD: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"([a-z][a-z_.]*)(?:\s*[:=]\s*|[ \t]+)([-+]?\d+(?:\.\d+)?)"));

fn pattern(text: &str) -> Regex {
    Regex::new(&format!("(?-u){text}")).expect("a valid pattern")
}

pub fn read_srt_file(path: &Path) -> Result<VideoPoses> {
    check_size(path, MAX_MIB)?;
    read_srt(open_text(path)?)
}

pub fn read_srt(text: impl Read) -> Result<VideoPoses> {
    let (mut poses, mut lenses, mut start_s, mut last_s) = (Vec::new(), Vec::new(), None, f64::MIN);
    let mut damage = None;
    for_each_cue(text, |cue| {
        let (clock_s, stated_s) = (find_moment_s(&cue.text), cue.start_s);
        start_s = start_s.or(clock_s.map(|clock_s| clock_s - stated_s.unwrap_or(0.0)));
        let Some(time_s) =
            stated_s.or(clock_s.zip(start_s).map(|(clock_s, start_s)| clock_s - start_s))
        else {
            return;
        };
        if cue.is_cut_off() {
            damage = Some(format!("the subtitle at {time_s:.1} s is cut off"));
        } else if (time_s - last_s).abs() >= LEAST_STEP_S {
            let fields = Fields::of(&cue.text);
            poses.extend(fields.pose().map(|pose| (time_s, pose)));
            lenses.extend(fields.lens().map(|lens| (time_s, lens)));
            last_s = time_s;
        }
    })?;
    Ok(VideoPoses {
        log: FlightLog { damage, ..FlightLog::of(Series::new(poses)) },
        lenses: Series::new(lenses),
        start_s,
        aircraft: None,
    })
}

#[derive(Default)]
struct Cue {
    /// Some files give only the camera's clock.
    start_s: Option<f64>,
    text: String,
}

impl Cue {
    /// A number that lost its last digits would put the aircraft far away.
    fn is_cut_off(&self) -> bool {
        let is_open = |[open, close]: [char; 2]| self.text.rfind(open) > self.text.rfind(close);
        self.text.is_empty() || [['[', ']'], ['(', ')'], ['<', '>']].into_iter().any(is_open)
    }
}

/// A cue starts at its number or its times, whatever blank lines there are.
fn for_each_cue(text: impl Read, mut take: impl FnMut(Cue)) -> Result<()> {
    let (mut text, mut cue) = (BufReader::new(text.take(MAX_MIB << 20)), Cue::default());
    for line in text.by_ref().split(b'\n') {
        for line in String::from_utf8_lossy(&line?)
            .split('\r')
            .map(str::trim)
            .filter(|line| !line.is_empty())
        {
            let start_s = CUE_START.captures(line).and_then(|parts| {
                let (_, [hours, minutes, seconds, fraction]) = parts.extract();
                let [hours, minutes, seconds] = [hours, minutes, &format!("{seconds}.{fraction}")]
                    .map(|part| part.parse::<f64>().ok());
                Some(3600.0 * hours? + 60.0 * minutes? + seconds?).filter(|start_s| *start_s < 1e9)
            });
            if start_s.is_some() || line.bytes().all(|byte| byte.is_ascii_digit()) {
                take(std::mem::replace(&mut cue, Cue { start_s, text: String::new() }));
            } else {
                cue.text.extend([
                    &line.to_lowercase().replace(|letter: char| !letter.is_ascii(), ""),
                    "\n",
                ]);
            }
        }
    }
    ensure!(text.get_ref().limit() > 0, "it is over the limit of {MAX_MIB} MiB");
    take(cue);
    Ok(())
}

struct Fields<'a> {
    single: HashMap<&'a str, &'a str>,
    lists: HashMap<&'a str, Vec<&'a str>>,
}

fn number(text: &str) -> Option<f64> {
    text.trim_end_matches('m').parse().ok().filter(|number: &f64| number.abs() < 1e6)
}

impl<'a> Fields<'a> {
    fn of(text: &'a str) -> Self {
        let pairs = |pattern: &'static Regex| {
            pattern
                .captures_iter(text)
                .map(|parts| parts.extract().1)
                .map(|[name, value]| (name, value))
        };
        let lists =
            pairs(&LIST).map(|(name, values)| (name, values.split(',').map(str::trim).collect()));
        Fields { single: pairs(&FIELD).collect(), lists: lists.collect() }
    }

    fn text(&self, names: &[&str]) -> Option<&'a str> {
        names.iter().find_map(|name| self.single.get(name).copied())
    }

    fn number(&self, names: &[&str]) -> Option<f64> {
        number(self.text(names)?)
    }

    /// Longitude comes first, except on the Matrice 300, whose third value is metres. Autel puts
    /// each one's hemisphere before it.
    fn lat_and_lon(&self, list: &str) -> Option<[String; 2]> {
        let parts = &self.lists.get(list)?[..];
        let lettered = |[above, below]: [&str; 2]| {
            let signed = |part: &&str| match part.split_once(':')? {
                (letter, degrees) if letter == above => Some(degrees.trim().to_owned()),
                (letter, degrees) => (letter == below)
                    .then(|| format!("-{}", degrees.trim().trim_start_matches('-'))),
            };
            parts.iter().find_map(signed)
        };
        match *parts {
            [first, ..] if first.contains(':') => {
                Some([lettered(["n", "s"])?, lettered(["e", "w"])?])
            }
            [lat, lon, height] if height.ends_with('m') => Some([lat, lon].map(str::to_owned)),
            [lon, lat, ..] => Some([lat, lon].map(str::to_owned)),
            _ => None,
        }
    }

    /// Gives the yaw, pitch and roll of a list that has them as pitch, roll and yaw.
    fn angles(&self, list: &str) -> Option<[f64; 3]> {
        let [pitch, roll, yaw] = self.lists.get(list)?[..] else { return None };
        Some([number(yaw)?, number(pitch)?, number(roll)?])
    }

    fn pose(&self) -> Option<Pose> {
        let named = self.text(&["latitude"]).zip(self.text(&["longitude", "longtitude"]));
        let named = named.map(|(lat, lon)| [lat, lon].map(str::to_owned));
        let written =
            named.or_else(|| self.lat_and_lon("gps")).or_else(|| self.lat_and_lon("rtk"))?;
        let place_of = |lat: &str, lon: &str| LatLon::checked(number(lat)?, number(lon)?);
        let place = place_of(&written[0], &written[1])?;
        let decimals =
            written.map(|degrees| degrees.split_once('.').map_or(0, |(_, digits)| digits.len()));
        let rounding_m = 0.7 * METRES_A_DEGREE * 0.1_f64.powi(decimals[0].max(decimals[1]) as i32);
        // The Mavic Air 2, which counts its cues as SrtCnt, gives its height above launch as `altitude`.
        let altitude_m = self.number(&["altitude"]);
        let is_from_launch =
            self.single.contains_key("srtcnt") && altitude_m <= Some(HIGHEST_FLIGHT_M);
        let heights = Heights {
            above_launch_m: self
                .number(&["rel_alt", "barometer", "hb", "h"])
                .or(altitude_m.filter(|_| is_from_launch)),
            above_sea_m: self.number(&["abs_alt"]).or(altitude_m.filter(|_| !is_from_launch)),
            ..Heights::default()
        };
        let [yaw, pitch, roll] = ["gb_yaw", "gb_pitch", "gb_roll"].map(|name| self.number(&[name]));
        let gimbal = yaw.zip(pitch).map(|(yaw, pitch)| [yaw, pitch, roll.unwrap_or(0.0)]);
        // Models differ in which way round they write the home point, which is near the aircraft.
        let homes = self
            .lat_and_lon("home")
            .into_iter()
            .flat_map(|[a, b]| [place_of(&a, &b), place_of(&b, &a)]);
        let apart_m = |home: &LatLon| home.distance_m(place);
        Some(Pose {
            place_error_m: GPS_ERROR_M.hypot(rounding_m),
            heights,
            attitude: gimbal.or(self.angles("g.pry")).and_then(Attitude::of_gimbal),
            launch: homes.flatten().min_by(|a, b| apart_m(a).total_cmp(&apart_m(b))),
            facing: self.angles("f.pry").map(|[yaw, ..]| Facing::by_compass(yaw)),
            ..Pose::at(place)
        })
    }

    /// Without a decimal point, the focal length is in tenths and the zoom in ten-thousandths.
    fn lens(&self) -> Option<(f64, Option<f64>)> {
        let scaled = |name: &str, steps: f64| {
            let text = self.text(&[name])?;
            Some(
                number(text)?
                    / if text.contains('.') || number(text)? < 100.0 { 1.0 } else { steps },
            )
        };
        Some((scaled("focal_len", 10.0)?, scaled("dzoom_ratio", 10_000.0)))
    }
}
