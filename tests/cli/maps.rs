//! The team's own base map, and the hills and the grid on paper.

use std::f64::consts::TAU;

use image::{Rgb, RgbImage};

use crate::areas::{geojson, rectangle, write_terrain};
use crate::background::{Background, Page};
use crate::flight::{Spot, degrees};
use crate::needs::program;
use crate::program::Folder;

/// Gives the colour of the page's tile at a spot, with its opacity.
fn colour_at(page: &Page, spot: Spot, zoom: i32) -> Option<[u8; 4]> {
    let [lat, lon] = degrees(spot);
    let shares = [lon / 360.0 + 0.5, 0.5 - lat.to_radians().tan().asinh() / TAU];
    let [x, y] = shares.map(|share| (share * 256.0 * 2_f64.powi(zoom)) as u32);
    let (_, _, tile) = page.ask(&format!("GET /api/tiles/{zoom}/{}/{}", x / 256, y / 256), &[], "");
    Some(image::load_from_memory(&tile).ok()?.into_rgba8()[(x % 256, y % 256)].0)
}

#[test]
fn a_geotiff_in_any_common_form_lies_where_gdal_put_it_and_stays_with_the_mission() {
    let (Some(_), folder) = (program("gdalwarp"), Folder::new()) else { return };
    let quarters = [[220, 30, 30], [30, 200, 30], [30, 30, 220], [230, 220, 40]];
    let map = RgbImage::from_fn(400, 400, |x, y| {
        Rgb(quarters[usize::from(x >= 200) + 2 * usize::from(y >= 200)])
    });
    map.save(folder.path("map.png")).unwrap();
    let ([north, west], [south, east]) = (degrees([200.0, -200.0]), degrees([-200.0, 200.0]));
    let gdal = |name: &str, arguments: &str| folder.tool(program(name).unwrap(), arguments);
    gdal(
        "gdal_translate",
        &format!("-a_srs EPSG:4326 -a_ullr {west} {north} {east} {south} map.png degrees.tif"),
    );
    gdal("gdalwarp", "-t_srs EPSG:32632 -dstalpha -co COMPRESS=DEFLATE degrees.tif utm.tif");
    gdal(
        "gdal_translate",
        "-co COMPRESS=JPEG -co PHOTOMETRIC=YCBCR -co TILED=YES degrees.tif jpeg.tif",
    );
    gdal("rgb2pct.py", "degrees.tif palette.tif");
    gdal("gdal_translate", "-of MBTILES degrees.tif tiles.mbtiles");
    for name in ["degrees.tif", "utm.tif", "jpeg.tif", "palette.tif", "tiles.mbtiles"] {
        folder.run(&format!("prepare {name}.out --offline --map {name}")).exits(0);
        std::fs::remove_file(folder.path(name)).unwrap();
        let review = Background::start(&folder, &format!("review {name}.out --listen 127.0.0.1:0"));
        let zoom = review.page().json("/api/map")["basemap"]["max_zoom"].as_i64().unwrap() as i32;
        for (spot, wanted) in
            [[4.0, -4.0], [4.0, 4.0], [-4.0, -4.0], [-4.0, 4.0]].into_iter().zip(quarters)
        {
            let colour = colour_at(&review.page(), spot, zoom).unwrap();
            assert!(
                colour.iter().zip(wanted).all(|(got, wanted)| got.abs_diff(wanted) < 40),
                "{name} at {spot:?}: {colour:?}"
            );
        }
        assert!(
            colour_at(&review.page(), [210.0, 0.0], zoom).is_none_or(|colour| colour[3] == 0),
            "{name}"
        );
        assert!(
            name.ends_with("mbtiles")
                || colour_at(&review.page(), [100.0, -100.0], zoom - 3).unwrap()[0] > 180,
            "{name}"
        );
    }
    folder
        .run("prepare utm.tif.out --offline --map map.png")
        .exits(1)
        .logs("neither MBTiles nor a GeoTIFF");
    assert!(folder.path("utm.tif.out/basemap.mbtiles").exists());
}

#[test]
fn the_printed_map_has_the_hills_heights_and_the_teams_grid() {
    let folder = Folder::new();
    let Some(()) = write_terrain(&folder, "slope.tif", |[north, _]| 1000.0 + 0.2 * north) else {
        return;
    };
    folder.write("a.geojson", geojson(&[("A", &[rectangle([-100.0; 2], [100.0; 2])])]));
    folder.run("prepare mission --area a.geojson --terrain slope.tif").exits(0);
    let debrief = || folder.run("export mission --format debrief").exits(0);
    debrief()
        .prints("class=\"relief\"")
        .prints("Contours are 2 m apart")
        .prints(">1010</text>")
        .prints(">46.5500°</text>");
    let review = Background::start(&folder, "review mission --listen 127.0.0.1:0");
    review
        .page()
        .post("/api/mission", &serde_json::json!({ "edit": "particulars", "notation": "utm" }));
    debrief().prints(">421800 E</text>").prints(">5155700 N</text>");
}
