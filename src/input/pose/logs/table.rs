//! A flight log in CSV, as AirData, Litchi and Flight Reader export it, or as a spreadsheet saved it again.

use anyhow::{Context, Result, bail};
use csv::{ReaderBuilder, StringRecord, Trim};

use super::table_times::{RowTime, times_s};
use super::{Parsed, Poses};
use crate::geo::{Attitude, Facing, Heights, LatLon, Pose};

/// A title and some empty rows may stand above the header.
const HEADER_WITHIN_ROWS: usize = 50;
const LATITUDE: &[&str] = &["latitude", "osdlatitude", "lat"];
const LONGITUDE: &[&str] = &["longitude", "osdlongitude", "lon", "lng", "long"];

/// Each column's name and unit, in lower case and without punctuation.
struct Header(Vec<(String, String)>);

/// A column's place, and what its numbers must be multiplied by.
type Column = Option<(usize, f64)>;

impl Header {
    fn of(row: &StringRecord) -> Self {
        let plain = |text: &str| {
            text.to_lowercase().replace(|letter: char| !letter.is_ascii_alphanumeric(), "")
        };
        let column = |title: &str| {
            let (name, unit) = title.split_once(['(', '[', '（']).unwrap_or((title, ""));
            (plain(name), plain(unit))
        };
        Header(row.iter().map(column).collect())
    }

    fn find(&self, names: &[&str], is_unit: impl Fn(&str) -> bool) -> Option<usize> {
        names
            .iter()
            .find_map(|name| self.0.iter().position(|(title, unit)| title == name && is_unit(unit)))
    }

    fn column(&self, names: &[&str]) -> Column {
        Some((self.find(names, |_| true)?, 1.0))
    }

    fn length(&self, names: &[&str]) -> Result<Column> {
        let Some((at, _)) = self.column(names) else { return Ok(None) };
        match self.0[at].1.as_str() {
            "" | "m" | "meters" | "metres" => Ok(Some((at, 1.0))),
            "ft" | "feet" => Ok(Some((at, 0.3048))),
            unit => bail!("its heights are in {unit:?}; export it in metres or feet"),
        }
    }

    /// Litchi gives its raw angles in tenths of a degree.
    fn gimbal_angle(&self, names: &[&str], raw_name: &str) -> Column {
        self.column(names).or(self.column(&[raw_name]).map(|(at, _)| (at, 0.1)))
    }
}

/// A spreadsheet may have written a decimal comma, and the other mark between thousands.
fn number(row: &StringRecord, column: Column) -> Option<f64> {
    let (at, factor) = column?;
    let text = row.get(at)?.replace('−', "-");
    let first_mark =
        text.matches([',', '.']).next().filter(|_| text.contains(',') && text.contains('.'));
    let number: f64 = text.replace(first_mark.unwrap_or(" "), "").replace(',', ".").parse().ok()?;
    number.is_finite().then_some(factor * number)
}

/// Milliseconds are whole, so a mark before three digits stands between thousands.
fn elapsed_s(cell: &str) -> Option<f64> {
    let is_grouped = cell.split([',', '.', ' ']).skip(1).all(|group| group.len() == 3);
    let digits =
        if is_grouped { cell.replace([',', '.', ' '], "") } else { cell.replace(',', ".") };
    digits.parse::<f64>().ok().filter(|number| number.is_finite()).map(|number| number / 1e3)
}

pub fn read(text: &str) -> Result<Parsed<Poses>> {
    let with_delimiter = |delimiter: u8| {
        let mut builder = ReaderBuilder::new();
        builder.delimiter(delimiter).has_headers(false).flexible(true).trim(Trim::All);
        let mut rows = builder.from_reader(text.as_bytes()).into_records().map_while(Result::ok);
        let is_header = |header: &Header| {
            header.column(LATITUDE).is_some() && header.column(LONGITUDE).is_some()
        };
        let header =
            rows.by_ref().take(HEADER_WITHIN_ROWS).map(|row| Header::of(&row)).find(is_header)?;
        Some((header, rows))
    };
    let (header, rows) = b",;\t|".iter().copied().find_map(with_delimiter).context(
        "it has no columns of latitude and longitude; give a CSV log from AirData or Litchi, which can both convert DJI's own .txt logs",
    )?;
    let [lat, lon] = [LATITUDE, LONGITUDE].map(|names| header.column(names));
    let home = [["homelatitude"], ["homelongitude"]].map(|names| header.column(&names));
    let from_launch = ["heightabovetakeoff", "osdheight", "relativealtitude", "relalt"];
    // Only Litchi's plain altitude is known to be from the launch point.
    let is_litchi = header.column(&["isflying", "gimbalpitchraw", "ultrasonicheight"]).is_some();
    let plain = header.length(&["altitude", "alt", "elevation"])?;
    let above_launch = header.length(&from_launch)?.or(plain.filter(|_| is_litchi));
    let above_sea =
        header.length(&["altitudeabovesealevel", "osdaltitude"])?.or(plain.filter(|_| !is_litchi));
    let compass = header.column(&["compassheading", "osdyaw", "yaw", "heading"]);
    let yaw = header.gimbal_angle(&["gimbalheading", "gimbalyaw"], "gimbalyawraw");
    let pitch = header.gimbal_angle(&["gimbalpitch"], "gimbalpitchraw");
    let roll = header.gimbal_angle(&["gimbalroll"], "gimbalrollraw");
    let photo =
        header.find(&["isphoto", "istakingphoto", "cameraisphoto", "customisphoto"], |_| true);

    let is_elapsed = |unit: &str| unit.starts_with("milli") || unit == "ms";
    let elapsed = header.find(&["time"], is_elapsed);
    let clock_names =
        ["datetime", "datetimeutc", "utc", "timeutc", "timestamp", "customupdatetime", "time"];
    let clock = header
        .find(&clock_names, |unit| unit == "utc")
        .or(header.find(&clock_names, |unit| !is_elapsed(unit)));
    let clock =
        clock.context("it has no column with the date and time; export it again with one")?;
    let date = header.find(&["date", "customdate"], |_| true);

    let (mut times, mut poses, mut unread, mut is_short) = (Vec::new(), Vec::new(), 0, false);
    for row in rows.filter(|row| row.iter().any(|cell| !cell.is_empty())) {
        is_short = row.len() < header.0.len();
        let (value, cell) =
            (|column| number(&row, column), |at: usize| row.get(at).unwrap_or_default());
        let Some((lat, lon)) = value(lat).zip(value(lon)) else {
            unread += usize::from(lat.is_some_and(|(at, _)| cell(at).contains(char::is_numeric)));
            is_short = false;
            continue;
        };
        let Some(place) = LatLon::checked(lat, lon) else {
            unread += usize::from((lat, lon) != (0.0, 0.0));
            is_short = false;
            continue;
        };
        let is_unread = |column: &Column| {
            column.is_some_and(|(at, _)| {
                value(*column).is_none() && cell(at).contains(char::is_numeric)
            })
        };
        unread += usize::from([above_launch, above_sea, compass, yaw, pitch].iter().any(is_unread));
        let facing = value(compass).map(Facing::by_compass);
        let attitude = value(pitch).and_then(|pitch| match value(yaw) {
            Some(yaw) => Attitude::of_gimbal([yaw, pitch, value(roll).unwrap_or(0.0)]),
            None => Attitude::on_airframe(facing, [0.0, pitch, 0.0]),
        });
        let heights = Heights {
            above_launch_m: value(above_launch),
            above_sea_m: value(above_sea),
            ..Heights::default()
        };
        let launch =
            value(home[0]).zip(value(home[1])).and_then(|(lat, lon)| LatLon::checked(lat, lon));
        let is_photo = photo
            .is_some_and(|at| ["1", "true", "yes"].contains(&cell(at).to_lowercase().as_str()));
        poses.push((Pose { heights, attitude, launch, facing, ..Pose::at(place) }, is_photo));
        times.push(RowTime {
            clock: format!("{} {}", date.map_or("", cell), cell(clock)),
            elapsed_s: elapsed.map(cell).and_then(elapsed_s),
        });
    }
    // A last row that is short may have lost some digits of its last number.
    let is_cut = is_short && !text.ends_with(['\n', '\r']);
    times.truncate(times.len() - usize::from(is_cut));
    let timed: Vec<_> = times_s(&times)?
        .into_iter()
        .zip(poses)
        .filter_map(|(time_s, pose)| Some((time_s?, pose)))
        .collect();
    unread += times.len() - timed.len();
    // The flag stays up for several rows.
    let photos = timed
        .chunk_by(|a, b| a.1.1 == b.1.1)
        .filter(|run| run[0].1.1)
        .map(|run| run[0].0)
        .collect();
    let damage = (unread > 0).then(|| format!("{unread} of its rows cannot be read"));
    Ok(Parsed {
        content: (timed.into_iter().map(|(time_s, (pose, _))| (time_s, pose)).collect(), photos),
        damage: damage.or(is_cut.then(|| "it ends in the middle of a row".to_owned())),
    })
}
