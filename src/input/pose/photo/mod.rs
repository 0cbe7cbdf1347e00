//! What a photo's EXIF and XMP say about how and where it was taken.

mod angles;
mod lens;

use std::io::{BufRead, Seek};

use exif::{Exif, In, Tag, Value};
use glam::DQuat;
use image::metadata::Orientation;

use super::xmp::Xmp;
use crate::domain::find_moment_s;
use crate::geo::{Aircraft, Attitude, Band, Capture, Facing, Heights, LatLon, Pose};
use angles::PhotoAngles;

/// No drone's camera takes a single picture that is this many times as wide as it is high.
const PANORAMA_ASPECT: f64 = 2.0;

pub struct Metadata {
    exif: Option<Exif>,
    xmp: Xmp,
}

/// Whatever can be read: a photo with broken or no metadata is still searched.
pub fn read_metadata(file: &mut (impl BufRead + Seek)) -> Metadata {
    let xmp = Xmp::find(file).unwrap_or_default();
    _ = file.rewind();
    let exif = exif::Reader::new().continue_on_error(true).read_from_container(file);
    Metadata { exif: exif.or_else(|error| error.distill_partial_result(drop)).ok(), xmp }
}

impl Metadata {
    pub fn orientation(&self) -> Option<Orientation> {
        Orientation::from_exif(self.value(Tag::Orientation)?.get_uint(0)?.try_into().ok()?)
    }

    pub fn capture(&self, size_px @ [width, height]: [f64; 2]) -> Capture {
        if let Some(capture) = self.xmp.own_capture() {
            return capture;
        }
        let pose = self.pose(size_px);
        if self.xmp.text("projectiontype").is_some()
            || width.max(height) >= PANORAMA_ASPECT * width.min(height) && pose.is_some()
        {
            // It shows many moments, and with none of them no log can place it either.
            let at = pose.map(|pose| format!(" from {:.5}, {:.5}", pose.place.lat, pose.place.lon));
            let at = at.unwrap_or_default();
            return Capture::without_pose(&format!(
                "it is a stitched panorama{at}, whose pixels cannot be placed; scan the single photos"
            ));
        }
        let model = self.xmp.text("model").or(self.text(Tag::Model));
        let carriers = Aircraft::with_camera(model.unwrap_or_default());
        let band = self.band();
        // Thermal sensors are five by four, and no colour camera beside one is.
        let is_thermal = band == Some(Band::Thermal) || 4.0 * width == 5.0 * height;
        let fitted = |is_thermal| carriers.first()?.camera(is_thermal);
        let thermal = fitted(true).filter(|_| is_thermal);
        Capture {
            pose: pose.ok_or_else(|| {
                "the photo has no GPS position; give the flight's log with --tlog".to_owned()
            }),
            lens: self.lens(size_px, is_thermal, fitted(false).zip(thermal)),
            taken_s: self.taken_s(),
            stream_s: None,
            band,
            sensor_side_px: thermal.map(|camera| camera.size_px[0]),
            aircraft: Aircraft::only(&carriers),
        }
    }

    /// Gives the make and the model, in lower case. Some cameras name them truly only in XMP.
    fn camera(&self) -> String {
        let names = [
            self.text(Tag::Make),
            self.text(Tag::Model),
            self.xmp.text("make"),
            self.xmp.text("model"),
        ];
        names.into_iter().flatten().collect::<Vec<_>>().join(" ").to_lowercase()
    }

    fn band(&self) -> Option<Band> {
        let named = ["imagesource", "camerasource", "bandname"].map(|name| self.xmp.text(name));
        let [.., bands] = named;
        let source = named.into_iter().flatten().collect::<String>().to_lowercase();
        let is_any = |words: &[&str]| words.iter().any(|word| source.contains(word));
        let is_heat = is_any(&["infraredcamera", "lwir", "thermal"])
            || source == "infrared" && bands.is_none();
        if is_heat || self.camera().contains("boson") {
            Some(Band::Thermal)
        } else if is_any(&["wide", "zoom", "rgb"]) {
            Some(Band::Visible)
        } else {
            // A colour camera may list its three.
            bands.filter(|names| !names.contains(',')).map(|_| Band::Other)
        }
    }

    /// A heading from magnetic north may be as far out as the declination.
    fn facing(&self) -> Option<Facing> {
        let is_magnetic =
            self.text(Tag::GPSImgDirectionRef).is_some_and(|north| north.eq_ignore_ascii_case("M"));
        let of_picture = self.number(Tag::GPSImgDirection).map(Facing::by_compass);
        let of_picture = of_picture
            .map(|facing| if is_magnetic { Facing { error_deg: 30.0, ..facing } } else { facing });
        of_picture.or(self.xmp.facing()).or(self.number(Tag::GPSTrack).map(Facing::by_track))
    }

    fn value(&self, tag: Tag) -> Option<&Value> {
        Some(&self.exif.as_ref()?.get_field(tag, In::PRIMARY)?.value)
    }

    fn number(&self, tag: Tag) -> Option<f64> {
        let number = match self.value(tag)? {
            Value::Rational(parts) => parts.first()?.to_f64(),
            Value::SRational(parts) => parts.first()?.to_f64(),
            other => other.get_uint(0)?.into(),
        };
        number.is_finite().then_some(number)
    }

    fn text(&self, tag: Tag) -> Option<&str> {
        let Value::Ascii(lines) = self.value(tag)? else { return None };
        Some(str::from_utf8(lines.first()?).ok()?.trim()).filter(|text| !text.is_empty())
    }

    fn taken_s(&self) -> Option<f64> {
        let whole = self.text(Tag::DateTimeOriginal).or(self.text(Tag::DateTime))?;
        let (fraction, zone) =
            (self.text(Tag::SubSecTimeOriginal), self.text(Tag::OffsetTimeOriginal));
        // Without a fraction, the middle of the second is the best guess.
        find_moment_s(&format!("{whole}.{}{}", fraction.unwrap_or("5"), zone.unwrap_or_default()))
    }

    fn pose(&self, size_px: [f64; 2]) -> Option<Pose> {
        let is_void = self.text(Tag::GPSStatus) == Some("V") || self.xmp.has_no_fix();
        let mut pose = Pose::at(self.place().or_else(|| self.xmp.place()).filter(|_| !is_void)?);
        let stated_error_m = self.xmp.place_error_m().or(self.number(Tag::GPSHPositioningError));
        pose.place_error_m = pose.place_error_m.max(stated_error_m.unwrap_or(0.0));
        let sign = if self.number(Tag::GPSAltitudeRef) == Some(1.0) { -1.0 } else { 1.0 };
        let heights = self.xmp.heights();
        pose.heights = Heights {
            above_sea_m: heights
                .above_sea_m
                .or(self.number(Tag::GPSAltitude).map(|size| sign * size)),
            ..heights
        };
        (pose.attitude, pose.facing) = (self.upright_attitude(size_px), self.facing());
        Some(pose)
    }

    /// The recorded attitude is the sensor's, and pixels are counted in the upright picture.
    fn upright_attitude(&self, [width, height]: [f64; 2]) -> Option<Attitude> {
        let turned_deg: f64 = match self.orientation().unwrap_or(Orientation::NoTransforms) {
            Orientation::NoTransforms => 0.0,
            Orientation::Rotate90 => 90.0,
            Orientation::Rotate180 => 180.0,
            Orientation::Rotate270 => 270.0,
            _mirrored => return None,
        };
        let (camera, is_portrait) = (&self.camera(), height > width && turned_deg == 0.0);
        let attitude = PhotoAngles { xmp: &self.xmp, camera, facing: self.facing(), is_portrait }
            .attitude()?;
        Some(Attitude {
            rotation: attitude.rotation * DQuat::from_rotation_x(-turned_deg.to_radians()),
            ..attitude
        })
    }

    fn place(&self) -> Option<LatLon> {
        let lat = self.degrees(Tag::GPSLatitude, Tag::GPSLatitudeRef, ['N', 'S'])?;
        let lon = self.degrees(Tag::GPSLongitude, Tag::GPSLongitudeRef, ['E', 'W'])?;
        LatLon::checked(lat, lon).map(LatLon::rounded)
    }

    /// `None` without a hemisphere: a guess could put the pin across the world.
    fn degrees(&self, angle: Tag, hemisphere: Tag, letters: [char; 2]) -> Option<f64> {
        let Value::Rational(parts) = self.value(angle)? else { return None };
        let letter = self.text(hemisphere)?.chars().next()?.to_ascii_uppercase();
        let sign = [1.0, -1.0][letters.iter().position(|&known| known == letter)?];
        Some(
            sign * parts
                .iter()
                .zip([1.0, 60.0, 3600.0])
                .map(|(part, per_degree)| part.to_f64() / per_degree)
                .sum::<f64>(),
        )
    }
}
