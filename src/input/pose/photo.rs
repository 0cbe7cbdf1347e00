//! What a photo's EXIF and XMP say about how and where it was taken.

use std::io::{BufRead, Seek};

use exif::{Exif, In, Tag, Value};
use glam::{DQuat, DVec2};
use image::metadata::Orientation;

use super::xmp::Xmp;
use crate::domain::find_moment_s;
use crate::geo::{Attitude, Band, Capture, Distortion, Facing, Heights, LatLon, Lens, Pose};

/// A calibration that differs more from the nominal lens is for another size of picture.
const CALIBRATION_TOLERANCE: f64 = 0.15;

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

    pub fn capture(&self, size_px: [f64; 2]) -> Capture {
        if let Some(capture) = self.xmp.own_capture() {
            return capture;
        }
        let pose = self.pose().ok_or_else(|| {
            "the photo has no GPS position; give the flight's log with --tlog".to_owned()
        });
        // Other DJI cameras that save 1280 pixels have a sensor of half that.
        let sensor_side_px = self.camera().contains("h30t").then_some(1280);
        let (lens, taken_s, band) = (self.lens(size_px), self.taken_s(), self.band());
        Capture { pose, lens, taken_s, stream_s: None, band, sensor_side_px }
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
        let source = self.xmp.text("imagesource").or(self.xmp.text("bandname"))?.to_lowercase();
        let is_any = |words: &[&str]| words.iter().any(|word| source.contains(word));
        let visible = is_any(&["wide", "zoom"]).then_some(Band::Visible);
        is_any(&["infraredcamera", "lwir", "thermal"]).then_some(Band::Thermal).or(visible)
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

    fn pose(&self) -> Option<Pose> {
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
        (pose.attitude, pose.facing) = (self.upright_attitude(), self.facing());
        Some(pose)
    }

    /// The recorded attitude is the sensor's, and pixels are counted in the upright picture.
    fn upright_attitude(&self) -> Option<Attitude> {
        let turned_deg: f64 = match self.orientation().unwrap_or(Orientation::NoTransforms) {
            Orientation::NoTransforms => 0.0,
            Orientation::Rotate90 => 90.0,
            Orientation::Rotate180 => 180.0,
            Orientation::Rotate270 => 270.0,
            _mirrored => return None,
        };
        let attitude = self.xmp.attitude(self.facing(), &self.camera())?;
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

    fn lens(&self, size_px @ [width, height]: [f64; 2]) -> Option<Lens> {
        let in_pixels =
            |focal_px: f64| Lens::checked(focal_px / width.max(height), Lens::USUAL_ERROR);
        let nominal = self
            .number(Tag::FocalLengthIn35mmFilm)
            .and_then(|focal_mm| Lens::of_35mm_equivalent(focal_mm, size_px, Lens::USUAL_ERROR));
        let agrees = |lens: &Lens| {
            nominal.is_none_or(|nominal| {
                (lens.focal / nominal.focal - 1.0).abs() < CALIBRATION_TOLERANCE
            })
        };
        let exact = [self.xmp.focal_px(), self.focal_plane_px(size_px)]
            .into_iter()
            .flatten()
            .filter_map(in_pixels)
            .find(agrees);
        // A smaller copy keeps the figures of the size that was calibrated.
        let sides_px = [self.number(Tag::PixelXDimension), Some(width.max(height))];
        let uncorrected = sides_px
            .into_iter()
            .flatten()
            .filter_map(|side_px| self.xmp.uncorrected_lens(side_px))
            .find(agrees);
        let plain =
            exact.or(nominal).map(|lens| Lens { distortion: self.xmp.distortion(), ..lens });
        let mut lens = uncorrected.or(plain)?;
        // Only the radial part is the same whichever way up the picture is.
        if self.orientation().is_some_and(|turn| turn != Orientation::NoTransforms) {
            lens.distortion = lens.distortion.map(|distortion| Distortion {
                centre: DVec2::ZERO,
                tangential: [0.0; 2],
                ..distortion
            });
        }
        Some(lens.zoomed(self.number(Tag::DigitalZoomRatio)))
    }

    /// EXIF gives the sensor's pixels a unit for the size that it records, which a copy may not have.
    fn focal_plane_px(&self, [width, height]: [f64; 2]) -> Option<f64> {
        let unit_mm = match self.number(Tag::FocalPlaneResolutionUnit).unwrap_or(2.0) as u8 {
            2 => 25.4,
            3 => 10.0,
            4 => 1.0,
            _ => return None,
        };
        let recorded_px = self.number(Tag::PixelXDimension).zip(self.number(Tag::PixelYDimension));
        let resized =
            recorded_px.map_or(1.0, |(across, down)| width.max(height) / across.max(down));
        Some(
            self.number(Tag::FocalLength)? * self.number(Tag::FocalPlaneXResolution)? / unit_mm
                * resized,
        )
    }
}
