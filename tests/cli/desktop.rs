//! The start page, and how sarspot tells a desktop from a terminal.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use crate::background::{Background, Page, wait_until};
use crate::flight::{HEIGHT_M, HOME, Record, degrees};
use crate::needs::{peer, program};
use crate::program::{Folder, Run};
use crate::scene;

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

#[test]
fn only_this_computers_browser_with_the_token_may_list_folders_or_start_a_scan() {
    let folder = Folder::new();
    let started = Background::start(&folder, "start --no-browser --missions missions");
    let page: Page = started.page();
    let token = page.url.split_once('?').unwrap().1;
    assert!(page.address().starts_with("127.0.0.1:"));
    assert!(std::net::TcpStream::connect(page.address().replace("0.1:", "0.2:")).is_err());
    let form = |name: &str| serde_json::json!({ "inputs": ["card"], "name": name }).to_string();
    for request in [
        "GET /api/folders",
        "GET /api/state",
        "POST /api/scan",
        "POST /api/review",
        "POST /api/quit",
    ] {
        assert_eq!(page.ask(request, &[JSON], &form("a")).0, 401, "{request}");
        let from_elsewhere = [JSON, "Origin: http://other.invalid"];
        assert_eq!(
            page.ask(&format!("{request}?{token}"), &from_elsewhere, &form("a")).0,
            403,
            "{request}"
        );
    }
    for name in ["../outside", "..", "C:", "a\\b", " "] {
        assert_eq!(
            page.ask(&format!("POST /api/scan?{token}"), &[JSON], &form(name)).0,
            422,
            "{name}"
        );
    }
    assert!(
        !folder.path("missions").exists()
            && page.json(&format!("/api/state?{token}"))["scan"].is_null()
    );
    assert_eq!(page.ask(&format!("POST /api/quit?{token}"), &[], "").0, 200);
    started.ends();
}

#[test]
fn a_dropped_card_is_scanned_reviewed_and_reopened_in_a_browser() {
    let folder = Folder::new();
    let (Some(mut dropped), Some(_), Some(browser)) =
        (on_a_desktop(&folder, "env"), program("chromium"), peer("use_laptop_pages.py"))
    else {
        return;
    };
    let photo = scene::jpeg(&scene::close_up([400, 300], [200.0, 150.0]));
    folder.write(
        "<b>Kärtchen/DCIM/a.jpg",
        Record::dji(HOME, HEIGHT_M / 3.0, [0.0, -90.0, 0.0]).on(&photo),
    );
    folder.write("empty/notes.txt", "");
    let corners = [[-9.0, -9.0], [-9.0, 9.0], [9.0, 9.0], [9.0, -9.0], [-9.0, -9.0]]
        .map(degrees)
        .map(|[lat, lon]| [lon, lat]);
    folder.write(
        "Ridge.geojson",
        serde_json::json!({ "type": "Polygon", "coordinates": [corners] }).to_string(),
    );
    dropped.arg(env!("CARGO_BIN_EXE_sarspot")).arg(folder.path("empty"));
    let started = Background::of(&folder, dropped);
    folder.tool(browser, &format!("start {}", started.page().url));
    started.ends();
    assert_eq!(folder.alerts("sarspot-missions/Monday")[0]["verdict"], "confirmed");
    let mission =
        rusqlite::Connection::open(folder.path("sarspot-missions/Monday/mission.db")).unwrap();
    let colour: String = mission
        .query_row("SELECT settings ->> '$.colours[0]' FROM runs", [], |row| row.get(0))
        .unwrap();
    assert_eq!(colour, "purple");
}
