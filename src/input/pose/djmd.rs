//! DJI's `djmd` track, which has a protobuf message for each frame of a video.
//!
//! DJI publishes no schema. The fields' numbers are those that ExifTool's DJI tags list.

use std::f64::consts::{FRAC_PI_2, PI};

use prost::encoding::decode_varint;

use super::flight_log::{FlightLog, Series};
use super::protobuf::Field;
use super::video_poses::{LEAST_STEP_S, VideoPoses};
use crate::geo::{Aircraft, Attitude, Facing, Heights, LatLon, Pose};

const PROTOCOL: &[u32] = &[1, 1, 1];
const MODEL: &[u32] = &[1, 1, 10];
/// Protocols that start so have the gimbal at `GIMBAL`. Of any other, only the place is believed.
const WITH_GIMBAL: [&str; 6] = ["wm265", "wm261", "pm320", "wa345", "Mini4_Pro", "Air3"];
const GIMBAL: &[u32] = &[3, 4, 3];
/// These have the aircraft's own message where the others have the gimbal's.
const WITHOUT_GIMBAL: [&str; 2] = ["AVATA2", "dji_neo"];
const WITH_ZOOM: [&str; 2] = ["wm265", "pm320"];
const ZOOM: &[u32] = &[3, 2, 6];
const APERTURE: &[u32] = &[3, 2, 11, 1];
/// An Air 3 or 3S has a second camera of this focal length, which only its aperture gives away.
const AIR_TELE_35MM: f64 = 70.0;
const AIR_TELE_LEAST_F: f64 = 2.3;

/// Which of the aircraft's cameras a video is from, which its track does not say.
#[derive(Clone, Copy, PartialEq)]
pub enum FilmedBy {
    Wide,
    Thermal,
    /// This is a zoom lens, or a screen that may show any camera.
    Unknown,
}

pub struct DjmdReader {
    filmed_by: FilmedBy,
    is_portrait: bool,
    protocol: String,
    /// It is one of these.
    carriers: Vec<&'static Aircraft>,
    poses: Vec<(f64, Pose)>,
    lenses: Vec<(f64, (f64, Option<f64>))>,
    last_s: f64,
    malformed: usize,
}

impl DjmdReader {
    pub fn new(filmed_by: FilmedBy, is_portrait: bool) -> Self {
        let (protocol, carriers, poses, lenses, malformed) = Default::default();
        DjmdReader {
            filmed_by,
            is_portrait,
            protocol,
            carriers,
            poses,
            lenses,
            last_s: f64::MIN,
            malformed,
        }
    }

    /// The first messages name the protocol, so none is passed over before there is a pose.
    pub fn wants(&self, time_s: f64) -> bool {
        self.poses.is_empty() || (time_s - self.last_s).abs() >= 0.99 * LEAST_STEP_S
    }

    pub fn take(&mut self, time_s: f64, bytes: &[u8]) {
        let message = Field::Bytes(bytes);
        self.malformed += usize::from(!message.is_message());
        let text = |path| Some(String::from_utf8_lossy(message.at(path)?.bytes()?));
        if let Some(protocol) = text(PROTOCOL) {
            self.protocol = protocol.trim_start_matches("dvtm_").to_owned();
            let named = text(MODEL).and_then(|model| Aircraft::named(&model).ok());
            self.carriers =
                named.map_or_else(|| Aircraft::with_protocol(&self.protocol), |named| vec![named]);
        }
        self.poses.extend(self.pose(message).map(|pose| (time_s, pose)));
        self.lenses.extend(self.lens(message).map(|lens| (time_s, lens)));
        self.last_s = time_s;
    }

    /// `damage` is what kept part of the track from being read.
    pub fn finish(self, damage: Option<String>) -> VideoPoses {
        let malformed = (self.malformed > 0)
            .then(|| format!("{} records of its track of poses are damaged", self.malformed));
        VideoPoses {
            log: FlightLog {
                damage: damage.or(malformed),
                ..FlightLog::of(Series::new(self.poses))
            },
            lenses: Series::new(self.lenses),
            start_s: None,
            aircraft: Aircraft::only(&self.carriers),
        }
    }

    fn is_any(&self, starts: &[&str]) -> bool {
        starts.iter().any(|start| self.protocol.starts_with(start))
    }

    fn pose(&self, message: Field) -> Option<Pose> {
        let aircraft = message.at(&[3, if self.is_any(&WITHOUT_GIMBAL) { 4 } else { 3 }])?;
        let height_m = |part, number| {
            Some(aircraft.at(&[part])?.number(number)? / 1e3)
                .filter(|height_m| height_m.abs() < 1e4)
        };
        let heights = Heights {
            above_sea_m: height_m(4, 2),
            above_launch_m: height_m(5, 1),
            ..Heights::default()
        };
        let pose = Pose { heights, ..Pose::at(place(aircraft.at(&[4, 1])?)?) };
        if !self.is_any(&WITH_GIMBAL) {
            return Some(pose);
        }
        // A gimbal that looks north along the horizon has three zeros, and so has one that is silent.
        let gimbal = message.at(GIMBAL).and_then(angles_deg).filter(|angles| *angles != [0.0; 3]);
        let attitude = gimbal.and_then(|[pitch, roll, yaw]| {
            Attitude::of_gimbal(Attitude::upright_deg([yaw, pitch, roll], self.is_portrait))
        });
        let facing =
            aircraft.at(&[3]).and_then(angles_deg).map(|[.., yaw]| Facing::by_compass(yaw));
        Some(Pose { attitude, facing, ..pose })
    }

    /// The track has no focal length, so that comes from the table of aircraft.
    fn lens(&self, message: Field) -> Option<(f64, Option<f64>)> {
        (self.filmed_by != FilmedBy::Unknown).then_some(())?;
        let camera =
            self.carriers.iter().find_map(|one| one.camera(self.filmed_by == FilmedBy::Thermal))?;
        let f_number = || {
            let mut fraction = message.at(APERTURE)?.bytes()?;
            Some(
                decode_varint(&mut fraction).ok()? as f64
                    / decode_varint(&mut fraction).ok()? as f64,
            )
        };
        let is_tele = self.is_any(&["Air3"]) && f_number() > Some(AIR_TELE_LEAST_F);
        let zoom =
            message.at(ZOOM).filter(|_| self.is_any(&WITH_ZOOM)).and_then(|zoom| zoom.number(1));
        Some((if is_tele { AIR_TELE_35MM } else { camera.focal_35mm }, zoom))
    }
}

/// Some models write degrees without saying so. Degrees that could pass for radians are all at sea.
fn place(message: Field) -> Option<LatLon> {
    let [unit, lat, lon] = [message.number(1)?, message.number(2)?, message.number(3)?];
    let is_radians = unit == 0.0 && lat.abs() <= FRAC_PI_2 && lon.abs() <= PI;
    let [lat, lon] = [lat, lon].map(|angle| if is_radians { angle.to_degrees() } else { angle });
    LatLon::checked(lat, lon)
}

/// They are in tenths of a degree.
fn angles_deg(message: Field) -> Option<[f64; 3]> {
    let angles_deg =
        [message.number(1)?, message.number(2)?, message.number(3)?].map(|tenths| tenths / 10.0);
    angles_deg.iter().all(|angle| angle.abs() <= 360.0).then_some(angles_deg)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// This is an Air 3 at 50 m, which looks 45° down through its tele camera.
    const SEED: &[u8] = include_bytes!("../../../fuzz/seeds/djmd_track/Air3");

    fn read(record: &[u8]) -> VideoPoses {
        let mut reader = DjmdReader::new(FilmedBy::Wide, false);
        reader.take(0.0, record);
        reader.finish(None)
    }

    #[test]
    fn a_record_that_is_cut_anywhere_gives_no_pose_and_one_that_is_garbled_none_off_the_earth() {
        let record = &SEED[1..=usize::from(SEED[0])];
        let whole = read(record);
        assert_eq!(whole.lenses.samples(), [(0.0, (AIR_TELE_35MM, None))]);
        assert!(
            (whole.log.poses.samples()[0].1.attitude.unwrap().angles_deg()[1] + 45.0).abs() < 1e-9
        );
        assert!((0..record.len()).all(|length| read(&record[..length]).log.span_s().is_none()));
        let mut damaged = 0;
        for seed in 0..5000 {
            let (mut rng, mut garbled) = (fastrand::Rng::with_seed(seed), record.to_vec());
            (0..rng.usize(1..4)).for_each(|_| garbled[rng.usize(..record.len())] = rng.u8(..));
            let log = read(&garbled).log;
            damaged += usize::from(log.damage.is_some());
            let is_on_earth = |(_, pose): &(f64, Pose)| {
                pose.place.lat.abs() <= 90.0 && pose.place.lon.abs() <= 180.0
            };
            assert!(log.poses.samples().iter().all(is_on_earth), "seed {seed}");
        }
        assert!(damaged > 0);
    }
}
