//! Checks a drawn polygon, and makes a search area of it.

use anyhow::{Context, Result, ensure};
use geo::{Area, BooleanOps, MultiPolygon, Polygon};

use super::drawn::{Drawn, Ring, place_of};
use crate::geo::{Plane, SearchArea};

pub const MAX_SPAN_M: f64 = 300_000.0;
const LEAST_AREA_M2: f64 = 1.0;

/// Where an outline crosses itself, each of its loops is kept.
pub fn checked(drawn: &Drawn, remarks: &mut Vec<String>) -> Result<SearchArea> {
    let ring =
        |ring: &Ring| ring.iter().map(|&corner| place_of(corner)).collect::<Result<Vec<_>>>();
    let polygons = drawn
        .polygons
        .iter()
        .map(|rings| rings.iter().map(ring).collect())
        .collect::<Result<Vec<Vec<_>>>>()?;
    let places = || polygons.iter().flatten().flatten();
    let plane = Plane { origin: *places().next().context("it has no corners")? };
    ensure!(
        places().all(|&place| plane.origin.distance_m(place) <= MAX_SPAN_M),
        "it is over the limit of {} km across; check its corners",
        MAX_SPAN_M / 1e3
    );
    let untangled = |polygon: &Polygon| {
        let alone = polygon.union(&MultiPolygon::empty());
        if (alone.unsigned_area() - polygon.unsigned_area()).abs() > 0.01 * alone.unsigned_area() {
            remarks.push(format!(
                "the outline of {:?} crosses itself, and each of its loops is taken as part of the area",
                drawn.name
            ));
        }
        alone
    };
    let shape = joined(&plane.shape(&polygons).iter().map(untangled).collect::<Vec<_>>());
    ensure!(shape.unsigned_area() >= LEAST_AREA_M2, "it encloses no ground");
    ensure!(
        drawn.cover_factor.is_none_or(|factor| (0.0..=1.0).contains(&factor)),
        "its cover_factor is not from 0 to 1"
    );
    Ok(SearchArea {
        name: drawn.name.trim().to_owned(),
        polygons: plane.polygons(&shape),
        cover_factor: drawn.cover_factor,
    })
}

/// Joins halves, since adding one part at a time would go through all the earlier ones each time.
fn joined(parts: &[MultiPolygon]) -> MultiPolygon {
    match parts {
        [] => MultiPolygon::empty(),
        [part] => part.clone(),
        _ => {
            let (earlier, later) = parts.split_at(parts.len() / 2);
            joined(earlier).union(&joined(later))
        }
    }
}
