//! Writes a frame's pose into its JPEG: as EXIF and XMP for other programs, and whole for ours.

use std::io::Cursor;

use anyhow::Result;
use exif::experimental::Writer;
use exif::{Field, In, Tag, Value};
use serde::{Deserialize, Serialize};

use crate::domain::clock_text;
use crate::geo::{Attitude, Capture, LatLon, Lens, Pose};

const APP1: u8 = 0xe1;
/// It points to previews by their offsets in the file.
const APP2: u8 = 0xe2;
/// Its name among [`super::xmp::Xmp`]'s properties.
pub const PROPERTY: &str = "sarspotcapture";

/// As JSON, so that a scan of the recording starts from the very numbers that the flight had.
#[derive(Serialize, Deserialize)]
struct Recorded {
    pose: Option<Pose>,
    lens: Option<Lens>,
    taken_s: Option<f64>,
    stream_s: Option<f64>,
}

pub fn parse(json: &str) -> Option<Capture> {
    let Recorded { pose, lens, taken_s, stream_s } = serde_json::from_str(json).ok()?;
    let is_sane = |pose: &Pose| {
        let (heights, turn) =
            (pose.heights, pose.attitude.map(|own| [own.tilt_error_deg, own.heading_error_deg]));
        let numbers = [
            heights.above_ground_m,
            heights.above_launch_m,
            heights.above_sea_m,
            Some(pose.place_error_m),
        ];
        [Some(pose.place), pose.launch]
            .into_iter()
            .flatten()
            .all(|place| LatLon::checked(place.lat, place.lon).is_some())
            && numbers
                .into_iter()
                .flatten()
                .chain(turn.into_iter().flatten())
                .all(|number| number.abs() < 1e7)
            && pose.attitude.is_none_or(|attitude| attitude.rotation.is_normalized())
    };
    Some(Capture {
        pose: pose.filter(is_sane).ok_or("the flight had no pose for this frame".to_owned()),
        lens: lens.and_then(|lens| Lens::checked(lens.focal, lens.error.clamp(0.0, 100.0))),
        taken_s,
        stream_s,
    })
}

/// The pixels are left as they are, and of the JPEG's own metadata only which way up it is stays.
pub fn geotag(jpeg: &[u8], capture: &Capture) -> Result<Vec<u8>> {
    let orientation =
        super::read_metadata(&mut Cursor::new(jpeg)).orientation().map_or(1, |own| own.to_exif());
    let mut tagged = vec![0xff, 0xd8];
    for content in [exif(capture, orientation)?, xmp(capture)?.into_bytes()] {
        tagged.extend(
            [&[0xff, APP1], &u16::try_from(content.len() + 2)?.to_be_bytes(), &content[..]]
                .concat(),
        );
    }
    let mut rest = jpeg.get(2..).unwrap_or_default();
    while let [0xff, marker @ 0xe0..=0xef, high, low, ..] = *rest
        && let Some((segment, after)) =
            rest.split_at_checked(2 + usize::from(u16::from_be_bytes([high, low])))
    {
        tagged.extend(if matches!(marker, APP1 | APP2) { &[] } else { segment });
        rest = after;
    }
    tagged.extend(rest);
    Ok(tagged)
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

/// DJI's names for the angles, since mapping programs know those best.
fn xmp(&Capture { ref pose, lens, taken_s, stream_s }: &Capture) -> Result<String> {
    let pose = pose.clone().ok();
    let angles =
        pose.and_then(|pose| pose.attitude).map(Attitude::angles_deg).into_iter().flatten();
    let known =
        ["GimbalYawDegree", "GimbalPitchDegree", "GimbalRollDegree"].into_iter().zip(angles);
    let height = pose.and_then(|pose| Some(("RelativeAltitude", pose.heights.above_launch_m?)));
    let attributes: String = known
        .chain(height)
        .map(|(name, value)| format!(r#" drone-dji:{name}="{value:+.2}""#))
        .collect();
    let whole = serde_json::to_string(&Recorded { pose, lens, taken_s, stream_s })?;
    Ok(format!(
        "http://ns.adobe.com/xap/1.0/\0<x:xmpmeta xmlns:x=\"adobe:ns:meta/\">\
         <rdf:RDF xmlns:rdf=\"http://www.w3.org/1999/02/22-rdf-syntax-ns#\">\
         <rdf:Description rdf:about=\"\" xmlns:drone-dji=\"http://www.dji.com/drone-dji/1.0/\" \
         xmlns:sarspot=\"urn:sarspot:1/\"{attributes}><sarspot:SarspotCapture>{whole}</sarspot:SarspotCapture>\
         </rdf:Description></rdf:RDF></x:xmpmeta>"
    ))
}
