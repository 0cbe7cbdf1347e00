//! ArduPilot's onboard log, the .BIN file.
//!
//! Each record is two marker bytes, its type, and its fields. FMT records say what those are.

use anyhow::{Result, ensure};

use super::{Parsed, lost, on_utc, or_by_gps};
use crate::geo::{GPS_ERROR_M, Heights, LatLon, Pose, rotation_of};
use crate::input::pose::pose_messages::{Firmware, GimbalReport, Message, StampedMessage, YawFrom};

pub const MARK: [u8; 2] = [0xa3, 0x95];
const HEADER_BYTES: usize = 3;
const FMT: u8 = 0x80;
const FMT_BYTES: usize = 89;
/// GPS time began in 1980, and has been 18 leap seconds ahead of UTC since 2017.
const GPS_EPOCH_S: f64 = 315_964_800.0 - 18.0;
const WEEK_S: f64 = 604_800.0;

#[derive(Clone, Default)]
struct Format {
    name: String,
    length: usize,
    /// Each has its name, its type's letter and its offset.
    fields: Vec<(String, u8, usize)>,
}

impl Format {
    fn of(record: &[u8]) -> Self {
        let text = |range: std::ops::Range<usize>| {
            String::from_utf8_lossy(
                record[range].split(|&byte| byte == 0).next().unwrap_or_default(),
            )
            .into_owned()
        };
        let mut offset = HEADER_BYTES;
        let field = |(name, letter): (&str, u8)| {
            let field = (name.trim().to_owned(), letter, offset);
            offset += match letter {
                b'b' | b'B' | b'M' => 1,
                b'h' | b'H' | b'c' | b'C' | b'g' => 2,
                b'd' | b'q' | b'Q' => 8,
                b'N' => 16,
                b'Z' | b'a' => 64,
                _ => 4,
            };
            field
        };
        let fields = text(25..FMT_BYTES).split(',').zip(text(9..25).bytes()).map(field).collect();
        Format { name: text(5..9), length: record[4].into(), fields }
    }

    /// Gives the first of the named fields that the record has, in degrees, metres and so on.
    fn number(&self, record: &[u8], names: &[&str]) -> Option<f64> {
        let named = |name: &&str| self.fields.iter().find(|(field, ..)| field == name);
        let &(_, letter, offset) = names.iter().find_map(named)?;
        let bytes = record.get(offset..)?;
        let number: f64 = match letter {
            b'b' => i8::from_le_bytes(*bytes.first_chunk()?).into(),
            b'B' | b'M' => (*bytes.first()?).into(),
            b'h' | b'c' => i16::from_le_bytes(*bytes.first_chunk()?).into(),
            b'H' | b'C' => u16::from_le_bytes(*bytes.first_chunk()?).into(),
            b'i' | b'e' | b'L' => i32::from_le_bytes(*bytes.first_chunk()?).into(),
            b'I' | b'E' => u32::from_le_bytes(*bytes.first_chunk()?).into(),
            b'q' | b'Q' => i64::from_le_bytes(*bytes.first_chunk()?) as f64,
            b'f' => f32::from_le_bytes(*bytes.first_chunk()?).into(),
            b'd' => f64::from_le_bytes(*bytes.first_chunk()?),
            _ => return None,
        };
        let steps = match letter {
            b'c' | b'C' | b'e' | b'E' => 100.0,
            b'L' => 1e7,
            _ => 1.0,
        };
        number.is_finite().then_some(number / steps)
    }
}

pub fn read(log: &[u8]) -> Result<Parsed<Vec<StampedMessage>>> {
    let mut formats = vec![Format::default(); 256];
    formats[usize::from(FMT)].length = FMT_BYTES;
    let (mut reader, mut rest, mut lost_bytes) = (Reader::default(), log, 0);
    while !rest.is_empty() {
        // Records have no checksum, so only the next one's marker shows that a record is whole.
        let whole = rest.strip_prefix(&MARK).and_then(|after| after.first()).and_then(|&kind| {
            let (record, after) = rest.split_at_checked(formats[usize::from(kind)].length)?;
            let is_followed = after.iter().zip(MARK).all(|(&byte, mark)| byte == mark)
                || is_blank(&after[..after.len().min(8)]);
            (record.len() >= HEADER_BYTES && is_followed).then_some((kind, record, after))
        });
        let Some((kind, record, after)) = whole else {
            let skipped = 1 + memchr::memmem::find(&rest[1..], &MARK).unwrap_or(rest.len() - 1);
            lost_bytes += if is_blank(&rest[..skipped]) { 0 } else { skipped };
            rest = &rest[skipped..];
            continue;
        };
        match kind {
            FMT if record[3] != FMT => formats[usize::from(record[3])] = Format::of(record),
            _ => _ = reader.take(&formats[usize::from(kind)], record),
        }
        rest = after;
    }
    ensure!(
        formats.iter().any(|format| !format.name.is_empty()),
        "it is not an ArduPilot log, or has lost its start; copy it from the autopilot again"
    );
    Ok(Parsed { content: reader.finish(), damage: lost(lost_bytes) })
}

/// A log on flash memory ends with the unused part of its last page.
fn is_blank(bytes: &[u8]) -> bool {
    [0, 0xff].iter().any(|blank| bytes.iter().all(|byte| byte == blank))
}

#[derive(Default)]
struct Reader {
    messages: Vec<StampedMessage>,
    gps_positions: Vec<StampedMessage>,
    utc_ahead_s: Vec<f64>,
    accuracies_m: [f64; 2],
}

impl Reader {
    fn take(&mut self, format: &Format, record: &[u8]) -> Option<()> {
        let name = format.name.as_str();
        let wanted = [
            "POS", "ATT", "GPS", "GPS2", "GPA", "GPA2", "ORGN", "TERR", "RFND", "MNT", "CAM",
            "TRIG",
        ];
        wanted.contains(&name).then_some(())?;
        let number = |names: &[&str]| format.number(record, names);
        // Before 2015 the times were in milliseconds, and a GPS record kept its own in `T`.
        let time_s = number(&["TimeUS"])
            .map(|us| us / 1e6)
            .or(number(&["T", "TimeMS"]).map(|ms| ms / 1e3))?;
        let place = || LatLon::checked(number(&["Lat"])?, number(&["Lng"])?);
        let position = || {
            let (above_sea_m, above_launch_m) =
                (number(&["Alt"]), number(&["RelHomeAlt", "RelAlt", "RAlt"]));
            let heights = Heights { above_sea_m, above_launch_m, ..Heights::default() };
            Some(Message::Position(Pose { heights, ..Pose::at(place()?) }))
        };
        let rotation = |yaw: &str| {
            Some(rotation_of([number(&[yaw])?, number(&["Pitch"])?, number(&["Roll"])?]))
        };
        let instance = number(&["I", "Instance"]).unwrap_or(0.0) as u8;
        let receiver = usize::from(instance > 0 || name.ends_with('2'));
        let message = match name {
            "POS" => position(),
            "ATT" => rotation("Yaw").map(Message::Attitude),
            "GPS" | "GPS2" => {
                let has_fix = number(&["Status"])? >= 3.0;
                if has_fix && receiver == 0 {
                    self.gps_positions
                        .extend(position().map(|message| StampedMessage::logged(time_s, message)));
                }
                let week = number(&["GWk", "Week"]).filter(|&week| has_fix && week > 0.0);
                let utc_s = week
                    .zip(number(&["GMS", "TimeMS"]))
                    .map(|(week, ms)| GPS_EPOCH_S + week * WEEK_S + ms / 1e3);
                self.utc_ahead_s.extend(utc_s.map(|utc_s| utc_s - time_s));
                let error_m = GPS_ERROR_M.max(2.0 * self.accuracies_m[receiver]);
                Some(Message::Gps(receiver as u8, has_fix.then_some(error_m)))
            }
            "GPA" | "GPA2" => {
                return number(&["HAcc"])
                    .map(|accuracy_m| self.accuracies_m[receiver] = accuracy_m);
            }
            "ORGN" if number(&["Type"])? == 1.0 => place().map(Message::Home),
            "TERR" if number(&["Status"])? == 2.0 => {
                number(&["CHeight"]).map(Message::HeightAboveTerrain)
            }
            // These two numbers mean a good reading, and facing down.
            "RFND" if number(&["Stat"])? == 4.0 && number(&["Orient"])? == 25.0 => {
                number(&["Dist"]).map(Message::Range)
            }
            "MNT" => {
                let from_nose = rotation("YawB").map(|rotation| (rotation, YawFrom::Nose));
                let (rotation, yaw_from) =
                    from_nose.or_else(|| Some((rotation("YawE")?, YawFrom::North)))?;
                Some(Message::Gimbal(GimbalReport {
                    id: instance.saturating_add(1),
                    rotation,
                    yaw_from,
                }))
            }
            "CAM" | "TRIG" => Some(Message::Trigger),
            _ => None,
        }?;
        self.messages.push(StampedMessage::logged(time_s, message));
        Some(())
    }

    fn finish(mut self) -> Vec<StampedMessage> {
        self.messages.push(StampedMessage::logged(0.0, Message::Heartbeat(Firmware::ArduPilot)));
        on_utc(or_by_gps(self.messages, self.gps_positions), self.utc_ahead_s)
    }
}
