//! Areas and markers in GeoJSON, with CalTopo's names for them.

use anyhow::{Context, Result};
use serde_json::Value;

use super::{Drawn, Ring};

pub fn read(text: &str) -> Result<Vec<Drawn>> {
    let all: Value =
        serde_json::from_str(text).context("it is cut off, or is not JSON; export it again")?;
    let features = all["features"].as_array().map_or(std::slice::from_ref(&all), Vec::as_slice);
    features.iter().map(feature).collect()
}

fn feature(feature: &Value) -> Result<Drawn> {
    let property = |wanted: &str| {
        let mut all = feature["properties"].as_object()?.iter();
        all.find(|(key, value)| {
            key.eq_ignore_ascii_case(wanted) && !value.is_null() && *value != ""
        })
        .map(|(_, value)| value)
    };
    let words = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let name = ["title", "name", "letter", "id"].into_iter().find_map(property).map(words);
    let factor = |value| words(value).parse().context("a cover_factor is not a number from 0 to 1");
    let cover_factor = property("cover_factor").map(factor).transpose()?;
    let mut drawn = Drawn { name: name.unwrap_or_default(), cover_factor, ..Drawn::default() };
    add(&mut drawn, feature.get("geometry").unwrap_or(feature)).with_context(|| {
        format!(
            "the coordinates of {:?} are not pairs of numbers, nested as its type needs",
            drawn.name
        )
    })?;
    Ok(drawn)
}

/// CalTopo adds a height and a time to each.
fn point(numbers: &Value) -> Option<[f64; 2]> {
    Some([numbers[0].as_f64()?, numbers[1].as_f64()?])
}

fn ring(corners: &Value) -> Option<Ring> {
    corners.as_array()?.iter().map(point).collect()
}

fn rings(rings: &Value) -> Option<Vec<Ring>> {
    rings.as_array()?.iter().map(ring).collect()
}

fn add(drawn: &mut Drawn, geometry: &Value) -> Option<()> {
    let coordinates = &geometry["coordinates"];
    match geometry["type"].as_str().unwrap_or_default().to_lowercase().as_str() {
        "polygon" => drawn.polygons.push(rings(coordinates)?),
        "multipolygon" => drawn
            .polygons
            .extend(coordinates.as_array()?.iter().map(rings).collect::<Option<Vec<_>>>()?),
        // A point with no place is allowed, and must not cost the map its areas.
        "point" => drawn.points.extend(point(coordinates)),
        "multipoint" => drawn.points.extend(ring(coordinates).unwrap_or_default()),
        "linestring" => drawn.lines.push(ring(coordinates)?),
        "multilinestring" => drawn.lines.extend(rings(coordinates)?),
        "geometrycollection" => {
            geometry["geometries"].as_array()?.iter().try_for_each(|part| add(drawn, part))?
        }
        _ => {}
    }
    Some(())
}
