use glam::{DVec2, dvec2};

use super::*;

const SIZE_PX: DVec2 = dvec2(4000.0, 3000.0);
const HOME: LatLon = LatLon { lat: 46.55, lon: 7.98 };

fn view(place: LatLon, height_m: f64, angles_deg: [f64; 3], focal: f64) -> View {
    let heights = Heights { above_launch_m: Some(height_m), ..Heights::default() };
    let pose = Pose { heights, attitude: Attitude::of_gimbal(angles_deg), ..Pose::at(place) };
    View::new(pose, Lens::checked(focal, Lens::USUAL_ERROR), SIZE_PX, &Surface::default()).unwrap()
}

#[test]
fn the_radius_holds_the_truth_when_every_input_errs_as_much_as_is_allowed_for() {
    let (mut rng, mut inside, mut radii_m) = (fastrand::Rng::with_seed(3), 0, 0.0);
    for _ in 0..1000 {
        let (height_m, [yaw, pitch]) =
            (30.0 + 70.0 * rng.f64(), [360.0 * rng.f64(), -90.0 + 30.0 * rng.f64()]);
        let pixel = SIZE_PX * dvec2(rng.f64(), rng.f64());
        let told = view(HOME, height_m, [yaw, pitch, 0.0], 0.7).locate(pixel).unwrap();
        // Bell-shaped, with the bound at two standard deviations.
        let mut within = |bound: f64| bound * (0..3).map(|_| rng.f64() - 0.5).sum::<f64>();
        let (place, angles) = (
            HOME.moved(dvec2(within(4.0), within(4.0))),
            [yaw + within(5.0), pitch + within(2.0), within(2.0)],
        );
        let truth =
            view(place, height_m + within(3.0 + 0.25 * height_m), angles, 0.7 + within(0.028))
                .locate(pixel)
                .unwrap();
        inside += usize::from(told.place.distance_m(truth.place) <= told.radius_m);
        radii_m += told.radius_m / told.place.distance_m(truth.place).max(1.0) / 1000.0;
    }
    assert!(
        inside >= 950 && radii_m < 5.0,
        "{inside} inside, with radii {radii_m} times the error"
    );
}

#[test]
fn a_footprint_straight_down_is_the_pictures_rectangle() {
    let footprint = view(HOME, 50.0, [90.0, -90.0, 0.0], 0.5).footprint(4.0, 1.0).unwrap();
    let expected = [[50.0, 37.5], [-50.0, 37.5], [-50.0, -37.5], [50.0, -37.5]];
    for (corner, offset_m) in footprint.corners.unwrap().into_iter().zip(expected) {
        assert!(HOME.offset_to(corner).abs_diff_eq(offset_m.into(), 0.02));
    }
    assert_eq!(footprint.seen, footprint.searched);
}

#[test]
fn an_oblique_footprint_stops_where_people_are_too_small_and_short_of_the_horizon() {
    let footprint = view(HOME, 40.0, [0.0, -30.0, 0.0], 0.5).footprint(4.0, 1.0).unwrap();
    let furthest_m = |outline: &[LatLon]| {
        outline.iter().map(|&place| HOME.offset_to(place).x).fold(0.0, f64::max)
    };
    // 4 cm a pixel is 80 m along the camera's axis: 40 sin 30° + d cos 30°.
    assert!((furthest_m(&footprint.searched) - 69.28).abs() < 0.2);
    assert!((furthest_m(&footprint.seen) - 40.0 / 8_f64.to_radians().tan()).abs() < 2.0);
    assert!(footprint.corners.is_none());
}

#[test]
fn mgrs_equals_geotrans_all_over_the_globe() {
    let Some(mut geotrans) = crate::needs::peer("grid_references.py") else { return };
    let mut rng = fastrand::Rng::with_seed(8);
    let anywhere = [[-80.0, 164.0], [-180.0, 360.0]];
    let (norway_and_svalbard, equator) =
        ([[55.0, 29.0], [-3.0, 48.0]], [[-0.01, 0.02], [-180.0, 360.0]]);
    let areas = [anywhere, anywhere, norway_and_svalbard, equator].into_iter().cycle().take(2000);
    let places: Vec<[f64; 2]> =
        areas.map(|area| area.map(|[start, span]| start + span * rng.f64())).collect();
    let theirs =
        geotrans.args(places.as_flattened().iter().map(f64::to_string)).output().unwrap().stdout;
    let theirs: Vec<&str> = str::from_utf8(&theirs).unwrap().lines().collect();
    assert_eq!(theirs.len(), places.len());
    for ([lat, lon], theirs) in places.into_iter().zip(theirs) {
        // Both cut off at the metre, so a millimetre can tip a last digit.
        let nearby = [[0.0, 0.0], [0.01, 0.01], [-0.01, -0.01]]
            .map(|offset_m| LatLon { lat, lon }.moved(offset_m.into()));
        assert!(
            nearby.iter().any(|place| place.mgrs().unwrap().replace(' ', "") == theirs),
            "{lat} {lon}"
        );
    }
    assert_eq!(LatLon { lat: 85.0, lon: 0.0 }.mgrs(), None);
}
