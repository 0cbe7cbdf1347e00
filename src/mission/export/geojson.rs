//! GeoJSON, with the properties by which CalTopo labels and colours it.

use anyhow::Result;
use serde_json::{Value, json};

use super::printed_map::BAND_COLOURS;
use super::{CoverageReport, RankedAlert};
use crate::geo::{LatLon, Marker, Polygons};
use crate::mission::store::FieldState;

pub fn alerts(alerts: &[RankedAlert], warnings: &[String]) -> Result<String> {
    let feature = |alert: &RankedAlert| {
        let mut properties = serde_json::to_value(alert)?;
        properties["description"] = alert.description().into();
        properties["marker-color"] = format!("#{}", alert.colour()).into();
        properties["marker-symbol"] = "point".into();
        properties["pin"] = alert.pin.clone().into();
        let marks = [
            ("is_new", alert.is_marked_new()),
            ("is_disputed", alert.dispute.is_some()),
            ("is_near_launch", alert.is_near_launch),
        ];
        marks.into_iter().filter(|mark| mark.1).for_each(|(key, _)| properties[key] = true.into());
        if let Some(reason) = alert.reason {
            properties["reason"] = json!(reason);
        }
        if alert.field_state != FieldState::None {
            properties["field_state"] = json!(alert.field_state);
        }
        if let Some(earlier) = &alert.dismissed_before {
            properties["dismissed_before"] = earlier.title.clone().into();
        }
        let geometry = alert
            .place()
            .map(|place| json!({ "type": "Point", "coordinates": [place.lon, place.lat] }));
        Ok(json!({ "type": "Feature", "geometry": geometry, "properties": properties }))
    };
    Ok(collection(alerts.iter().map(feature).collect::<Result<_>>()?, warnings))
}

fn features(polygons: &Polygons, properties: Value) -> impl Iterator<Item = Value> {
    polygons.iter().map(move |rings| {
        let ring = |ring: &Vec<LatLon>| ring.iter().map(|place| [place.lon_near(rings[0][0]), place.lat]).collect();
        let coordinates: Vec<Vec<_>> = rings.iter().map(ring).collect();
        json!({ "type": "Feature", "geometry": { "type": "Polygon", "coordinates": coordinates }, "properties": properties })
    })
}

fn filled(kind: &str, title: &str, colour: &str) -> Value {
    json!({ "kind": kind, "title": title, "stroke": colour, "fill": colour, "fill-opacity": 0.3 })
}

fn areas(report: &CoverageReport) -> impl Iterator<Item = Value> {
    report.areas.iter().flat_map(|area| {
        let mut properties = json!(area);
        (properties["kind"], properties["title"]) = (json!("area"), json!(area.name));
        (properties["description"], properties["fill-opacity"]) =
            (json!(area.in_words()), json!(0));
        features(&area.polygons, properties)
    })
}

pub fn coverage(report: &CoverageReport, warnings: &[String]) -> String {
    let kinds = [
        (filled("searched", "Searched", "#00A050"), &report.coverage.searched),
        (filled("coarse", "Seen too coarsely", "#FFB000"), &report.coverage.coarse),
        (filled("gap", "Not seen", "#E000E0"), &report.coverage.gaps),
    ];
    let regions =
        kinds.into_iter().flat_map(|(properties, region)| features(&region.polygons, properties));
    let markers = report.markers.iter().map(|Marker { name, place }| {
        let geometry = json!({ "type": "Point", "coordinates": [place.lon, place.lat] });
        json!({ "type": "Feature", "geometry": geometry, "properties": { "kind": "marker", "title": name } })
    });
    let areas = areas(report).filter(|_| report.has_areas);
    collection(regions.chain(areas).chain(markers).collect(), warnings)
}

pub fn chances(report: &CoverageReport, warnings: &[String]) -> String {
    let bands = report.map.bands();
    let bands = bands.iter().zip(BAND_COLOURS).flat_map(|(band, colour)| {
        let title = format!(
            "{:.0} to {:.0}% for a person in the open",
            100.0 * band.low,
            100.0 * band.high
        );
        let mut properties = filled("pod", &title, colour);
        (properties["pod_above"], properties["pod_up_to"]) = (json!(band.low), json!(band.high));
        features(&band.polygons, properties)
    });
    collection(bands.chain(areas(report)).collect(), warnings)
}

fn collection(features: Vec<Value>, warnings: &[String]) -> String {
    let mut collection = json!({ "type": "FeatureCollection", "features": features });
    if !warnings.is_empty() {
        collection["warnings"] = json!(warnings);
    }
    format!("{collection}\n")
}
