use super::*;
use crate::needs::shared;

const AIRDATA: &str = "time(millisecond),datetime(utc),latitude,longitude,height_above_takeoff(feet), compass_heading(degrees),isPhoto,gimbal_heading(degrees),gimbal_pitch(degrees),message
0,2026-06-23 16:33:04,46.5501,7.9801,100,12,0,20,-60,
500,2026-06-23 16:33:04,46.5502,7.9802,100,12,1,20,-60,
800,2026-06-23 16:33:05,46.5503,7.9803,100,12,1,20,-60,
";
const LITCHI: &str = "latitude,longitude,altitude(m),datetime(utc),datetime(local),yaw(deg),isflying,istakingphoto,gimbalPitchRaw,gimbalRollRaw,gimbalYawRaw,App_Tip
46.5501,7.9801,30.48,2026-06-23 16:33:04.200,2026-06-23 18:33:04.200,12,1,0,-600,0,200,
46.5502,7.9802,30.48,2026-06-23 16:33:04.700,2026-06-23 18:33:04.700,12,1,1,-600,0,200,
46.5503,7.9803,30.48,2026-06-23 16:33:05.000,2026-06-23 18:33:05.000,12,1,0,-600,0,200,
";
const OTHER_MAKER: &str =
    "timestamp_ms,GPS Lat (deg),gps_lon_deg,rel_alt_ft,Gimbal Pitch [rad],gimbal_yaw_deg,is_photo
1782232384200,46.5501,7.9801,100,-1.04719755,20,false
1782232384700,46.5502,7.9802,100,-1.04719755,20,true
";
const GPX: &str = r#"<?xml version="1.0"?><gpx><metadata><time>2020-01-01T00:00:00Z</time></metadata><trk><trkseg>
<trkpt lat="46.5501" lon="7.9801"><ele>900</ele><time>2026-06-23T16:33:04.2Z</time></trkpt>
<trkpt lon="7.9803" lat="46.5503"><time>2026-06-23T18:33:10.2+02:00</time><ele>910</ele></trkpt>
</trkseg></trk></gpx>"#;
const FIRST_S: f64 = 1_782_232_384.2;

fn read_as(name: &str, bytes: impl AsRef<[u8]>) -> Result<FlightLog> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(name), bytes).unwrap();
    read_logs(&[folder.path().join(name)], None, Mount::UNSTATED)
}

#[test]
fn a_table_gives_the_same_poses_whoever_wrote_or_saved_it() {
    let german = format!(
        "Flug 3\r\n\r\n{}",
        AIRDATA.replace(',', ";").replace('.', ",").replace("2026-06-23", "23.06.2026")
    );
    let american = AIRDATA
        .replace("2026-06-23 16:33:04", "6/23/26 4:33:04 PM")
        .replace("2026-06-23 16:33:05", "6/23/26 4:33:05 PM");
    let zoned = LITCHI
        .replace("16:33:04.200", "6:33:04.200 p.m. UTC+2")
        .replace("16:33:04.700", "18:33:04.700 CEST");
    for text in [
        AIRDATA,
        LITCHI,
        OTHER_MAKER,
        &zoned,
        &german,
        &american,
        &LITCHI.to_uppercase().replace(',', "\t"),
    ] {
        let log = read_as("flight.CSV", text).unwrap();
        let (time_s, pose) = log.poses.samples()[1];
        let numbers = [
            time_s - FIRST_S,
            pose.place.lat,
            pose.heights.above_launch_m.unwrap(),
            log.triggers.samples()[0].0 - FIRST_S,
        ];
        let all = numbers.into_iter().chain(pose.attitude.unwrap().angles_deg());
        assert!(
            all.zip([0.5, 46.5502, 30.48, 0.5, 20.0, -60.0, 0.0])
                .all(|(read, right)| (read - right).abs() < 1e-5),
            "{text}"
        );
        assert!(log.damage.is_none() && log.triggers.samples().len() == 1);
    }
}

#[test]
fn flight_readers_dates_have_the_month_first_on_every_day_of_the_year() {
    let header = "sep=,\nCUSTOM.date [local],CUSTOM.updateTime [local],OSD.latitude,OSD.longitude";
    for day in 0..365 {
        let right_s = 1_767_276_000 + 86_400 * day;
        let date = jiff::Timestamp::from_second(right_s).unwrap().strftime("%-m/%-d/%Y");
        let log = read_as("a.csv", format!("{header}\n{date},2:00:00.00 PM,46.5,7.9\n")).unwrap();
        assert_eq!(log.span_s(), Some([right_s as f64; 2]), "{date}");
    }
}

#[test]
fn a_tables_numbers_may_have_marks_between_thousands_and_an_unreadable_one_is_told() {
    let text = AIRDATA
        .replace("\n800,", "\n\"1,000\",")
        .replace(",100,", ",\"1,000.0\",")
        .replace("-60", "−60");
    let log = read_as("a.csv", text).unwrap();
    let [(first_s, pose), _, (last_s, _)] = log.poses.samples()[..] else {
        panic!("not three poses")
    };
    assert!((last_s - first_s - 1.0).abs() < 1e-5 && log.damage.is_none());
    assert!((pose.heights.above_launch_m.unwrap() - 304.8).abs() < 1e-5 && pose.attitude.is_some());
    assert!(read_as("a.csv", AIRDATA.replace(",100,", ",100 ft,")).unwrap().damage.is_some());
}

#[test]
fn a_table_whose_times_are_in_doubt_is_refused_with_the_cause() {
    for (text, cause) in [
        (AIRDATA.replace("2026-06-23", "06/07/2026"), "the day or the month first"),
        (AIRDATA.replace(":04,", ",").replace(":05,", ","), "lost its seconds"),
        (AIRDATA.replace("2026-06-23 ", ""), "has no date"),
        (
            AIRDATA.replace(":04,", ":04 CST,").replace(":05,", ":05 CST,"),
            "time zone that is not known",
        ),
        (AIRDATA.replace("latitude", "north"), "no columns of latitude"),
    ] {
        let error = format!("{:#}", read_as("a.csv", text).err().unwrap());
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_sparse_track_is_known_less_well_between_its_points() {
    let log = read_as("a.gpx", GPX).unwrap();
    let pose = log.pose_at(FIRST_S + 3.0, 0.0).unwrap();
    assert!(
        (pose.place.lat - 46.5502).abs() < 1e-7
            && (pose.heights.above_sea_m.unwrap() - 905.0).abs() < 1e-3
    );
    assert!(pose.place_error_m > 15.0 && (pose.facing.unwrap().heading_deg - 34.6).abs() < 1.0);
}

fn samples() -> Vec<(&'static str, Vec<u8>)> {
    let real = shared("data/telemetry").into_iter().flat_map(|folder| {
        ["ardupilot.BIN", "px4-simulated.ulg"]
            .map(|name| (name, fs::read(folder.join(name)).unwrap()))
    });
    let texts = [("a.csv", AIRDATA), ("a.csv", LITCHI), ("a.gpx", GPX)]
        .map(|(name, text)| (name, text.into()));
    real.chain(texts).collect()
}

#[test]
fn a_log_that_is_cut_anywhere_gives_no_wrong_pose_and_one_that_is_garbled_no_panic() {
    let mut rng = fastrand::Rng::with_seed(1);
    for (name, bytes) in samples() {
        let bytes = &bytes[..];
        let whole = read_as(name, bytes).unwrap();
        let mut damaged = 0;
        for _ in 0..20 {
            match read_as(name, &bytes[..rng.usize(..bytes.len())]) {
                Ok(cut) => {
                    damaged += usize::from(cut.damage.is_some());
                    for (_, pose) in cut.poses.samples() {
                        let is_same = |(_, true_pose): &(f64, Pose)| {
                            (true_pose.place.lat - pose.place.lat)
                                .hypot(true_pose.place.lon - pose.place.lon)
                                < 1e-6
                        };
                        assert!(whole.poses.samples().iter().any(is_same), "{name}");
                    }
                }
                Err(error) => assert!(format!("{error:#}").contains("; "), "{error:#}"),
            }
            let mut garbled = bytes.to_vec();
            (0..1 + bytes.len() / 5000)
                .for_each(|_| garbled[rng.usize(..bytes.len())] = rng.u8(..));
            _ = read_as(name, garbled);
        }
        assert!(damaged > 0, "{name}");
    }
}
