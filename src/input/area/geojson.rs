//! Areas and markers in GeoJSON, with CalTopo's names for them.

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::drawn::{Drawing, Drawn, Ring};
use crate::domain::MOST_MARKUP_PARTS;

/// In a sequence of GeoJSON texts, each may start with this.
pub const RECORD_SEPARATOR: char = '\x1e';
/// A parsed value takes about twice the memory of a part of XML.
const MOST_VALUES: usize = MOST_MARKUP_PARTS / 2;

pub fn read(text: &str) -> Result<Drawing> {
    ensure!(
        memchr::memchr3_iter(b',', b'[', b'{', text.as_bytes()).count() <= MOST_VALUES,
        "it is over the limit of {MOST_VALUES} values; export only the areas"
    );
    let mut drawing = Drawing::default();
    for all in text
        .split(RECORD_SEPARATOR)
        .flat_map(|part| serde_json::Deserializer::from_str(part).into_iter())
    {
        let all: Value = all.context("it is cut off, or is not JSON; export it again")?;
        for one in all["features"].as_array().map_or(std::slice::from_ref(&all), Vec::as_slice) {
            drawing.things.push(feature(one)?);
        }
    }
    Ok(drawing)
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
            "the coordinates of {:?} are not pairs of numbers, nested as a known type of geometry needs",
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
        // A folder has no geometry. Anything else that has coordinates must not go missing.
        _ => coordinates.as_null()?,
    }
    Some(())
}
