//! Where each aircraft was last heard, kept so that a restarted ground still shows a silent one.

use std::path::{Path, PathBuf};

use crate::app::page::AircraftView;
use crate::domain::{Timer, now_s, uptime_s, write_whole};

pub const SILENT: &str = "SILENT: out of range, or switched off. Its alerts wait on board";
const FILE: &str = "last-heard.json";
const WRITTEN_EVERY_S: f64 = 2.0;
/// After this long, it is another day's flight.
const FORGOTTEN_AFTER_S: f64 = 12.0 * 3600.0;

pub struct LastHeard {
    path: PathBuf,
    /// These were heard before this start and not since. Each comes with when, in seconds since 1970.
    earlier: Vec<(AircraftView, f64)>,
    written: Timer,
}

impl LastHeard {
    pub fn read(folder: &Path) -> Self {
        let path = folder.join(FILE);
        let earlier = std::fs::read(&path).ok().and_then(|json| serde_json::from_slice(&json).ok());
        LastHeard { path, earlier: earlier.unwrap_or_default(), written: Timer::default() }
    }

    /// Adds those from before this start to the aircraft that have been `heard` since, and keeps them all.
    pub fn added_to(&mut self, mut heard: Vec<AircraftView>) -> Vec<AircraftView> {
        self.earlier.retain(|(view, heard_s)| {
            now_s() - heard_s < FORGOTTEN_AFTER_S
                && heard.iter().all(|other| other.system != view.system)
        });
        heard.extend(self.earlier.iter().map(|(view, heard_s)| AircraftView {
            heard_s_ago: (now_s() - heard_s).max(0.0).floor(),
            is_silent: true,
            troubles: vec![SILENT.to_owned()],
            colour_wishes: Vec::new(),
            check: None,
            awaits_check: false,
            ..view.clone()
        }));
        if !heard.is_empty() && self.written.is_due(uptime_s(), WRITTEN_EVERY_S) {
            let kept: Vec<_> = heard
                .iter()
                .filter(|view| !view.has_ended)
                .map(|view| (view, now_s() - view.heard_s_ago))
                .collect();
            // A disk that cannot be written is told of when an alert cannot be stored.
            _ = write_whole(&self.path, serde_json::json!(kept).to_string().as_bytes());
        }
        heard
    }
}
