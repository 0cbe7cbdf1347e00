//! KML, KMZ, GPX and Cursor-on-Target, from templates that escape every value.

use std::io::{Cursor, Write};

use anyhow::Result;
use glam::DVec2;
use minijinja::value::Serde;
use minijinja::{Environment, Value, context};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::RankedAlert;
use crate::domain::{now_s, utc_text};
use crate::geo::LatLon;
use crate::mission::store::Mission;

const KML: &str = include_str!("templates/alerts.kml");
const CIRCLE_STEP_DEG: usize = 15;
/// TAK takes a marker off the map when it goes stale, and searches run through the night.
const STALE_AFTER_S: f64 = 48.0 * 3600.0;
/// A server may drop an event that is stale when it comes.
const REMOVAL_STALE_AFTER_S: f64 = 20.0;

pub fn gpx(alerts: &[RankedAlert], mission: &Mission, warnings: &[String]) -> Result<String> {
    let alerts = alerts.iter().map(|alert| fields(alert, mission, None)).collect();
    document(include_str!("templates/alerts.gpx"), alerts, mission, warnings)
}

pub fn kml(alerts: &[RankedAlert], mission: &Mission, warnings: &[String]) -> Result<String> {
    let alerts = alerts.iter().map(|alert| fields(alert, mission, None)).collect();
    document(KML, alerts, mission, warnings)
}

/// It is the KML with each alert's picture.
pub fn kmz(alerts: &[RankedAlert], mission: &Mission, warnings: &[String]) -> Result<Vec<u8>> {
    let (mut placemarks, mut files) = (Vec::new(), Vec::new());
    for alert in alerts {
        let jpeg = mission.flights[alert.flight_index].crop(alert.sighting_id)?;
        let file = jpeg.map(|jpeg| (format!("files/{}.jpg", alert.pin), jpeg));
        placemarks.push(fields(alert, mission, file.as_ref().map(|(name, _)| name)));
        files.extend(file);
    }
    // Readers take the first KML file that they meet.
    files.insert(0, ("doc.kml".to_owned(), document(KML, placemarks, mission, warnings)?.into()));
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        zip.start_file(
            name,
            SimpleFileOptions::default().compression_method(CompressionMethod::Stored),
        )?;
        zip.write_all(&bytes)?;
    }
    Ok(zip.finish()?.into_inner())
}

fn document(
    template: &str,
    alerts: Vec<Value>,
    mission: &Mission,
    warnings: &[String],
) -> Result<String> {
    Ok(xml_text(&Environment::new().render_named_str(
        "alerts.xml",
        template,
        context! { alerts, name => mission.name(), warnings => warnings.join(". ") },
    )?) + "\n")
}

/// Each puts an alert on TAK's map, and is a document of its own, as TAK takes them from a stream.
pub fn events(alerts: &[RankedAlert], mission: &Mission, warnings: &[String]) -> Result<String> {
    lines(include_str!("templates/event.cot"), STALE_AFTER_S, alerts, mission, warnings)
}

/// Each takes an alert off TAK's map.
pub fn removals(alerts: &[RankedAlert], mission: &Mission) -> Result<String> {
    lines(include_str!("templates/removal.cot"), REMOVAL_STALE_AFTER_S, alerts, mission, &[])
}

fn lines(
    template: &str,
    stale_after_s: f64,
    alerts: &[RankedAlert],
    mission: &Mission,
    warnings: &[String],
) -> Result<String> {
    let mut templates = Environment::new();
    templates
        .add_template_owned("event.xml", template.lines().map(str::trim).collect::<String>())?;
    let (template, [now, stale]) =
        (templates.get_template("event.xml")?, [now_s(), now_s() + stale_after_s].map(utc_text));
    let event = |alert: &RankedAlert| {
        let xml = template
            .render(context! { alert => fields(alert, mission, None), now => &now, stale => &stale, warnings => warnings.join(". ") })?;
        Ok(xml_text(&xml).replace('\n', "&#10;").replace('\r', "&#13;") + "\n")
    };
    alerts.iter().filter(|alert| alert.lat.is_some()).map(event).collect()
}

fn fields(alert: &RankedAlert, mission: &Mission, picture: Option<&String>) -> Value {
    let circle = |(centre, radius_m): (LatLon, f64)| {
        let on_circle = |bearing_deg: u16| {
            centre.moved(radius_m * DVec2::from_angle(-f64::from(bearing_deg % 360).to_radians()))
        };
        let points = (0..=360)
            .step_by(CIRCLE_STEP_DEG)
            .map(on_circle)
            .map(|point| format!("{:.7},{:.7}", point.lon, point.lat));
        points.collect::<Vec<_>>().join(" ")
    };
    let colour = alert.colour();
    context! {
        row => Serde(alert),
        picture,
        // A number as small as 1e-7 must not be written that way.
        lat => alert.lat.map(|lat| format!("{lat:.7}")),
        lon => alert.lon.map(|lon| format!("{lon:.7}")),
        uid => format!("sarspot-{}-{}", mission.flights[alert.flight_index].uid, alert.id),
        description => alert.description(),
        within_m => alert.within_m(),
        is_disputed => alert.dispute.is_some(),
        circle => alert.place().zip(alert.radius_m).map(circle),
        abgr => format!("ff{}{}{}", &colour[4..], &colour[2..4], &colour[..2]),
        argb => i32::from_str_radix(colour, 16).unwrap_or(0) | -1 << 24,
    }
}

/// XML cannot hold most control characters, even escaped.
fn xml_text(text: &str) -> String {
    text.replace(|letter| matches!(letter, '\0'..='\x08' | '\x0b' | '\x0c' | '\x0e'..='\x1f' | '\u{fffe}' | '\u{ffff}'), "\u{fffd}")
}
