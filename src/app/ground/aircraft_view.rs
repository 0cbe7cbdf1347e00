//! What the page shows of one aircraft.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::last_heard::SILENT;
use crate::app::page::{AircraftView, CheckView};
use crate::link::{ColourWish, Contact, Point};

/// Four statuses in a row have then been lost.
pub const SILENT_S: f64 = 8.5;

pub fn view_of(contact: &Contact, colour_wishes: Vec<ColourWish>, now_s: f64) -> AircraftView {
    let status = contact.status.clone().unwrap_or_default();
    let is_silent = now_s - contact.heard_s > SILENT_S && !status.has_ended;
    let silent = is_silent.then(|| SILENT.to_owned());
    AircraftView {
        system: contact.system,
        heard_s_ago: (now_s - contact.heard_s).floor(),
        is_silent,
        has_ended: status.has_ended,
        troubles: silent.into_iter().chain(status.faults.iter().map(ToString::to_string)).collect(),
        place: status.place.and_then(Point::place),
        above_launch_m: status.above_launch_m,
        fps: (status.frame_period_ms > 0).then(|| 1e3 / f64::from(status.frame_period_ms)),
        frames_searched: status.frames_searched,
        frames_skipped: status.frames_skipped,
        alerts_waiting: status.alerts_waiting,
        alerts_held: status.alerts_held,
        colours: status.colours,
        colour_wishes,
        check: contact.check.as_ref().map(|(report, came_s)| CheckView {
            findings: report.findings.clone(),
            jpeg_base64: BASE64_STANDARD.encode(&report.jpeg),
            age_s: (now_s - came_s).floor(),
        }),
        awaits_check: contact.awaits_check(),
    }
}
