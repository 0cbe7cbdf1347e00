//! A whole search without a terminal, who may do what in the page, and how sarspot tells a desktop from a terminal.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use serde_json::json;

use crate::areas::{geojson, rectangle};
use crate::background::{Background, Page, free_udp_port, wait_until};
use crate::flight::fly_two_lanes;
use crate::needs::{in_repository, peer, program, skip};
use crate::program::{Folder, Run};
use crate::scene;
use crate::searches::photograph;
use crate::terrain_downloads::Bucket;

const JSON: &str = "Content-Type: application/json";

/// Gives sarspot no terminal, and a desktop whose browser only notes the address.
fn on_a_desktop(folder: &Folder, launcher: &str) -> Option<Command> {
    folder.write("bin/xdg-open", "#!/bin/sh\necho \"$1\" > opened\n");
    std::fs::set_permissions(folder.path("bin/xdg-open"), PermissionsExt::from_mode(0o755))
        .unwrap();
    let path = format!("{}:{}", folder.path("bin").display(), std::env::var("PATH").unwrap());
    let mut command = program(launcher)?;
    command
        .current_dir(folder.path(""))
        .env("PATH", path)
        .env("HOME", folder.path(""))
        .env("DISPLAY", ":99");
    Some(command)
}

#[test]
fn with_no_arguments_a_desktop_gets_the_page_and_a_terminal_or_a_service_the_help() {
    let (folder, sarspot) = (Folder::new(), env!("CARGO_BIN_EXE_sarspot"));
    let [Some(mut clicked), Some(mut service), Some(mut typed)] =
        ["setsid", "setsid", "script"].map(|starter| on_a_desktop(&folder, starter))
    else {
        return;
    };
    Run::from(typed.args(["-qec", sarspot, "typescript"]).output().unwrap())
        .exits(2)
        .prints("Usage:");
    service.arg(sarspot).env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY");
    Run::from(service.output().unwrap()).exits(2).logs("Usage:");
    folder.run("scna").exits(2).logs("scan");
    assert!(!folder.path("opened").exists());

    clicked.arg(sarspot);
    let started = Background::of(&folder, clicked);
    let url = started.page().url;
    wait_until(
        || std::fs::read_to_string(folder.path("opened")).is_ok_and(|opened| opened.trim() == url),
        || started.output(),
    );
    started.stop();
}

const OPERATORS_REQUESTS: [&str; 8] = [
    "GET /api/folders",
    "GET /api/home",
    "GET /api/phones",
    "POST /api/footage",
    "POST /api/home",
    "POST /api/jobs",
    "POST /api/quit",
    "DELETE /api/jobs/scan",
];
const SCAN: &str = r#"{"order": "scan", "inputs": ["card"], "is_quick": true}"#;

#[test]
fn only_this_computers_browser_with_the_token_may_list_folders_or_start_a_scan() {
    let folder = Folder::new();
    let started = Background::start(&folder, "start --no-browser --missions missions");
    let (page, token) = (started.page(), started.operators_token());
    assert!(page.address().starts_with("127.0.0.1:"));
    assert!(std::net::TcpStream::connect(page.address().replace("0.1:", "0.2:")).is_err());
    for request in OPERATORS_REQUESTS.into_iter().chain(["GET /api/alerts"]) {
        assert_eq!(page.ask(request, &[JSON], SCAN).0, 401, "{request}");
        let from_elsewhere = [JSON, "Origin: http://other.invalid"];
        assert_eq!(
            page.ask(&format!("{request}?{token}"), &from_elsewhere, SCAN).0,
            403,
            "{request}"
        );
    }
    for name in ["../outside", "..", "C:", "a\\b", " "] {
        let form = json!({ "new": name }).to_string();
        assert_eq!(page.ask(&format!("POST /api/home?{token}"), &[JSON], &form).0, 422, "{name}");
    }
    assert_eq!(page.ask(&format!("POST /api/jobs?{token}"), &[JSON], SCAN).0, 422);
    assert!(!folder.path("missions").exists());
    assert_eq!(page.ask(&format!("POST /api/quit?{token}"), &[], "").0, 200);
    started.ends();
}

#[test]
fn phones_get_in_only_while_the_switch_is_on_and_never_as_the_operator() {
    let folder = Folder::new();
    folder.scan_scene("mission --effort quick").exits(0);
    let review = Background::start(&folder, "review mission --listen 127.0.0.1:0");
    let (laptop, operator) = (review.page(), review.operators_token());
    let phones = laptop.post(&format!("/api/phones?{operator}"), &json!({}));
    let (phone, team) = (
        Page { url: format!("http://127.0.0.1:{}/", phones["port"]) },
        format!("token={}", phones["token"].as_str().unwrap()),
    );
    let status = |token: &str| phone.ask(&format!("GET /api/alerts?{token}"), &[], "").0;
    assert_eq!([status(""), status(&operator), status(&team)], [401, 401, 200]);
    for request in OPERATORS_REQUESTS {
        let statuses = [
            phone.ask(&format!("{request}?{team}"), &[JSON], SCAN).0,
            laptop.ask(request, &[JSON], SCAN).0,
        ];
        assert_eq!(statuses, [403; 2], "{request}");
    }
    laptop.ask(&format!("DELETE /api/phones?{operator}"), &[], "");
    wait_until(|| std::net::TcpStream::connect(phone.address()).is_err(), || review.output());
}

#[test]
fn a_radio_that_the_page_started_brings_alerts_and_larger_pictures_and_ends_with_the_page() {
    let (folder, port) = (Folder::new(), free_udp_port());
    folder.run("prepare mission --offline").exits(0);
    let review = Background::start(&folder, "review mission --listen 127.0.0.1:0");
    let (page, jobs) = (review.page(), format!("/api/jobs?{}", review.operators_token()));
    let receive = || {
        page.post(&jobs, &json!({ "order": "radio", "link": format!("udpin:127.0.0.1:{port}") }))
    };
    receive();
    folder.write("card/a.jpg", scene::jpeg(&scene::close_up([600, 400], [300.0, 200.0])));
    let fly = format!(
        "fly --source card --out aircraft --link udpout:127.0.0.1:{port} --bytes-per-s 5000"
    );
    let aircraft = Background::start(&folder, &fly);
    let has_picture = |size: &str| {
        wait_until(
            || page.json("/api/alerts")["alerts"][0]["picture"] == size,
            || page.json("/api/changes").to_string(),
        )
    };
    has_picture("thumbnail");

    // The request outlasts a restart of the ground while the aircraft is away.
    aircraft.stop();
    assert_eq!(page.ask(&format!("POST {}/alerts/1/larger", page.first_mission()), &[], "").0, 202);
    wait_until(|| page.json("/api/changes")["live"]["asked_for"][0][1] == 1, || review.output());
    page.ask(&format!("DELETE {}", jobs.replace('?', "/radio?")), &[], "");
    assert!(page.json("/api/changes")["live"].is_null());
    receive();
    let _aircraft = Background::start(&folder, &fly);
    has_picture("larger");

    drop(review);
    wait_until(|| std::net::UdpSocket::bind(("127.0.0.1", port)).is_ok(), String::new);
}

#[test]
fn searching_every_flight_again_names_those_whose_card_is_away() {
    let folder = Folder::new();
    for (card, across_px) in [("first", 200.0), ("second", 400.0)] {
        let photo = scene::jpeg(&scene::close_up([600, 400], [across_px, 200.0]));
        folder.write(&format!("{card}/{card}.jpg"), photo);
        folder.run(&format!("scan {card} --out mission --effort quick")).exits(0);
    }
    std::fs::rename(folder.path("first"), folder.path("pocket")).unwrap();
    let review = Background::start(&folder, "review mission --listen 127.0.0.1:0");
    let page = review.page();
    page.post(
        &format!("/api/jobs?{}", review.operators_token()),
        &json!({ "order": "scan_again", "colour": "red" }),
    );
    let job = || page.json("/api/changes")["jobs"][0].clone();
    wait_until(|| job()["state"] == "incomplete", || job().to_string());
    assert_eq!(
        (&job()["flights_away"], &job()["summary"]["flights"]),
        (&json!(["A"]), &json!(["B"]))
    );
}

#[test]
fn a_whole_search_is_done_in_a_browser_and_every_screen_is_fit_to_use() {
    let folder = Folder::new();
    let (Some(mut clicked), Some(_), Some(_), Some(mut browser)) = (
        on_a_desktop(&folder, "setsid"),
        program("chromium"),
        program("zbarimg"),
        peer("whole_search.py"),
    ) else {
        return;
    };
    let axe = in_repository("node_modules/axe-core/axe.min.js");
    if !axe.exists() {
        return skip("axe-core; run `make peers`");
    }
    // The flights are over a level shelf between two hills.
    let hills = |[north, east]: [f64; 2]| {
        let hill = |middle: [f64; 2], height_m: f64| {
            height_m * (-((north - middle[0]).hypot(east - middle[1]) / 110.0).powi(2)).exp()
        };
        900.0 + hill([170.0, 190.0], 90.0) + hill([-60.0, -230.0], 60.0)
    };
    let Some(bucket) = Bucket::with(&folder, hills) else { return };
    fly_two_lanes(&folder, "<b>Kärtchen/DCIM", 0.0);
    photograph(&folder, "second/DCIM", [-25.0, 30.0], [2, 0]);
    folder.write("second/DCIM/broken.jpg", "");
    folder.write("empty/notes.txt", "");
    let segments =
        [rectangle([-40.0, -20.0], [60.0, 60.0]), rectangle([60.0, -20.0], [260.0, 230.0])];
    folder.write("Map.geojson", geojson(&[("Shelf", &segments[..1]), ("Ridge", &segments[1..])]));
    clicked.env("SARSPOT_TERRAIN_URL", &bucket.url).arg(env!("CARGO_BIN_EXE_sarspot"));
    let started = Background::of(&folder, clicked);
    browser.arg(axe);
    folder.tool(browser, &started.page().url);
    started.ends();
    let alerts = folder.exported("sarspot-missions/Monday --only confirmed");
    assert!(
        alerts[0]["field_state"] == "subject-found" && alerts[0]["basis"] == "terrain",
        "{alerts:?}"
    );
    let mission =
        rusqlite::Connection::open(folder.path("sarspot-missions/Monday/mission.db")).unwrap();
    let sql = "SELECT group_concat(ifnull(settings ->> '$.colours[0]', 'none')) FROM runs";
    let colours: String = mission.query_row(sql, [], |row| row.get(0)).unwrap();
    assert!(colours.starts_with("none,#"), "{colours}");
}

#[test]
fn a_dropped_card_is_offered_and_its_stopped_search_goes_on_from_the_list_of_missions() {
    let folder = Folder::new();
    let (Some(mut dropped), Some(_), Some(browser)) =
        (on_a_desktop(&folder, "env"), program("chromium"), peer("use_laptop_pages.py"))
    else {
        return;
    };
    (0..40).for_each(|index| {
        folder.write(&format!("card/{index}.jpg"), [scene::JPEG, &[index]].concat())
    });
    dropped.arg(env!("CARGO_BIN_EXE_sarspot")).arg(folder.path("card"));
    let started = Background::of(&folder, dropped);
    folder.tool(browser, &format!("start {}", started.page().url));
    started.ends();
    let mission =
        rusqlite::Connection::open(folder.path("sarspot-missions/Monday/mission.db")).unwrap();
    let sql = "SELECT group_concat(settings ->> '$.colours[0]' || is_finished) FROM runs";
    assert_eq!(mission.query_row(sql, [], |row| row.get::<_, String>(0)).unwrap(), "purple1");
    assert_eq!(folder.frames("sarspot-missions/Monday").len(), 40);
}
