//! Writes one flight as each kind of log.

/// 2026-06-01 12:00:00 UTC.
pub const START_S: f64 = 1_780_315_200.0;
const LAUNCH_ALTITUDE_M: f64 = 850.0;
const BOOTED_S: f64 = 60.0;

#[derive(Clone, Copy)]
pub struct Sample {
    /// This counts from `START_S`.
    pub time_s: f64,
    pub place: [f64; 2],
    pub height_m: f64,
    /// These are the airframe's. Its camera looks straight down from it.
    pub angles_deg: [f64; 3],
    pub is_photo: bool,
}

/// Gives the clock as `2026-06-01 12:00:00.000`.
pub fn clock(time_s: f64) -> String {
    let moment =
        jiff::Timestamp::from_millisecond((1e3 * (START_S + time_s)).round() as i64).unwrap();
    moment.strftime("%Y-%m-%d %H:%M:%S%.3f").to_string()
}

fn boot_us(sample: &Sample) -> [u8; 8] {
    ((1e6 * (BOOTED_S + sample.time_s)).round() as u64).to_le_bytes()
}

fn floats<const N: usize>(numbers: [f64; N]) -> Vec<u8> {
    numbers.into_iter().flat_map(|number| (number as f32).to_le_bytes()).collect()
}

pub fn dataflash(samples: &[Sample]) -> Vec<u8> {
    let padded =
        |text: &str, length: usize| [text.as_bytes(), &vec![0; length - text.len()]].concat();
    let formats = [
        (0x80, 89, "FMT", "BBnNZ", "Type,Length,Name,Format,Columns"),
        (1, 19, "GPS", "QBBIH", "TimeUS,I,Status,GMS,GWk"),
        (2, 27, "POS", "QLLff", "TimeUS,Lat,Lng,Alt,RelHomeAlt"),
        (3, 23, "ATT", "Qfff", "TimeUS,Yaw,Pitch,Roll"),
        (4, 11, "CAM", "Q", "TimeUS"),
    ];
    let mut log = Vec::new();
    for (kind, length, name, letters, columns) in formats {
        log.extend(
            [
                vec![0xa3, 0x95, 0x80, kind, length],
                padded(name, 4),
                padded(letters, 16),
                padded(columns, 64),
            ]
            .concat(),
        );
    }
    for sample in samples {
        let mut add = |kind: u8, fields: &[u8]| {
            log.extend([&[0xa3, 0x95, kind][..], &boot_us(sample), fields].concat())
        };
        let gps_ms = (1e3 * (START_S + sample.time_s - 315_964_800.0 + 18.0)).round() as u64;
        add(
            1,
            &[
                &[0, 3][..],
                &((gps_ms % 604_800_000) as u32).to_le_bytes(),
                &((gps_ms / 604_800_000) as u16).to_le_bytes(),
            ]
            .concat(),
        );
        let place =
            sample.place.map(|degrees| ((degrees * 1e7).round() as i32).to_le_bytes()).concat();
        add(2, &[place, floats([LAUNCH_ALTITUDE_M + sample.height_m, sample.height_m])].concat());
        add(3, &floats(sample.angles_deg));
        if sample.is_photo {
            add(4, &[]);
        }
    }
    log
}

pub fn ulog(samples: &[Sample]) -> Vec<u8> {
    ulog_with(samples, Px4::default())
}

#[derive(Clone, Copy, Default)]
pub struct Px4 {
    pub has_gimbal_driver: bool,
    /// The photos' records then hold a gimbal that looks straight down, from an airframe that leans.
    pub has_gimbal: bool,
    /// This says under which of its two sets of names the receiver gives the log's only positions.
    pub only_gps_is_old: Option<bool>,
}

pub fn ulog_with(samples: &[Sample], px4: Px4) -> Vec<u8> {
    let mut log = [&b"ULog\x01\x12\x35\x01"[..], &[0; 8]].concat();
    let mut add = |kind: u8, parts: &[&[u8]]| {
        log.extend(
            [&(parts.concat().len() as u16).to_le_bytes()[..], &[kind], &parts.concat()].concat(),
        )
    };
    add(b'B', &[&[0; 40]]);
    let gps_fields = match px4.only_gps_is_old {
        Some(true) => "int32_t lat;int32_t lon;int32_t alt;",
        _ => "double latitude_deg;double longitude_deg;double altitude_msl_m;",
    };
    let topics = [
        ("home_position", "double lat;double lon;float alt;"),
        ("vehicle_gps_position", &format!("uint64_t time_utc_usec;{gps_fields}uint8_t fix_type;")),
        ("vehicle_global_position", "double lat;double lon;float alt;"),
        ("vehicle_attitude", "float[4] q;"),
        ("camera_capture", "float[4] q;"),
    ];
    topics.iter().for_each(|(name, fields)| {
        add(b'F', &[format!("{name}:uint64_t timestamp;{fields}").as_bytes()])
    });
    if px4.has_gimbal_driver {
        let key = b"int32_t MNT_MODE_IN";
        add(b'P', &[&[key.len() as u8], key, &4_i32.to_le_bytes()]);
    }
    (0..).zip(topics).for_each(|(id, (name, _))| add(b'A', &[&[0, id, 0], name.as_bytes()]));
    for (index, sample) in samples.iter().enumerate() {
        let mut add = |id: u8, fields: &[u8]| add(b'D', &[&[id, 0], &boot_us(sample), fields]);
        let place = sample.place.map(f64::to_le_bytes).concat();
        if index == 0 {
            add(0, &[place.clone(), floats([LAUNCH_ALTITUDE_M])].concat());
        }
        let ([lat, lon], altitude_m) = (sample.place, LAUNCH_ALTITUDE_M + sample.height_m);
        let fix = match px4.only_gps_is_old {
            Some(true) => [1e7 * lat, 1e7 * lon, 1e3 * altitude_m]
                .map(|number| (number as i32).to_le_bytes())
                .concat(),
            _ => [lat, lon, altitude_m].map(f64::to_le_bytes).concat(),
        };
        add(
            1,
            &[&((1e6 * (START_S + sample.time_s)).round() as u64).to_le_bytes()[..], &fix, &[3]]
                .concat(),
        );
        if px4.only_gps_is_old.is_none() {
            add(2, &[place, floats([altitude_m])].concat());
        }
        let turned = |more_deg: f64| {
            let [yaw, pitch, roll] = sample.angles_deg.map(f64::to_radians);
            let turn = glam::DQuat::from_euler(glam::EulerRot::ZYX, yaw, pitch, roll)
                * glam::DQuat::from_rotation_y(more_deg.to_radians());
            floats([turn.w, turn.x, turn.y, turn.z])
        };
        let [airframe, camera] = if px4.has_gimbal { [-25.0, -90.0] } else { [0.0; 2] }.map(turned);
        add(3, &airframe);
        if sample.is_photo {
            add(4, &camera);
        }
    }
    log
}

pub fn gpx(samples: &[Sample]) -> Vec<u8> {
    let point = |sample: &Sample| {
        let ([lat, lon], time) = (sample.place, clock(sample.time_s).replace(' ', "T"));
        format!(
            r#"<trkpt lat="{lat}" lon="{lon}"><ele>{}</ele><time>{time}Z</time></trkpt>"#,
            LAUNCH_ALTITUDE_M + sample.height_m
        )
    };
    format!(
        "<gpx><trk><trkseg>{}</trkseg></trk></gpx>",
        samples.iter().step_by(10).map(point).collect::<String>()
    )
    .into()
}

/// In these two the camera is on a gimbal, which holds it straight down.
pub fn airdata(samples: &[Sample]) -> Vec<u8> {
    let row = |sample: &Sample| {
        let ([lat, lon], yaw, feet) =
            (sample.place, sample.angles_deg[0], sample.height_m / 0.3048);
        format!(
            "{:.0},{},{lat},{lon},{feet},{yaw},{},{yaw},-90,\n",
            1e3 * sample.time_s,
            &clock(sample.time_s)[..19],
            u8::from(sample.is_photo)
        )
    };
    let header = "time(millisecond),datetime(utc),latitude,longitude,height_above_takeoff(feet), compass_heading(degrees),isPhoto,gimbal_heading(degrees),gimbal_pitch(degrees),message\n";
    (header.to_owned() + &samples.iter().map(row).collect::<String>()).into()
}

pub fn litchi(samples: &[Sample]) -> Vec<u8> {
    let row = |sample: &Sample| {
        let ([lat, lon], yaw) = (sample.place, sample.angles_deg[0]);
        format!(
            "{lat},{lon},{},{},{yaw},1,{},-900,{:.0}\n",
            sample.height_m,
            clock(sample.time_s),
            u8::from(sample.is_photo),
            10.0 * yaw
        )
    };
    let header = "latitude,longitude,altitude(m),datetime(utc),yaw(deg),isflying,istakingphoto,gimbalPitchRaw,gimbalYawRaw\n";
    (header.to_owned() + &samples.iter().map(row).collect::<String>()).into()
}
