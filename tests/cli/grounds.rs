//! Every ground gets every alert, and TAK shows only those that still stand.

use std::collections::HashSet;
use std::net::UdpSocket;
use std::sync::Arc;
use std::time::Duration;

use serde_json::json;

use crate::background::{Background, free_udp_port, wait_until};
use crate::delivery::{ground, wait_for_pictures};
use crate::flight::{HEIGHT_M, Record, World, degrees};
use crate::program::Folder;
use crate::scene;

/// Gives a link on which everyone hears everyone else, as on one radio channel, while the guard lives.
fn shared_channel() -> (String, Arc<()>) {
    let (socket, guard) = (UdpSocket::bind("127.0.0.1:0").unwrap(), Arc::new(()));
    socket.set_read_timeout(Some(Duration::from_millis(100))).unwrap();
    let link = format!("--link udpout:{} --bytes-per-s 5000", socket.local_addr().unwrap());
    let (alive, mut radios, mut bytes) = (Arc::downgrade(&guard), HashSet::new(), [0; 2000]);
    std::thread::spawn(move || {
        while alive.strong_count() > 0 {
            let Ok((length, from)) = socket.recv_from(&mut bytes) else { continue };
            radios.insert(from);
            radios
                .iter()
                .filter(|radio| **radio != from)
                .for_each(|radio| _ = socket.send_to(&bytes[..length], radio));
        }
    });
    (link, guard)
}

#[test]
fn a_second_laptop_gets_the_alerts_that_the_first_has_acknowledged() {
    for key in ["", "--key-file key"] {
        let (folder, (link, _channel)) = (Folder::new(), shared_channel());
        folder.write("card/scene.jpg", scene::JPEG);
        folder.write("key", "correct horse battery staple");
        let _aircraft = Background::start(&folder, &format!("fly --source card {link} {key}"));
        let mut grounds = Vec::new();
        for out in ["first", "second"] {
            let arguments = format!("ground {link} {key} --out {out} --listen 127.0.0.1:0");
            grounds.push(Background::start(&folder, &arguments));
            wait_for_pictures(&grounds[grounds.len() - 1].page(), 5);
            assert_eq!(folder.alerts(out).len(), 5);
        }
    }
}

#[test]
fn a_person_near_the_launch_reaches_the_ground_last_and_marked() {
    let (folder, port) = (Folder::new(), free_udp_port());
    for (name, spot) in [("1", [10.0, 0.0]), ("2", [200.0, 0.0])] {
        let picture = scene::jpeg(&World::with(&[spot]).picture(spot, 0.0, HEIGHT_M));
        let record = Record::dji(degrees(spot), HEIGHT_M, [0.0, -90.0, 0.0]);
        folder.write(&format!("card/{name}.jpg"), record.on(&picture));
    }
    // The aircraft listens, so it sends nothing until the ground speaks, and both are then due at once.
    let link = format!("--link udpin:127.0.0.1:{port} --bytes-per-s 5000");
    let aircraft =
        Background::start(&folder, &format!("fly --source card --launch 46.55,7.98 {link}"));
    aircraft.says("PERSON #1").says("PERSON #2").says("INPUT ENDED");
    let ground = Background::start(
        &folder,
        &format!("ground --link udpout:127.0.0.1:{port} --out ground --listen 127.0.0.1:0"),
    );
    wait_for_pictures(&ground.page(), 2);
    let shown = ground.stop();
    assert!(shown.find("PERSON #2").unwrap() < shown.find("PERSON #1").unwrap(), "{shown}");
    let mut titles: Vec<_> =
        folder.alerts("ground").iter().map(|alert| alert["title"].clone()).collect();
    titles.sort_by_key(ToString::to_string);
    assert_eq!(titles, ["PERSON #1 (near launch)", "PERSON #2"]);
}

#[test]
fn a_dismissed_alert_is_removed_from_tak() {
    let (folder, port, tak) =
        (Folder::new(), free_udp_port(), UdpSocket::bind("127.0.0.1:0").unwrap());
    let picture = scene::jpeg(&World::with(&[[0.0; 2]]).picture([0.0; 2], 0.0, HEIGHT_M));
    folder.write(
        "card/1.jpg",
        Record::dji(degrees([0.0; 2]), HEIGHT_M, [0.0, -90.0, 0.0]).on(&picture),
    );
    let (ground, page) = ground(&folder, port, &format!("--cot udp:{}", tak.local_addr().unwrap()));
    let _aircraft =
        Background::start(&folder, &format!("fly --source card --link udpout:127.0.0.1:{port}"));
    wait_until(|| folder.alerts("ground").len() == 1, || ground.output());
    tak.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
    let next_event = || {
        let mut bytes = [0; 2000];
        let length = tak.recv(&mut bytes).unwrap();
        let event = roxmltree::Document::parse(str::from_utf8(&bytes[..length]).unwrap()).unwrap();
        ["uid", "type"].map(|name| event.root_element().attribute(name).unwrap().to_owned())
    };
    let [uid, marker] = next_event();
    for (verdict, kind) in [("dismissed", "t-x-d-d"), ("confirmed", &marker)] {
        page.judge(1, json!({ "verdict": verdict }));
        assert_eq!(next_event(), [&uid, kind]);
    }
}
