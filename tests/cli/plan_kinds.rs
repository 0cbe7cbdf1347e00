//! Plans along a line, round a point, and for a second look at ground that trees hid.

use geo::{Buffer, LineString, MultiPolygon, Point, Polygon};
use serde_json::json;

use crate::areas::{geojson, rectangle};
use crate::flight::{HEIGHT_M, Record, Spot, World, degrees};
use crate::program::Folder;
use crate::route::{Route, distance_m};
use crate::scene;

const CAMERA: &str = "--fov 72 --size 4000x3000 --level-ground --battery 600";

fn share_seen(route: &Route, ground: &MultiPolygon) -> f64 {
    route.share_seen(ground, 72.0, [4000.0, 3000.0])
}

fn write_line(folder: &Folder, spots: &[Spot]) {
    let corners: Vec<_> =
        spots.iter().map(|&spot| degrees(spot)).map(|[lat, lon]| [lon, lat]).collect();
    folder
        .write("creek.geojson", json!({"type": "LineString", "coordinates": corners}).to_string());
}

#[test]
fn a_plan_along_any_winding_line_covers_its_strip() {
    let folder = Folder::new();
    for seed in 0..24 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let (step_m, turn_rad) = [(15.0, 0.8), (60.0, 1.5), (200.0, 5.5)][seed as usize % 3];
        let (mut spots, mut heading_rad) = (vec![[0.0; 2]], 0.0_f64);
        for _ in 0..(1500.0 / step_m) as usize {
            heading_rad += turn_rad * (rng.f64() - 0.5);
            let [north, east] = spots[spots.len() - 1];
            spots.push([north + step_m * heading_rad.cos(), east + step_m * heading_rad.sin()]);
        }
        // A shore comes back to its start.
        spots.extend((seed % 5 == 0).then_some([0.0; 2]));
        write_line(&folder, &spots);
        let (within_m, overlap) = (f64::from(rng.u8(10..=200)), rng.u8(10..=60));
        let plan =
            format!("{CAMERA} --along creek.geojson --within {within_m} --overlap {overlap}");
        let Some(route) = Route::planned(&folder, &plan) else { return };
        let share = share_seen(&route, &LineString::from(spots).buffer(within_m));
        println!("{share:.4} in {:.0} m with {plan}", route.length_m());
        assert!(share >= 0.99, "{share} with seed {seed}");
    }
    // One pass is enough for this kilometre, and it follows the line.
    write_line(&folder, &[[0.0; 2], [500.0, 0.0], [500.0, 500.0]]);
    let route =
        Route::planned(&folder, &format!("{CAMERA} --along creek.geojson --within 25")).unwrap();
    assert!(route.length_m() < 1.2 * 1000.0, "{:?}", route.waypoints);
}

#[test]
fn a_plan_round_a_marker_starts_there_and_covers_its_circle_from_outside_a_hole() {
    let folder = Folder::new();
    folder.run("prepare mission --offline --marker Seen=46.55,7.98 --launch 46.553,7.98").exits(0);
    for within_m in [10.0, 45.0, 100.0, 300.0, 700.0] {
        let plan = format!("{CAMERA} --after mission --around seen --within {within_m}");
        let Some(route) = Route::planned(&folder, &plan) else { return };
        let share = share_seen(&route, &Point::new(0.0, 0.0).buffer(within_m));
        println!("{share:.4} in {:.0} m with {plan}", route.length_m());
        assert!(
            share >= 0.99 && distance_m(route.waypoints[0].0, [0.0; 2]) < 40.0,
            "{share} within {within_m}"
        );
    }
    folder
        .run(&format!("plan {CAMERA} --after mission --around base --format geojson"))
        .exits(1)
        .logs("give one of: Seen");

    let mast = rectangle([60.0; 2], [160.0; 2]);
    folder.write("a.geojson", geojson(&[("A", &[rectangle([0.0; 2], [200.0; 2]), mast.clone()])]));
    let route =
        Route::planned(&folder, &format!("{CAMERA} --area a.geojson --around 46.55,7.98")).unwrap();
    let line: LineString = route.waypoints.iter().map(|waypoint| waypoint.0).collect();
    assert!(!geo::Intersects::intersects(&line, &Polygon::new(mast.into(), Vec::new())));
}

#[test]
fn a_second_look_flies_searched_ground_crosswise_or_at_a_slant_and_more_overlap_takes_more_lanes() {
    let (folder, wood) = (Folder::new(), rectangle([0.0, -10.0], [30.0, 10.0]));
    folder.write("wood.geojson", geojson(&[("Wood", std::slice::from_ref(&wood))]));
    for (index, spot) in [[3.0, 0.0], [15.0, 0.0], [27.0, 0.0]].into_iter().enumerate() {
        let picture = scene::jpeg(&World::with(&[]).picture(spot, 0.0, HEIGHT_M));
        folder.write(
            &format!("card/{index}.jpg"),
            Record::dji(degrees(spot), HEIGHT_M, [0.0, -90.0, 0.0]).on(&picture),
        );
    }
    folder.run("scan card --out first --area wood.geojson").exits(0);
    folder
        .run(&format!("plan {CAMERA} --after first --format geojson"))
        .exits(1)
        .logs("nothing is left");
    let Some(across) = Route::planned(&folder, &format!("{CAMERA} --after first --crosswise"))
    else {
        return;
    };
    let [(from, ..), (to, ..)] = across.waypoints[..] else { panic!("{:?}", across.waypoints) };
    assert!((to[0] - from[0]).abs() < 0.5 && (to[1] - from[1]).abs() > 19.0, "{from:?} {to:?}");

    let field = rectangle([0.0; 2], [400.0, 300.0]);
    folder.write("field.geojson", geojson(&[("Field", std::slice::from_ref(&field))]));
    let ground = Polygon::new(field.into(), Vec::new()).into();
    let [usual, denser, slanted @ ..] =
        ["", "--overlap 65", "--slant 20", "--slant 45", "--slant 60 --crosswise"].map(|more| {
            let route =
                Route::planned(&folder, &format!("{CAMERA} --area field.geojson {more}")).unwrap();
            assert!(share_seen(&route, &ground) >= 0.99, "{more}");
            route
        });
    assert!(denser.length_m() > 1.6 * usual.length_m());
    assert_eq!(slanted.map(|route| route.pitch_deg), [-70.0, -45.0, -30.0]);
}
