//! The systemd units, and what sarspot tells systemd.

use std::io::{Read, Write};
use std::net::{TcpListener, UdpSocket};
use std::os::unix::net::UnixDatagram;
use std::process::Command;
use std::time::Duration;

use crate::autopilot::Autopilot;
use crate::background::{Background, free_udp_port, wait_until};
use crate::needs::{in_repository, program};
use crate::packages::package;
use crate::program::{Folder, Run, small_model_files};
use crate::scene;

const FED: &str = "WATCHDOG=1";

/// systemd's end of `NOTIFY_SOCKET`.
struct Manager(UnixDatagram);

impl Manager {
    fn start(folder: &Folder, arguments: &str) -> (Self, Background) {
        let socket = UnixDatagram::bind(folder.path("notify")).unwrap();
        socket.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
        let mut command = folder.command(arguments);
        command.env("NOTIFY_SOCKET", folder.path("notify"));
        (Manager(socket), Background::of(folder, command))
    }

    /// All that came up to it.
    #[track_caller]
    fn hears(&self, words: &str) -> Vec<String> {
        let (mut heard, mut bytes) = (Vec::<String>::new(), [0; 4096]);
        let story = || format!("systemd is never told {words}");
        let is_heard = || {
            let length = self.0.recv(&mut bytes).unwrap();
            heard.push(String::from_utf8_lossy(&bytes[..length]).trim().to_owned());
            heard[heard.len() - 1].contains(words)
        };
        wait_until(is_heard, story);
        heard
    }
}

#[test]
fn it_starts_and_feeds_the_watchdog_while_it_waits_for_a_camera_and_an_autopilot() {
    let folder = Folder::new();
    let (manager, flight) =
        Manager::start(&folder, "fly --source /dev/video99 --link serial:none:57600");
    assert_eq!(manager.hears("=1"), ["READY=1"]);
    assert!(!manager.hears("CAMERA STALLED").concat().contains("SARSPOT READY"));
    (0..4).for_each(|_| drop(manager.hears(FED)));
    flight.stop();
    manager.hears("STOPPING=1");
}

#[test]
fn one_hung_thread_starves_the_watchdog_and_the_end_of_the_footage_does_not() {
    let (folder, autopilot) = (Folder::new(), Autopilot::start());
    let photo = scene::jpeg(&scene::close_up([200, 160], [80.0, 80.0]));
    (1..=6).for_each(|number| folder.write(&format!("card/{number}.jpg"), &photo));
    let fly = format!("fly --source card --fps 0.5 --link {}", autopilot.url);
    let (manager, flight) = Manager::start(&folder, &fly);
    manager.hears("READY=1");
    // Opening a pipe blocks until someone writes to it, as a dying card can.
    std::fs::remove_file(folder.path("card/4.jpg")).unwrap();
    folder.tool(Command::new("mkfifo"), "card/4.jpg");
    manager.hears(FED);

    // The operator is well enough to report the stall, and then a new fault.
    manager.hears("STATUS=SARSPOT SEARCH STALLED");
    autopilot.hover([0.0; 2]);
    let heard = manager.hears("STATUS=");
    assert!(!heard.contains(&FED.to_owned()), "{heard:?}");

    _ = std::fs::write(folder.path("card/4.jpg"), "");
    (0..6).for_each(|_| drop(manager.hears(FED)));
    flight.says("INPUT ENDED");
    flight.stop();
}

#[test]
fn the_ground_reports_too_and_takes_its_token_from_the_config() {
    let folder = Folder::new();
    let link = format!("udpin:127.0.0.1:{}", free_udp_port());
    folder.write("ground.toml", format!("[ground]\nlink = '{link}'\ntoken = 'twelve-letters'"));
    let (manager, ground) =
        Manager::start(&folder, "ground --config ground.toml --listen 127.0.0.1:0");
    assert_eq!(manager.hears("STATUS=0 aircraft heard")[..2], ["READY=1", FED]);
    assert!(ground.page().url.contains("twelve-letters"));
    ground.stop();
}

#[test]
fn systemd_finds_no_fault_in_the_units_and_little_exposure() {
    let folder = Folder::new();
    for unit in ["sarspot.service", "sarspot-ground.service"] {
        let Some(mut verify) = program("systemd-analyze") else { return };
        let text = std::fs::read_to_string(in_repository("systemd").join(unit)).unwrap();
        folder.write(unit, text.replace("/usr/bin/sarspot", env!("CARGO_BIN_EXE_sarspot")));
        // Without the first option, it passes misspelt keys.
        verify.args(["verify", "--recursive-errors=no", "--man=no"]).arg(folder.path(unit));
        assert_eq!(Run::from(verify.output().unwrap()).exits(0).stderr, "");
        let security = format!("security --offline=true --threshold=30 ./{unit}");
        folder.tool(Command::new("systemd-analyze"), &security);
    }
}

/// Joins a stream of MAVLink to the autopilot, which takes one packet at a time.
fn serial_port_to(autopilot: &Autopilot) -> u16 {
    let (listener, socket) =
        (TcpListener::bind("127.0.0.1:0").unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap());
    socket.connect(autopilot.url.trim_start_matches("udpout:")).unwrap();
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || -> std::io::Result<()> {
        let mut wire = listener.accept()?.0;
        let (mut back, answers) = (wire.try_clone()?, socket.try_clone()?);
        std::thread::spawn(move || {
            let mut packet = [0; 300];
            while answers.recv(&mut packet).and_then(|end| back.write_all(&packet[..end])).is_ok() {
            }
        });
        let mut packet = [0; 300];
        loop {
            wire.read_exact(&mut packet[..1])?;
            if packet[0] == mavlink::MAV_STX_V2 {
                wire.read_exact(&mut packet[1..2])?;
                let length = usize::from(packet[1]) + 12;
                wire.read_exact(&mut packet[2..length])?;
                socket.send(&packet[..length])?;
            }
        }
    });
    port
}

#[test]
#[ignore = "it needs a guest kernel; run `make test-slow`"]
fn in_a_guest_the_packaged_service_gets_ready_and_is_restarted_when_it_hangs() {
    let (folder, autopilot) = (Folder::new(), Autopilot::start());
    // Low, since the guest's frames are small.
    autopilot.hover_at([0.0; 2], 3.0);
    let mut guest = Command::new(in_repository("tests/guest/vm"));
    guest.env("SYSTEMD", "1");
    guest.env("QEMU_ARGS", format!("-serial tcp:127.0.0.1:{}", serial_port_to(&autopilot)));
    guest.arg(in_repository("tests/guest/service.sh")).arg(package(&folder).unwrap());
    guest.arg(in_repository("tests/guest/packaged.sh")).args(small_model_files());
    let output = folder.tool(guest, "");
    assert!(output.contains("ALL SERVED"), "{output}");
    assert!(autopilot.has_shown("SARSPOT READY"), "{:?}", autopilot.texts());
}
