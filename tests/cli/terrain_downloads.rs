//! `sarspot prepare` fetches terrain, here from a stand-in for the Copernicus bucket.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use crate::areas::{geojson, rectangle, write_terrain};
use crate::flight::Spot;
use crate::needs::program;
use crate::program::{Folder, Run};
use crate::searches::photograph;

const TILE: &str =
    "/Copernicus_DSM_COG_10_N46_00_E007_00_DEM/Copernicus_DSM_COG_10_N46_00_E007_00_DEM.tif";

#[derive(Default)]
struct Served {
    tile: Vec<u8>,
    /// It breaks off every answer at this byte of the tile.
    breaks_at: Option<usize>,
    /// Each is a path, and the first byte that was wanted.
    asked: Vec<(String, usize)>,
}

pub struct Bucket {
    pub url: String,
    served: Arc<Mutex<Served>>,
}

impl Bucket {
    /// Its one tile is compressed as the real ones are.
    pub fn with(folder: &Folder, elevation_m: impl Fn(Spot) -> f64) -> Option<Self> {
        write_terrain(folder, "plain.tif", elevation_m)?;
        folder.tool(
            program("gdal_translate")?,
            "-of COG -co COMPRESS=DEFLATE -co PREDICTOR=YES plain.tif tile.tif",
        );
        let tile = std::fs::read(folder.path("tile.tif")).unwrap();
        let (listener, served) = (
            TcpListener::bind("127.0.0.1:0").unwrap(),
            Arc::new(Mutex::new(Served { tile, ..Served::default() })),
        );
        let bucket = Bucket {
            url: format!("http://{}", listener.local_addr().unwrap()),
            served: served.clone(),
        };
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
                _ = stream.write_all(&served.lock().unwrap().answer(&head));
            }
        });
        Some(bucket)
    }
}

impl Served {
    fn answer(&mut self, head: &[String]) -> Vec<u8> {
        let start = |line: &String| {
            line.to_lowercase().strip_prefix("range: bytes=")?.trim_end_matches('-').parse().ok()
        };
        let (path, from) =
            (head[0].split(' ').nth(1).unwrap(), head.iter().find_map(start).unwrap_or(0));
        self.asked.push((path.to_owned(), from));
        if path != TILE {
            return "HTTP/1.1 404 Not Found\r\nConnection: close\r\nContent-Length: 0\r\n\r\n"
                .into();
        }
        let (status, length) =
            (if from > 0 { "206 Partial Content" } else { "200 OK" }, self.tile.len());
        let head = format!(
            "HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n",
            length - from
        );
        [head.as_bytes(), &self.tile[from..self.breaks_at.unwrap_or(length)]].concat()
    }
}

fn with_area() -> Folder {
    let folder = Folder::new();
    folder.write("a.geojson", geojson(&[("A", &[rectangle([-50.0; 2], [150.0; 2])])]));
    folder
}

#[test]
fn a_download_that_breaks_goes_on_from_there_and_places_the_alerts_again() {
    let folder = with_area();
    let Some(bucket) = Bucket::with(&folder, |[north, east]| 900.0 + (north * east).sin()) else {
        return;
    };
    photograph(&folder, "card", [100.0, 0.0], [1, 0]);
    folder.run("scan card --out mission --effort quick").exits(0);
    let prepare = format!(
        "prepare mission --area a.geojson --launch 46.55,7.98 --terrain-url {}",
        bucket.url
    );
    bucket.served.lock().unwrap().breaks_at = Some(5000);
    folder.run(&prepare).exits(1).logs("offline").prints("1 area");
    assert_eq!(folder.alerts("mission")[0]["basis"], "level-ground");

    *bucket.served.lock().unwrap() =
        Served { tile: std::fs::read(folder.path("tile.tif")).unwrap(), ..Served::default() };
    folder.run(&prepare).exits(0).prints("N46 E007 is fetched").prints("Flight A is placed again");
    assert_eq!(folder.alerts("mission")[0]["basis"], "terrain");
    folder.run(&prepare).exits(0);
    assert_eq!(bucket.served.lock().unwrap().asked, [(TILE.to_owned(), 5000)]);
    folder.run("export mission --format debrief").exits(0).prints("Copernicus WorldDEM-30");
}

#[test]
fn it_fetches_unasked_but_never_with_terrain_of_the_teams_own_and_being_offline_loses_nothing() {
    let folder = with_area();
    let Some(bucket) = Bucket::with(&folder, |_| 900.0) else { return };
    folder
        .run("prepare field --area a.geojson")
        .exits(0)
        .logs("offline")
        .prints("1 area, 0 markers and 0 elevation");
    let online = |arguments: &str| {
        Run::from(
            folder.command(arguments).env("SARSPOT_TERRAIN_URL", &bucket.url).output().unwrap(),
        )
        .exits(0)
    };
    online("prepare field --offline");
    online("prepare own --area a.geojson --terrain plain.tif");
    online("prepare own --marker Car=46.55,7.98");
    assert_eq!(bucket.served.lock().unwrap().asked, []);
    online("prepare field").prints("1 elevation model");
}

#[test]
fn a_tile_that_does_not_exist_or_is_a_login_page_is_named_and_not_kept() {
    let folder = with_area();
    let Some(bucket) = Bucket::with(&folder, |_| 900.0) else { return };
    let prepare =
        |more: &str| folder.run(&format!("prepare {more} --terrain-url {}/", bucket.url)).exits(1);
    prepare("sea --launch -33.5,-179.999").logs("no terrain for S34 W180 and S34 E179").logs("sea");
    assert!(bucket.served.lock().unwrap().asked[0].0.ends_with("_S34_00_W180_00_DEM.tif"));
    prepare("empty").logs("no place yet");
    bucket.served.lock().unwrap().tile = b"<html>Log in</html>".into();
    prepare("hotel --area a.geojson").logs("login page").prints("0 elevation models");
    assert_eq!(folder.path("hotel/downloads").read_dir().unwrap().count(), 0);
}
