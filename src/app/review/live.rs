//! What `sarspot ground` shares with the page, beyond what is stored.

use std::collections::BTreeSet;

use parking_lot::Mutex;
use serde::Serialize;

use crate::geo::LatLon;
use crate::link::AlertKey;

#[derive(Default)]
pub struct Live {
    pub state: Mutex<State>,
}

#[derive(Default)]
pub struct State {
    pub view: LiveView,
    /// This rises whenever something is stored.
    pub changes: u32,
    /// The operator has just asked for larger pictures of these.
    pub asked: BTreeSet<AlertKey>,
}

/// The aircraft and the links, as the page takes them.
#[derive(Clone, Default, Serialize)]
pub struct LiveView {
    pub aircraft: Vec<AircraftView>,
    pub warnings: Vec<String>,
    /// Each larger picture that is on its way is here, by its mission's uid and its alert's id.
    pub asked_for: Vec<(String, u32)>,
}

#[derive(Clone, Serialize)]
pub struct AircraftView {
    pub system: u8,
    pub heard_s_ago: f64,
    pub is_silent: bool,
    /// This is true for a scan that has sent all that it has.
    pub has_ended: bool,
    pub troubles: Vec<String>,
    pub place: Option<LatLon>,
    pub above_launch_m: Option<i16>,
    pub fps: Option<f64>,
    pub frames_searched: u32,
    pub frames_skipped: u32,
    pub alerts_waiting: u32,
    pub alerts_held: u32,
}
