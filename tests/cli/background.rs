//! sarspot as a process that runs until it is stopped, and its page over plain HTTP.

use std::fs::File;
use std::io::{Read, Write};
use std::net::{TcpStream, UdpSocket};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::needs::{peer, program};
use crate::program::{Folder, windows_program};

/// Only a hang takes this long. No test times anything.
const HANG: Duration = Duration::from_secs(120);

#[track_caller]
pub fn wait_until(mut is_so: impl FnMut() -> bool, story: impl Fn() -> String) {
    let start = Instant::now();
    while !is_so() {
        assert!(start.elapsed() < HANG, "{}", story());
        std::thread::sleep(Duration::from_millis(50));
    }
}

pub fn free_udp_port() -> u16 {
    UdpSocket::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

/// Dropping it is a `kill -9`.
pub struct Background {
    process: Child,
    /// Both its streams.
    log: PathBuf,
}

impl Background {
    pub fn start(folder: &Folder, arguments: &str) -> Self {
        Self::of(folder, folder.command(arguments))
    }

    pub fn of(folder: &Folder, mut command: Command) -> Self {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        let log = folder.path(&format!("{}.log", COUNT.fetch_add(1, Ordering::Relaxed)));
        let file = File::create(&log).unwrap();
        command.stdin(Stdio::piped()).stdout(file.try_clone().unwrap()).stderr(file);
        Background { process: command.spawn().unwrap(), log }
    }

    pub fn input(&mut self) -> ChildStdin {
        self.process.stdin.take().unwrap()
    }

    pub fn output(&self) -> String {
        String::from_utf8_lossy(&std::fs::read(&self.log).unwrap()).into_owned()
    }

    #[track_caller]
    pub fn says(&self, words: &str) -> &Self {
        wait_until(
            || self.output().contains(words),
            || format!("{words:?} is not in:\n{}", self.output()),
        );
        self
    }

    #[track_caller]
    pub fn ends(mut self) -> String {
        let status = self.process.wait().unwrap();
        assert!(
            status.success() && !self.output().contains("panicked"),
            "{status}: {}",
            self.output()
        );
        self.output()
    }

    /// Gives a path as the process sees it, through its own mounts.
    pub fn own_view_of(&self, path: &Path) -> PathBuf {
        format!("/proc/{}/root{}", self.process.id(), path.display()).into()
    }

    pub fn signal(&self, name: &str) {
        Command::new("sh")
            .args(["-c", &format!("kill -{name} {}", self.process.id())])
            .status()
            .unwrap();
    }

    /// Sends SIGTERM, or under Wine the signal that it turns into Ctrl-C.
    #[track_caller]
    pub fn stop(self) -> String {
        self.signal(if windows_program().is_some() { "INT" } else { "TERM" });
        self.ends()
    }

    /// Gives the query that makes a request the operator's.
    pub fn operators_token(&self) -> String {
        let output = self.says("?token=").output();
        format!("token={}", output.rsplit("?token=").next().unwrap().lines().next().unwrap())
    }

    pub fn page(&self) -> Page {
        let output = self.says("Open http").output();
        Page { url: output.lines().find_map(|line| line.strip_prefix("Open ")).unwrap().to_owned() }
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        _ = self.process.kill();
        self.process.wait().unwrap();
    }
}

pub struct Page {
    pub url: String,
}

impl Page {
    pub fn address(&self) -> &str {
        self.url.split('/').nth(2).unwrap()
    }

    /// The status, the headers and the body.
    pub fn ask(&self, request: &str, headers: &[&str], body: &str) -> (u16, String, Vec<u8>) {
        let host = if headers.iter().any(|header| header.starts_with("Host")) {
            String::new()
        } else {
            format!("Host: {}\r\n", self.address())
        };
        let headers: String = headers.iter().flat_map(|header| [header, "\r\n"]).collect();
        let (mut stream, mut answer) = (TcpStream::connect(self.address()).unwrap(), Vec::new());
        let whole = format!(
            "{request} HTTP/1.0\r\n{host}{headers}Content-Length: {}\r\n\r\n{body}",
            body.len()
        );
        stream.write_all(whole.as_bytes()).unwrap();
        _ = stream.read_to_end(&mut answer);
        let (head, body) =
            answer.split_at(answer.windows(4).position(|bytes| bytes == b"\r\n\r\n").unwrap() + 4);
        let head = String::from_utf8(head.to_vec()).unwrap();
        (head[9..12].parse().unwrap(), head, body.to_vec())
    }

    pub fn json(&self, path: &str) -> Value {
        serde_json::from_slice(&self.ask(&format!("GET {path}"), &[], "").2).unwrap()
    }

    #[track_caller]
    pub fn post(&self, path: &str, body: &Value) -> Value {
        let (status, _, answer) = self.ask(
            &format!("POST {path}"),
            &["Content-Type: application/json"],
            &body.to_string(),
        );
        assert_eq!(status, 200, "{}", String::from_utf8_lossy(&answer));
        serde_json::from_slice(&answer).unwrap()
    }

    /// Such as `/api/missions/UID`.
    pub fn first_mission(&self) -> String {
        format!("/api/missions/{}", self.json("/api/alerts")["alerts"][0]["uid"].as_str().unwrap())
    }

    /// Sends a verdict or a note for an alert of the first mission.
    #[track_caller]
    pub fn judge(&self, alert_id: u64, change: Value) {
        let request = format!("POST {}/alerts/{alert_id}/verdict", self.first_mission());
        let (status, _, words) =
            self.ask(&request, &["Content-Type: application/json"], &change.to_string());
        assert_eq!(status, 204, "{}", String::from_utf8_lossy(&words));
    }

    /// False if there is no browser to use.
    pub fn browse(&self, folder: &Folder, scenario: &str) -> bool {
        program("chromium")
            .and_then(|_| peer("use_review_page.py"))
            .map(|browser| folder.tool(browser, &format!("{scenario} {}", self.url)))
            .is_some()
    }
}
