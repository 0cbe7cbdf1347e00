//! A flight log in CSV, as an app or a maker exports it, or as a spreadsheet saved it again.

use anyhow::{Context, Result};
use csv::{ReaderBuilder, StringRecord, Trim};

use super::table_columns::{Column, Columns, Header};
use super::table_times::{RowTime, times_s};
use super::{Parsed, Poses};
use crate::geo::{Attitude, Facing, Heights, LatLon, Pose};

/// A title and some empty rows may stand above the header.
const HEADER_WITHIN_ROWS: usize = 50;
const YEAR_S: f64 = 365.0 * 86_400.0;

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
        let header = rows.by_ref().take(HEADER_WITHIN_ROWS).find_map(|row| Header::of(&row))?;
        Some((header, rows))
    };
    let (header, rows) = b",;\t|".iter().copied().find_map(with_delimiter).context(
        "it has no columns of latitude and longitude; if it is DJI's own .txt record, make a CSV of it with dji-log-parser or AirData",
    )?;
    let columns = header.columns()?;
    header.tell_of(&columns);
    let Columns { place: [lat, lon], home, above_launch, above_ground, above_sea, compass, .. } =
        columns;
    let Columns { gimbal: [yaw, pitch, roll], photo, date, clock, elapsed, .. } = columns;

    let (mut times, mut poses, mut unread, mut is_short) = (Vec::new(), Vec::new(), 0, false);
    for row in rows.filter(|row| row.iter().any(|cell| !cell.is_empty())) {
        is_short = row.len() < columns.count;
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
        unread += usize::from(
            [above_launch, above_ground, above_sea, compass, yaw, pitch].iter().any(is_unread),
        );
        let facing = value(compass).map(Facing::by_compass);
        let attitude = value(pitch).and_then(|pitch| match value(yaw) {
            Some(yaw) => Attitude::of_gimbal([yaw, pitch, value(roll).unwrap_or(0.0)]),
            None => Attitude::on_airframe(facing, [0.0, pitch, 0.0]),
        });
        let heights = Heights {
            above_ground_m: value(above_ground),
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
    let mut timed: Vec<_> = times_s(&times, columns.is_flight_reader)?
        .into_iter()
        .zip(poses)
        .filter_map(|(time_s, pose)| Some((time_s?, pose)))
        .collect();
    unread += times.len() - timed.len();
    // dji-log-parser dates its first rows to 1970, until the record gives the time.
    timed.retain(|(time_s, _)| *time_s > YEAR_S);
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
