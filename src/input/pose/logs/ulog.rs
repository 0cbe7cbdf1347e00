//! PX4's onboard log, the .ulg file.

use std::panic::{AssertUnwindSafe, catch_unwind};

use anyhow::{Result, ensure};
use glam::DQuat;
use px4_ulog::stream_parser::model::ParameterMessage;
use px4_ulog::stream_parser::{DataMessage, LogParser, ParseableFieldType};

use super::{Parsed, on_utc, or_by_gps};
use crate::geo::{GPS_ERROR_M, Heights, LatLon, Pose};
use crate::input::pose::pose_messages::{Firmware, GimbalReport, Message, StampedMessage, YawFrom};

pub const MARK: &[u8] = b"ULog\x01\x12\x35";
/// The file's header and its first message, which says where any crash dump begins.
const START_BYTES: usize = 59;
/// The airframe turns by less than this between two of its own records.
const SAME_ATTITUDE_DEG: f64 = 10.0;

pub fn read(log: &[u8]) -> Result<Parsed<Vec<StampedMessage>>> {
    let (mut reader, mut is_driver_on) = (Reader::default(), false);
    let parse = || {
        let mut take = |record: &DataMessage| _ = reader.take(record);
        let mut take_parameter = |parameter: &ParameterMessage| {
            // PX4 starts its gimbal driver unless this is -1.
            is_driver_on |= matches!(parameter, ParameterMessage::Int32("MNT_MODE_IN", 0.., _));
        };
        let mut parser = LogParser::default();
        parser.set_parameter_message_callback(&mut take_parameter);
        parser.set_data_message_callback(&mut take);
        let (start, rest) = log.split_at(START_BYTES.min(log.len()));
        parser.consume_bytes(start).ok()?;
        let dump = (parser.appended_offsets()[0] as usize).checked_sub(START_BYTES);
        parser.consume_bytes(dump.and_then(|end| rest.get(..end)).unwrap_or(rest)).ok()?;
        Some(parser.has_leftover())
    };
    // The parser indexes by lengths that the file gives.
    let damage = match catch_unwind(AssertUnwindSafe(parse)) {
        Ok(Some(false)) => None,
        Ok(Some(true)) => Some("it ends in the middle of a message"),
        Ok(None) | Err(_) => Some("a message is malformed, and nothing after it is read"),
    };
    ensure!(
        damage.is_none() || !reader.messages.is_empty(),
        "it is cut off or damaged before its first position; copy it from the autopilot again"
    );
    reader.messages.push(StampedMessage::logged(0.0, Message::Heartbeat(Firmware::Px4)));
    if !reader.messages.iter().any(|record| matches!(record.message, Message::Gimbal(_))) {
        reader.messages.append(&mut reader.gimbal_at_photos);
    }
    if is_driver_on {
        reader.messages.push(StampedMessage::logged(0.0, Message::UnloggedGimbal));
    }
    Ok(Parsed {
        content: on_utc(or_by_gps(reader.messages, reader.gps_positions), reader.utc_ahead_s),
        damage: damage.map(str::to_owned),
    })
}

#[derive(Default)]
struct Reader {
    messages: Vec<StampedMessage>,
    utc_ahead_s: Vec<f64>,
    home_altitude_m: Option<f64>,
    airframe: Option<DQuat>,
    gps_positions: Vec<StampedMessage>,
    /// Stock PX4 logs no reports of the gimbal but these.
    gimbal_at_photos: Vec<StampedMessage>,
}

fn field<T: ParseableFieldType>(record: &DataMessage, name: &str) -> Option<T> {
    Some(record.flattened_format.get_field_parser::<T>(name).ok()?.parse(record.data))
}

/// Gives the altitude too. Since version 1.15 the numbers are degrees and metres, under other names.
fn gps_place(record: &DataMessage) -> Option<(LatLon, Option<f64>)> {
    let number = |name, older_name, steps: f64| {
        let older = || Some(f64::from(field::<i32>(record, older_name)?) / steps);
        field::<f64>(record, name).or_else(older).filter(|number| number.is_finite())
    };
    let place =
        LatLon::checked(number("latitude_deg", "lat", 1e7)?, number("longitude_deg", "lon", 1e7)?)?;
    Some((place, number("altitude_msl_m", "alt", 1e3)))
}

impl Reader {
    fn take(&mut self, record: &DataMessage) -> Option<()> {
        let time_s = || Some(field::<u64>(record, "timestamp")? as f64 / 1e6);
        let float = |name: &str| {
            field::<f32>(record, name).map(f64::from).filter(|number| number.is_finite())
        };
        let place = || LatLon::checked(field(record, "lat")?, field(record, "lon")?);
        let rotation = || {
            let [w, x, y, z] = ["q[0]", "q[1]", "q[2]", "q[3]"].map(float);
            Some(DQuat::from_xyzw(x?, y?, z?, w?).normalize())
                .filter(|rotation| rotation.is_finite())
        };
        let (instance, home_m) = (record.multi_id.value(), self.home_altitude_m);
        let position = |place, above_sea_m: Option<f64>| {
            let above_launch_m = above_sea_m.zip(home_m).map(|(altitude, home)| altitude - home);
            let heights = Heights { above_sea_m, above_launch_m, ..Heights::default() };
            Message::Position(Pose { heights, ..Pose::at(place) })
        };
        let message = match record.flattened_format.message_name() {
            "vehicle_global_position" => position(place()?, float("alt")),
            "vehicle_attitude" => Message::Attitude(*self.airframe.insert(rotation()?)),
            "home_position" => {
                self.home_altitude_m = float("alt");
                Message::Home(place()?)
            }
            "vehicle_gps_position" | "sensor_gps" => {
                let has_fix = field::<u8>(record, "fix_type")? >= 3;
                let utc_us =
                    field::<u64>(record, "time_utc_usec").filter(|&utc_us| has_fix && utc_us > 0);
                self.utc_ahead_s.extend(
                    utc_us.zip(time_s()).map(|(utc_us, time_s)| utc_us as f64 / 1e6 - time_s),
                );
                if let Some((place, above_sea_m)) =
                    gps_place(record).filter(|_| has_fix && instance == 0)
                {
                    self.gps_positions
                        .push(StampedMessage::logged(time_s()?, position(place, above_sea_m)));
                }
                let error_m = GPS_ERROR_M.max(2.0 * float("eph").unwrap_or(0.0));
                Message::Gps(instance.min(1), has_fix.then_some(error_m))
            }
            "distance_sensor" => {
                const FACING_DOWN: u8 = 25;
                let range_m = float("current_distance")?;
                let is_valid = float("min_distance")? < range_m && range_m < float("max_distance")?;
                (is_valid && field(record, "orientation") == Some(FACING_DOWN))
                    .then_some(Message::Range(range_m))?
            }
            "gimbal_device_attitude_status" => Message::Gimbal(GimbalReport {
                id: field(record, "gimbal_device_id")
                    .filter(|&time_us| time_us > 0)
                    .unwrap_or(instance.saturating_add(1)),
                rotation: rotation()?,
                yaw_from: YawFrom::of_flags(field(record, "device_flags")?),
            }),
            "camera_capture" | "camera_trigger" => {
                // Without a gimbal, PX4 gives the airframe's attitude here.
                let is_apart = |gimbal: &DQuat| {
                    self.airframe.is_some_and(|body| {
                        gimbal.angle_between(body) > SAME_ATTITUDE_DEG.to_radians()
                    })
                };
                if let Some(rotation) = rotation().filter(is_apart) {
                    let report = GimbalReport { id: 1, rotation, yaw_from: YawFrom::North };
                    self.gimbal_at_photos
                        .push(StampedMessage::logged(time_s()?, Message::Gimbal(report)));
                }
                Message::Trigger
            }
            _ => return None,
        };
        self.messages.push(StampedMessage::logged(time_s()?, message));
        Some(())
    }
}
