//! What leaves the page for the people on the ground: cards, pictures in a KMZ, TAK's markers and the debrief.

use std::io::Read;
use std::net::UdpSocket;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use image::imageops::{self, FilterType};
use image::{GenericImageView, RgbImage};
use serde_json::json;

use crate::areas::{geojson, rectangle, write_terrain};
use crate::background::{Background, Page};
use crate::flight::{HEIGHT_M, Record, Spot, World, degrees};
use crate::needs::program;
use crate::program::{Folder, number};
use crate::scene;

const PERSON: Spot = [1.0, 2.0];

/// Scans one person from above, with the camera turned in each of these ways.
fn with_turned_photos(yaws_deg: &[f64], has_poses: bool) -> Folder {
    let (folder, world) = (Folder::new(), World::with(&[PERSON]));
    for (index, &yaw_deg) in yaws_deg.iter().enumerate() {
        let spot = [f64::from(index as u8), 0.0];
        let (jpeg, record) = (
            scene::jpeg(&world.picture(spot, yaw_deg, HEIGHT_M)),
            Record::dji(degrees(spot), HEIGHT_M, [yaw_deg, -90.0, 0.0]),
        );
        folder.write(&format!("card/{index}.jpg"), if has_poses { record.on(&jpeg) } else { jpeg });
    }
    folder.run("scan card --out mission --effort quick").exits(0).prints(": 1 alert.");
    folder
}

fn text_of(page: &Page, path: &str) -> String {
    String::from_utf8(page.ask(&format!("GET {path}"), &[], "").2).unwrap()
}

/// Compares the middles of two pictures of about the same ground, by their mean difference in level.
fn unlikeness(pictures: [&RgbImage; 2], sides_px: [f64; 2]) -> f64 {
    let [one, other] = [0, 1].map(|index| {
        let (picture, side_px) = (pictures[index], sides_px[index] as u32);
        let middle = picture.view(
            (picture.width() - side_px) / 2,
            (picture.height() - side_px) / 2,
            side_px,
            side_px,
        );
        imageops::resize(&*middle, 16, 16, FilterType::Triangle).into_raw()
    });
    one.iter().zip(&other).map(|(a, b)| f64::from(a.abs_diff(*b))).sum::<f64>() / one.len() as f64
}

#[test]
fn a_card_gives_the_way_from_a_marker_in_the_teams_notation_and_a_picture_with_north_up() {
    let folder = with_turned_photos(&[130.0], true);
    let Some(()) = write_terrain(&folder, "field.tif", |_| 912.0) else { return };
    let [lat, lon] = degrees([PERSON[0] - 300.0, PERSON[1] + 400.0]);
    folder
        .run(&format!(
            "prepare mission --terrain field.tif --launch 46.55,7.98 --marker <Car>={lat},{lon}"
        ))
        .exits(0);
    let review = Background::start(&folder, "review mission --listen 127.0.0.1:0");
    let page = review.page();
    page.post(
        "/api/mission",
        &json!({ "edit": "particulars", "notation": "mgrs", "incident": "<b>Lost" }),
    );
    page.judge(1, json!({ "verdict": "confirmed", "field_state": "team-sent", "team": "Dogs 2" }));
    let (alert, path) =
        (folder.alerts("mission").remove(0), format!("{}/alerts/1/card", page.first_mission()));
    let card = text_of(&page, &path);
    for words in [
        &format!("class=\"where\">{}<", alert["mgrs"].as_str().unwrap()),
        "&lt;Car&gt;<td>307°<td>500 m",
        "912&nbsp;m",
        "three two Tango, Mike Sierra, ",
        "bearing three zero seven true, 500 metres",
        "TEAM SENT (Dogs 2)",
        "&lt;b&gt;Lost",
    ] {
        assert!(card.contains(words), "{words}");
    }

    let base64 = card.split("data:image/jpeg;base64,").nth(2).unwrap().split('"').next().unwrap();
    let wider =
        image::load_from_memory(&BASE64_STANDARD.decode(base64).unwrap()).unwrap().into_rgb8();
    let against = |yaw_deg: f64| {
        // The card shows the photo's whole width, and a third of that is compared.
        let expected = World::with(&[PERSON]).picture(PERSON, yaw_deg, HEIGHT_M);
        unlikeness([&wider, &expected], [f64::from(wider.width()) / 3.0, 400.0])
    };
    assert!(
        [90.0, 130.0, 180.0, 260.0].iter().all(|&yaw_deg| 1.5 * against(0.0) < against(yaw_deg)),
        "{}",
        against(0.0)
    );
    std::fs::remove_dir_all(folder.path("card")).unwrap();
    assert!(text_of(&page, &path).contains("North is up."));
}

#[test]
fn every_view_is_turned_as_the_best_one_is_by_its_pose_or_by_its_content() {
    let yaws_deg = [0.0, 90.0, 200.0];
    for has_poses in [true, false] {
        let folder = with_turned_photos(&yaws_deg, has_poses);
        let review = Background::start(&folder, "review mission --listen 127.0.0.1:0");
        let yaw_of = |frame: &serde_json::Value| {
            yaws_deg[frame.as_str().unwrap()[..1].parse::<usize>().unwrap()]
        };
        let best_deg = yaw_of(&folder.alerts("mission")[0]["frame"]);
        let views =
            review.page().json(&format!("{}/alerts/1/views", review.page().first_mission()));
        assert_eq!(views.as_array().unwrap().len(), 3);
        for view in views.as_array().unwrap() {
            let (right, up) = (best_deg - yaw_of(&view["frame"])).to_radians().sin_cos();
            assert!(
                (number(&view["up"][0]) - right).hypot(number(&view["up"][1]) + up) < 0.1,
                "{view}"
            );
        }
    }
}

#[test]
fn a_kmz_holds_each_alerts_picture_and_gdal_reads_it() {
    let (Some(ogrinfo), folder) = (program("ogrinfo"), with_turned_photos(&[0.0], true)) else {
        return;
    };
    folder.write("a.kmz", folder.command("export mission --format kmz").output().unwrap().stdout);
    let listed = folder.tool(ogrinfo, "-al a.kmz");
    assert!(
        listed.contains("PERSON #1") && listed.contains("<img src=\"files/1.jpg\""),
        "{listed}"
    );
    let (mut zip, mut jpeg) = (
        zip::ZipArchive::new(std::fs::File::open(folder.path("a.kmz")).unwrap()).unwrap(),
        Vec::new(),
    );
    zip.by_name("files/1.jpg").unwrap().read_to_end(&mut jpeg).unwrap();
    assert!(jpeg == std::fs::read(folder.path("mission/crops/0001.jpg")).unwrap());
}

#[test]
fn review_and_start_feed_tak_too() {
    let folder = with_turned_photos(&[0.0], true);
    for command in
        ["review mission --listen 127.0.0.1:0", "start mission --no-browser --missions all"]
    {
        let (tak, mut event) = (UdpSocket::bind("127.0.0.1:0").unwrap(), [0; 4000]);
        tak.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
        let _serving = Background::start(
            &folder,
            &format!("{command} --cot udp:{}", tak.local_addr().unwrap()),
        );
        let length = tak.recv(&mut event).unwrap();
        assert!(String::from_utf8_lossy(&event[..length]).contains("callsign=\"PERSON #1\""));
    }
}

#[test]
fn the_debrief_has_every_warning_and_each_find_with_its_picture_and_whole_note() {
    let folder = with_turned_photos(&[0.0], true);
    for day in 0..4 {
        folder.write(&format!("day-{day}/broken-{day}.jpg"), [day]);
        folder.run(&format!("scan day-{day} --out mission")).exits(3);
    }
    folder.write("a.geojson", geojson(&[("Far", &[rectangle([200.0; 2], [300.0; 2])])]));
    let review = Background::start(&folder, "review mission --listen 127.0.0.1:0");
    let note = "lying by the log under the second cedar, waving, with a red sleeve ".repeat(9);
    review.page().judge(1, json!({ "verdict": "confirmed", "note": note }));
    for area in ["", "--area a.geojson"] {
        let debrief = folder.run(&format!("export mission --format debrief {area}")).exits(0);
        let debrief = debrief.prints(&note).prints("data:image/jpeg").prints("<td>34 m<td>1");
        (0..4).zip('B'..).fold(debrief, |debrief, (day, letter)| {
            debrief
                .prints(&format!("Flight {letter}: NOT SEARCHED, unreadable (1): broken-{day}.jpg"))
        });
    }
}
