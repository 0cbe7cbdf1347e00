//! Generated flights over known people. The arithmetic here shares nothing with sarspot's.

use exif::{Tag, Value};
use image::{Rgb, RgbImage};

use crate::program::{Folder, number};
use crate::scene;

/// Metres north and east.
pub type Spot = [f64; 2];

pub const HOME: [f64; 2] = [46.55, 7.98];
pub const SIZE_PX: [u32; 2] = [1200, 900];
pub const FOCAL_35MM: u16 = 45;
/// For a 4:3 picture, whose diagonal is 1.25 times its width.
pub const FOCAL_PX: f64 = FOCAL_35MM as f64 / 43.267 * 1.25 * SIZE_PX[0] as f64;
/// It gives 2.2 cm a pixel, and a footprint of 26 by 20 m.
pub const HEIGHT_M: f64 = 34.3;
const SCENE_M_PER_PX: f64 = 0.022;

/// On WGS 84.
fn metres_a_degree(lat: f64) -> [f64; 2] {
    let (sin, cos) = lat.to_radians().sin_cos();
    let squeeze = 1.0 - 0.006_694_38 * sin * sin;
    [6_335_439.3 / squeeze.powf(1.5), 6_378_137.0 * cos / squeeze.sqrt()].map(f64::to_radians)
}

pub fn degrees([north, east]: Spot) -> [f64; 2] {
    let [up, across] = metres_a_degree(HOME[0]);
    [HOME[0] + north / up, HOME[1] + east / across]
}

/// From something with a `lat` and `lon`.
pub fn distance_m(placed: &serde_json::Value, [lat, lon]: [f64; 2]) -> f64 {
    let [up, across] = metres_a_degree(lat);
    let east_deg = (number(&placed["lon"]) - lon + 540.0) % 360.0 - 180.0;
    ((number(&placed["lat"]) - lat) * up).hypot(east_deg * across)
}

/// Each person has exactly one alert, within its radius and within `most_m`, and there is no other.
#[track_caller]
pub fn assert_one_alert_each(alerts: &[serde_json::Value], people: &[Spot], most_m: f64) {
    for &person in people {
        let is_theirs = |alert: &&serde_json::Value| {
            distance_m(alert, degrees(person)) <= number(&alert["radius_m"]).min(most_m)
        };
        assert_eq!(alerts.iter().filter(is_theirs).count(), 1, "{person:?} in {alerts:#?}");
    }
    assert_eq!(alerts.len(), people.len(), "{alerts:#?}");
}

/// Smooth and never repeating, from -0.5 to 0.5.
fn noise([north, east]: Spot, cell_m: f64) -> f64 {
    let [y, x] = [north / cell_m + 1e4, east / cell_m + 1e4];
    let corner = |up: u64, right: u64| {
        let mixed =
            ((y as u64 + up) << 32 | (x as u64 + right)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        ((mixed ^ mixed >> 31).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 40) as u32 as f64
            / f64::from(1 << 24)
            - 0.5
    };
    let [up, right] = [y, x].map(|length| length - length as u64 as f64);
    (1.0 - up) * ((1.0 - right) * corner(0, 0) + right * corner(0, 1))
        + up * ((1.0 - right) * corner(1, 0) + right * corner(1, 1))
}

pub struct World {
    people: Vec<Spot>,
    person: RgbImage,
}

impl World {
    pub fn with(people: &[Spot]) -> Self {
        World { people: people.to_vec(), person: scene::close_up([200, 200], [100.0, 100.0]) }
    }

    /// Straight down, with the top of the picture towards `yaw_deg`.
    pub fn picture(&self, [north, east]: Spot, yaw_deg: f64, height_m: f64) -> RgbImage {
        let (sin, cos) = yaw_deg.to_radians().sin_cos();
        RgbImage::from_fn(SIZE_PX[0], SIZE_PX[1], |x, y| {
            let [right, down] = [(x, SIZE_PX[0]), (y, SIZE_PX[1])].map(|(at, length)| {
                (f64::from(at) + 0.5 - f64::from(length) / 2.0) * height_m / FOCAL_PX
            });
            self.colour([north - down * cos - right * sin, east - down * sin + right * cos])
        })
    }

    /// The camera faces north, and is pitched up from straight down by so little that it sees no sky.
    pub fn oblique_picture(
        &self,
        [north, east]: Spot,
        pitch_deg: f64,
        height_m: f64,
        focal_px: f64,
    ) -> RgbImage {
        let (sin, cos) = (-pitch_deg).to_radians().sin_cos();
        RgbImage::from_fn(SIZE_PX[0], SIZE_PX[1], |x, y| {
            let [right, down] = [(x, SIZE_PX[0]), (y, SIZE_PX[1])]
                .map(|(at, length)| (f64::from(at) + 0.5 - f64::from(length) / 2.0) / focal_px);
            let depth_m = height_m / (sin + down * cos);
            self.colour([north + depth_m * (cos - down * sin), east + depth_m * right])
        })
    }

    fn colour(&self, spot: Spot) -> Rgb<u8> {
        let (light, dry) =
            (1.0 + 0.3 * noise(spot, 0.37) + 0.15 * noise(spot, 0.09), noise(spot, 3.1));
        let mut colour = [112.0 + 50.0 * dry, 114.0 + 20.0 * dry, 78.0].map(|level| level * light);
        for person in &self.people {
            let [y, x] =
                [person[0] - spot[0], spot[1] - person[1]].map(|length| length / SCENE_M_PER_PX);
            if x * x + y * y < 90.0 * 90.0 {
                let (share, pixel) = (
                    ((90.0 - x.hypot(y)) / 45.0).min(1.0),
                    self.person[((100.0 + x) as u32, (100.0 + y) as u32)],
                );
                colour = [0, 1, 2].map(|channel| {
                    colour[channel] + share * (f64::from(pixel[channel]) - colour[channel])
                });
            }
        }
        Rgb(colour.map(|level| level as u8))
    }
}

/// What a photo records.
#[derive(Clone)]
pub struct Record {
    pub place: Option<[f64; 2]>,
    /// The inside of an `rdf:Description`, from after its name.
    pub xmp: Option<String>,
    pub focal_35mm: Option<u16>,
    pub more: Vec<(Tag, Value)>,
}

impl Record {
    pub fn dji(place: [f64; 2], height_m: f64, [yaw, pitch, roll]: [f64; 3]) -> Self {
        let angles = format!(
            r#"m:GimbalYawDegree="{yaw:+}" m:GimbalPitchDegree="{pitch:+}" m:GimbalRollDegree="{roll:+}""#
        );
        let xmp = Some(format!(r#"m:RelativeAltitude="{height_m:+}" {angles}>"#));
        Record { place: Some(place), xmp, focal_35mm: Some(FOCAL_35MM), more: Vec::new() }
    }

    pub fn on(&self, jpeg: &[u8]) -> Vec<u8> {
        let mut tags = [&[(Tag::Make, text("test"))], &self.more[..]].concat();
        tags.extend(
            self.focal_35mm.map(|focal| (Tag::FocalLengthIn35mmFilm, Value::Short(vec![focal]))),
        );
        let axes = [
            (Tag::GPSLatitude, Tag::GPSLatitudeRef, ["N", "S"]),
            (Tag::GPSLongitude, Tag::GPSLongitudeRef, ["E", "W"]),
        ];
        for (degrees, (angle, hemisphere, letters)) in self.place.into_iter().flatten().zip(axes) {
            let parts = [((degrees.abs() * 1e7).round() as u32, 10_000_000), (0, 1), (0, 1)];
            tags.extend([
                (angle, Value::Rational(parts.map(Into::into).to_vec())),
                (hemisphere, text(letters[usize::from(degrees < 0.0)])),
            ]);
        }
        let spaces = r#"xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:m="http://example.com/maker/""#;
        let with_xmp = |inside| {
            let packet = format!(
                "http://ns.adobe.com/xap/1.0/\0<rdf:RDF {spaces}><rdf:Description {inside}</rdf:Description></rdf:RDF>"
            );
            scene::with_segment(jpeg, 0xe1, packet.as_bytes())
        };
        scene::with_exif(&self.xmp.as_ref().map_or_else(|| jpeg.to_vec(), with_xmp), &tags)
    }
}

pub fn text(words: &str) -> Value {
    Value::Ascii(vec![words.into()])
}

/// Two of them are 15 m apart, and the last is in only one photo.
pub const PEOPLE: [Spot; 4] = [[8.0, 9.0], [23.0, 9.0], [16.0, 26.0], [-7.0, -8.0]];

/// Two lanes that overlap, north and then south, with the errors of a real receiver and compass.
pub fn fly_two_lanes(folder: &Folder, card: &str, yaw_fault_deg: f64) {
    let (world, mut rng) = (World::with(&PEOPLE), fastrand::Rng::with_seed(4));
    let lanes = (0..5)
        .map(|step| ([7.0 * f64::from(step), 0.0], 0.0))
        .chain((0..5).map(|step| ([31.0 - 7.0 * f64::from(step), 18.0], 180.0)));
    for (index, (spot, yaw_deg)) in lanes.enumerate() {
        let mut error = |most: f64| most * (2.0 * rng.f64() - 1.0);
        let place = degrees([spot[0] + 1.2 + error(0.4), spot[1] - 0.8 + error(0.4)]);
        let record = Record::dji(
            place,
            HEIGHT_M + error(1.0),
            [yaw_deg + yaw_fault_deg + error(3.0), -90.0 + error(0.5), 0.0],
        );
        folder.write(
            &format!("{card}/DJI_{index:04}.JPG"),
            record.on(&scene::jpeg(&world.picture(spot, yaw_deg, HEIGHT_M))),
        );
    }
}
