//! GeoJSON, with the properties by which CalTopo labels and colours it.

use anyhow::Result;
use serde_json::{Value, json};

use super::RankedAlert;
use crate::geo::LatLon;
use crate::pipeline::{Coverage, GroundRegion};

pub fn alerts(alerts: &[RankedAlert], warnings: &[String]) -> Result<String> {
    let feature = |alert: &RankedAlert| {
        let mut properties = serde_json::to_value(alert)?;
        properties["description"] = alert.description().into();
        properties["marker-color"] = format!("#{}", alert.colour()).into();
        properties["marker-symbol"] = "point".into();
        let geometry = alert
            .place()
            .map(|place| json!({ "type": "Point", "coordinates": [place.lon, place.lat] }));
        Ok(json!({ "type": "Feature", "geometry": geometry, "properties": properties }))
    };
    Ok(collection(alerts.iter().map(feature).collect::<Result<_>>()?, warnings))
}

pub fn coverage(coverage: &Coverage, warnings: &[String]) -> String {
    let kinds = [
        ("searched", "Searched", "#00A050", &coverage.searched),
        ("coarse", "Seen too coarsely", "#FFB000", &coverage.coarse),
        ("gap", "Not seen", "#E000E0", &coverage.gaps),
    ];
    let features = |(kind, title, colour, region): (
        &'static str,
        &'static str,
        &'static str,
        &GroundRegion,
    )|
     -> Vec<Value> {
        let properties = json!({ "kind": kind, "title": title, "stroke": colour, "fill": colour, "fill-opacity": 0.3 });
        let feature = |rings: &Vec<Vec<LatLon>>| {
            let coordinates: Vec<Vec<_>> = rings
                .iter()
                .map(|ring| {
                    ring.iter().map(|place| [place.lon_near(rings[0][0]), place.lat]).collect()
                })
                .collect();
            json!({ "type": "Feature", "geometry": { "type": "Polygon", "coordinates": coordinates }, "properties": properties })
        };
        region.polygons.iter().map(feature).collect()
    };
    collection(kinds.into_iter().flat_map(features).collect(), warnings)
}

fn collection(features: Vec<Value>, warnings: &[String]) -> String {
    let mut collection = json!({ "type": "FeatureCollection", "features": features });
    if !warnings.is_empty() {
        collection["warnings"] = json!(warnings);
    }
    format!("{collection}\n")
}
