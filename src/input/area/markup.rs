//! Areas and markers in KML, and in GPX, where an outline is a track or a route.

use anyhow::{Context, Result};
use roxmltree::Node;

use super::{Drawn, Ring};
use crate::domain::parse_xml;

fn is(node: Node, names: &[&str]) -> bool {
    names.iter().any(|name| node.tag_name().name().eq_ignore_ascii_case(name))
}

fn all<'a>(node: Node<'a, 'a>, names: &'static [&str]) -> impl Iterator<Item = Node<'a, 'a>> {
    node.descendants().filter(move |inner| is(*inner, names))
}

pub fn read(text: &str) -> Result<Vec<Drawn>> {
    let document = parse_xml(text).context("it is cut off, or is not XML; export it again")?;
    all(document.root(), &["Placemark", "trk", "rte", "wpt"]).map(drawn).collect()
}

fn drawn(node: Node) -> Result<Drawn> {
    let name = node
        .children()
        .find(|child| is(*child, &["name"]))
        .and_then(|child| child.text())
        .unwrap_or_default();
    let read = || {
        let rings = |polygon| {
            let boundaries =
                all(polygon, &["outerBoundaryIs"]).chain(all(polygon, &["innerBoundaryIs"]));
            boundaries.flat_map(|boundary| all(boundary, &["coordinates"])).map(corners).collect()
        };
        let polygons = all(node, &["Polygon"]).map(rings).collect::<Option<_>>()?;
        let lines = all(node, &["LineString", "LinearRing"])
            .flat_map(|line| all(line, &["coordinates"]))
            .map(corners);
        let point = |waypoint: Node| {
            Some([
                waypoint.attribute("lon")?.trim().parse().ok()?,
                waypoint.attribute("lat")?.trim().parse().ok()?,
            ])
        };
        let track = all(node, &["trkpt", "rtept"]).map(point).collect();
        let placed = all(node, &["Point"]).flat_map(|point| all(point, &["coordinates"]));
        let waypoint = all(node, &["wpt"]).filter_map(point);
        Some(Drawn {
            name: name.to_owned(),
            polygons,
            lines: lines.chain([track]).collect::<Option<_>>()?,
            points: placed.filter_map(corners).flatten().chain(waypoint).collect(),
            cover_factor: None,
        })
    };
    read().with_context(|| format!("the coordinates of {name:?} are not pairs of numbers"))
}

/// Corners are parted by spaces and their numbers by commas, beside which people put spaces too.
fn corners(coordinates: Node) -> Option<Ring> {
    let text = coordinates
        .text()
        .unwrap_or_default()
        .split(',')
        .map(str::trim)
        .collect::<Vec<_>>()
        .join(",");
    let corner = |tuple: &str| {
        let mut numbers = tuple.split(',').map(|number| number.parse().ok());
        Some([numbers.next()??, numbers.next()??])
    };
    text.split_whitespace().map(corner).collect()
}
