//! A long flight's recording, on a disk that is scaled to its small frames.

use std::fs::{self, File};
use std::io::BufReader;

use super::rig::{Injected, Plan, Rig, Sortie};
use super::world::{M_PER_PX, SIZE_PX, START, aircraft_m, picture};
use crate::imaging::{Picture, encode_recording};
use crate::input::pose::read_metadata;

const FLIGHT_S: f64 = 40.0 * 60.0;
const PARKED_S: f64 = 3600.0;
/// A 32 GB card holds this many of pi-csi.toml's frames of 3.3 MB, beside 8 GB of system and reserve.
const FRAMES_ON_THE_CARD: u64 = 7200;

/// As with pi-csi.toml at its speed, two frames come in a second, and each is a twelfth new ground.
#[test]
fn after_40_minutes_of_flight_and_an_hour_parked_every_spot_is_in_the_recording() {
    let frame_bytes = encode_recording(&Picture::from(picture(&[], 0.0))).unwrap().len() as u64;
    let sortie = Sortie {
        frame_period_s: 0.5,
        parked_s: Some([FLIGHT_S, FLIGHT_S + PARKED_S]),
        quota_bytes: FRAMES_ON_THE_CARD * frame_bytes,
    };
    // The power goes off and on again while it is parked.
    let rig =
        Rig::fly(Plan { seed: 0, fault: Injected::Kill, at_step: 400_000, lasts_s: 5.0, sortie });
    assert!(rig.record.fault_s > Some(FLIGHT_S));

    let (mut norths_m, mut bytes) = (Vec::new(), 0);
    for file in fs::read_dir(rig.path("air/frames")).unwrap().flatten() {
        let capture =
            read_metadata(&mut BufReader::new(File::open(file.path()).unwrap())).capture([1.0; 2]);
        norths_m.extend(capture.pose.map(|pose| START.offset_to(pose.place).x));
        bytes += file.metadata().unwrap().len();
    }
    norths_m.sort_by(f64::total_cmp);
    let (length_m, end_m) = (f64::from(SIZE_PX[1]) * M_PER_PX, aircraft_m(FLIGHT_S).x);
    let track_m = [&[0.0], &norths_m[..], &[end_m]].concat();
    let widest_m = track_m.windows(2).map(|pair| pair[1] - pair[0]).fold(0.0, f64::max);
    let at_home = norths_m.iter().filter(|north_m| **north_m > end_m).count();
    println!(
        "{} frames take {:.0}% of the room, at most {widest_m:.1} m apart.",
        norths_m.len(),
        100.0 * bytes as f64 / sortie.quota_bytes as f64
    );
    // Each spot is then in three frames or more.
    assert!(widest_m < length_m / 3.0 && at_home <= 2, "{widest_m} m apart, and {at_home} at home");
    assert!(!rig.record.texts.iter().any(|text| text.contains("DISK")), "{:?}", rig.record.texts);
}
