//! Writes a frame's pose into its JPEG: as EXIF and XMP for other programs, and whole for ours.

use std::io::Cursor;

use anyhow::Result;
use exif::experimental::Writer;
use exif::{Field, In, Tag, Value};
use img_parts::jpeg::markers::{APP1, APP2};
use img_parts::jpeg::{Jpeg, JpegSegment};

use super::photo::read_metadata;
use super::recorded;
use crate::domain::clock_text;
use crate::geo::{Attitude, Capture, Pose};

/// The pixels are left as they are, and of the JPEG's own metadata only which way up it is stays.
pub fn geotag(jpeg: Vec<u8>, capture: &Capture) -> Result<Vec<u8>> {
    let orientation =
        read_metadata(&mut Cursor::new(&jpeg)).orientation().map_or(1, |turn| turn.to_exif());
    let tags = [exif(capture, orientation)?, xmp(capture)?.into_bytes()]
        .map(|contents| JpegSegment::new_with_contents(APP1, contents.into()));
    let mut jpeg = Jpeg::from_bytes(jpeg.into())?;
    // APP2 points to previews by their offsets in the file, which are about to change.
    jpeg.segments_mut().retain(|segment| !matches!(segment.marker(), APP1 | APP2));
    jpeg.segments_mut().splice(..0, tags);
    Ok(jpeg.encoder().bytes().into())
}

fn exif(capture: &Capture, orientation: u8) -> Result<Vec<u8>> {
    let text = |words: &str| Value::Ascii(vec![words.into()]);
    let mut tags = vec![
        (Tag::Orientation, Value::Short(vec![orientation.into()])),
        (Tag::Software, text("sarspot")),
    ];
    tags.extend(
        capture
            .taken_s
            .map(|taken_s| (Tag::DateTimeOriginal, text(&clock_text(taken_s).replace('-', ":")))),
    );
    if let Ok(Pose { place, heights, .. }) = capture.pose {
        let angle = |degrees: f64| {
            let parts = (degrees.abs() * 3600e4).round() as u64;
            let whole =
                [(parts / 36_000_000, 1), (parts / 600_000 % 60, 1), (parts % 600_000, 10_000)];
            Value::Rational(whole.map(|(above, below)| (above as u32, below).into()).to_vec())
        };
        tags.extend([
            (Tag::GPSVersionID, Value::Byte(vec![2, 3, 0, 0])),
            (Tag::GPSLatitudeRef, text(if place.lat < 0.0 { "S" } else { "N" })),
            (Tag::GPSLatitude, angle(place.lat)),
            (Tag::GPSLongitudeRef, text(if place.lon < 0.0 { "W" } else { "E" })),
            (Tag::GPSLongitude, angle(place.lon)),
        ]);
        if let Some(altitude_m) = heights.above_sea_m {
            tags.push((Tag::GPSAltitudeRef, Value::Byte(vec![(altitude_m < 0.0).into()])));
            tags.push((
                Tag::GPSAltitude,
                Value::Rational(vec![((altitude_m.abs() * 100.0) as u32, 100).into()]),
            ));
        }
    }
    let fields: Vec<Field> =
        tags.into_iter().map(|(tag, value)| Field { tag, ifd_num: In::PRIMARY, value }).collect();
    let (mut writer, mut tiff) = (Writer::new(), Cursor::new(Vec::new()));
    fields.iter().for_each(|field| writer.push_field(field));
    writer.write(&mut tiff, true)?;
    Ok([b"Exif\0\0", &tiff.into_inner()[..]].concat())
}

/// The angles have DJI's names, since mapping programs know those best.
fn xmp(capture: &Capture) -> Result<String> {
    let pose = capture.pose.clone().ok();
    let angles =
        pose.and_then(|pose| pose.attitude).map(Attitude::angles_deg).into_iter().flatten();
    let known =
        ["GimbalYawDegree", "GimbalPitchDegree", "GimbalRollDegree"].into_iter().zip(angles);
    let height = pose.and_then(|pose| Some(("RelativeAltitude", pose.heights.above_launch_m?)));
    let attributes: String = known
        .chain(height)
        .map(|(name, value)| format!(r#" drone-dji:{name}="{value:+.2}""#))
        .collect();
    let whole = recorded::to_json(capture)?;
    Ok(format!(
        "http://ns.adobe.com/xap/1.0/\0<x:xmpmeta xmlns:x=\"adobe:ns:meta/\">\
         <rdf:RDF xmlns:rdf=\"http://www.w3.org/1999/02/22-rdf-syntax-ns#\">\
         <rdf:Description rdf:about=\"\" xmlns:drone-dji=\"http://www.dji.com/drone-dji/1.0/\" \
         xmlns:sarspot=\"urn:sarspot:1/\"{attributes}><sarspot:SarspotCapture>{whole}</sarspot:SarspotCapture>\
         </rdf:Description></rdf:RDF></x:xmpmeta>"
    ))
}
