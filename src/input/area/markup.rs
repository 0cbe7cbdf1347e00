//! Areas, lines and markers in KML, and in GPX, where an outline is a track or a route.

use anyhow::{Context, Result};
use roxmltree::Node;

use super::drawn::{Drawing, Drawn, Ring};
use crate::domain::{parse_xml, with_prefixes_declared};

fn is(node: Node, names: &[&str]) -> bool {
    names.iter().any(|name| node.tag_name().name().eq_ignore_ascii_case(name))
}

fn all<'a>(node: Node<'a, 'a>, names: &'static [&str]) -> impl Iterator<Item = Node<'a, 'a>> {
    node.descendants().filter(move |inner| is(*inner, names))
}

/// A comment may cut the text into parts.
fn text_of(node: Node) -> String {
    node.descendants().filter(Node::is_text).filter_map(|part| part.text()).collect()
}

pub fn read(text: &str) -> Result<Drawing> {
    let text = with_prefixes_declared(text);
    let document = parse_xml(&text)
        .context("it is cut off, too large, or not XML; export only the areas again")?;
    let things = all(document.root(), &["Placemark", "trk", "rte", "wpt"])
        .map(drawn)
        .collect::<Result<_>>()?;
    let links = all(document.root(), &["NetworkLink"]).flat_map(|link| all(link, &["href"]));
    Ok(Drawing { things, links: links.map(|link| text_of(link).trim().to_owned()).collect() })
}

/// GDAL writes a feature's title among its other data.
fn name_of(node: Node) -> String {
    let is_title =
        |name: &str| ["title", "name"].iter().any(|title| name.eq_ignore_ascii_case(title));
    let own = node.children().filter(|child| is(*child, &["name"]));
    let data = all(node, &["SimpleData", "Data"])
        .filter(|data| data.attribute("name").is_some_and(is_title));
    let names = own.chain(data).chain(all(node, &["title"]));
    let mut names = names.map(|name| text_of(all(name, &["value"]).next().unwrap_or(name)));
    names.find(|name| !name.trim().is_empty()).unwrap_or_default()
}

fn drawn(node: Node) -> Result<Drawn> {
    let name = name_of(node);
    let inside = |holder, names| all(holder, names).flat_map(|shape| all(shape, &["coordinates"]));
    let read = || {
        let rings = |polygon| {
            let boundaries =
                inside(polygon, &["outerBoundaryIs"]).chain(inside(polygon, &["innerBoundaryIs"]));
            boundaries.map(corners).collect()
        };
        let is_alone = |ring: &Node| !ring.ancestors().any(|holder| is(holder, &["Polygon"]));
        let lone_rings =
            inside(node, &["LinearRing"]).filter(is_alone).map(|ring| Some(vec![corners(ring)?]));
        let point = |waypoint: Node| {
            Some([
                waypoint.attribute("lon")?.trim().parse().ok()?,
                waypoint.attribute("lat")?.trim().parse().ok()?,
            ])
        };
        let segments = all(node, &["trkseg", "rte"])
            .map(|part| all(part, &["trkpt", "rtept"]).map(point).collect());
        // Google Earth's own tracks have spaces between a corner's numbers.
        let coord = |coord| pair(&text_of(coord).split_whitespace().collect::<Vec<_>>());
        let tracks = all(node, &["Track"]).map(|track| all(track, &["coord"]).map(coord).collect());
        let mut lines: Vec<Ring> = inside(node, &["LineString"])
            .map(corners)
            .chain(segments)
            .chain(tracks)
            .collect::<Option<_>>()?;
        lines.retain(|line| !line.is_empty());
        let waypoint = all(node, &["wpt"]).filter_map(point);
        Some(Drawn {
            name: name.clone(),
            polygons: all(node, &["Polygon"])
                .map(rings)
                .chain(lone_rings)
                .collect::<Option<_>>()?,
            lines,
            points: inside(node, &["Point"])
                .filter_map(corners)
                .flatten()
                .chain(waypoint)
                .collect(),
            cover_factor: None,
        })
    };
    read().with_context(|| format!("the coordinates of {name:?} are not pairs of numbers"))
}

fn pair(numbers: &[&str]) -> Option<[f64; 2]> {
    Some([numbers.first()?.parse().ok()?, numbers.get(1)?.parse().ok()?])
}

/// Corners are parted by spaces and their numbers by commas, beside which people put spaces too.
/// Google Earth also takes corners of three numbers with only commas between them.
fn corners(coordinates: Node) -> Option<Ring> {
    let (text, mut joined, mut corners) = (text_of(coordinates), String::new(), Vec::new());
    text.split(',').for_each(|part| joined.extend([part.trim(), ","]));
    for tuple in joined.trim_end_matches(',').split_whitespace() {
        let mut numbers = tuple.split(',');
        while let Some(lon) = numbers.next() {
            corners.push(pair(&[lon, numbers.next()?])?);
            numbers.next();
        }
    }
    Some(corners)
}
