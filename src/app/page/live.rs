//! What `sarspot ground` or `watch` shares with the page, beyond what is stored.

use std::sync::Arc;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::live_picture::LivePicture;
use crate::domain::uptime_s;
use crate::geo::LatLon;
use crate::link::{ColourWish, Colours, Finding, Request};

/// The view is renewed at least four times a second.
const STALE_S: f64 = 3.0;
const MOST_REQUESTS: usize = 512;

#[derive(Default)]
pub struct Live {
    state: Mutex<State>,
    picture: Mutex<Option<(u64, Arc<LivePicture>)>>,
}

#[derive(Default)]
struct State {
    view: LiveView,
    shown_s: f64,
    /// The radio has not taken these yet.
    requests: Vec<Request>,
}

impl Live {
    pub fn show(&self, view: LiveView) {
        let mut state = self.state.lock();
        (state.view, state.shown_s) = (view, uptime_s());
    }

    pub fn ask(&self, request: Request) {
        let requests = &mut self.state.lock().requests;
        if requests.len() < MOST_REQUESTS {
            requests.push(request);
        }
    }

    pub fn take_requests(&self) -> Vec<Request> {
        std::mem::take(&mut self.state.lock().requests)
    }

    pub fn show_picture(&self, picture: LivePicture) {
        let mut shown = self.picture.lock();
        *shown = Some((shown.as_ref().map_or(1, |(number, _)| number + 1), Arc::new(picture)));
    }

    /// It comes with a number that rises with each new one.
    pub fn picture(&self) -> Option<(u64, Arc<LivePicture>)> {
        self.picture.lock().clone()
    }

    /// If the ground has hung, what it last showed must not pass for how things are.
    pub fn view(&self) -> LiveView {
        let state = self.state.lock();
        let age_s = uptime_s() - state.shown_s;
        if age_s < STALE_S {
            return state.view.clone();
        }
        let stream = state.view.stream.as_ref().map(|_| StreamView::default());
        let command = if stream.is_some() { "watch" } else { "ground" };
        let warning = format!(
            "sarspot {command} HAS HUNG for {age_s:.0} s, so no alert can arrive. Check its disk, and start it again."
        );
        LiveView {
            has_radio: stream.is_none(),
            warnings: vec![warning],
            stream,
            ..LiveView::default()
        }
    }
}

/// The aircraft and the links, as the page takes them.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct LiveView {
    /// Alerts are awaited from aircraft.
    pub has_radio: bool,
    pub aircraft: Vec<AircraftView>,
    pub warnings: Vec<String>,
    /// Each larger picture that is on its way is here, by its flight's uid and its alert's id.
    pub asked_for: Vec<(String, u32)>,
    /// The aircraft has said that it has no larger picture of these.
    pub refused: Vec<(String, u32)>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stream: Option<StreamView>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct StreamView {
    pub is_running: bool,
    /// A controller may send its stream to any of these.
    pub addresses: Vec<String>,
    pub frames_searched: u32,
    pub frames_skipped: u64,
    pub fps: Option<f64>,
    /// The searched picture is this much older than one that came as quickly as any has.
    pub behind_s: f64,
    pub troubles: Vec<String>,
}

impl LiveView {
    /// Lists all that is wrong. An aircraft's troubles go by its system id.
    pub fn troubles(self) -> Vec<String> {
        let on_board = self.aircraft.iter().flat_map(|view| {
            view.troubles.iter().map(|words| format!("aircraft {}: {words}", view.system))
        });
        on_board
            .chain(self.warnings)
            .chain(self.stream.into_iter().flat_map(|stream| stream.troubles))
            .collect()
    }

    pub fn with(mut self, other: LiveView) -> Self {
        self.aircraft.extend(other.aircraft);
        self.warnings.extend(other.warnings);
        self.asked_for.extend(other.asked_for);
        self.refused.extend(other.refused);
        LiveView {
            stream: self.stream.or(other.stream),
            has_radio: self.has_radio || other.has_radio,
            ..self
        }
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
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
    /// An aircraft of an earlier release does not say, and cannot be given any.
    pub colours: Option<Colours>,
    /// It has not shown these changes yet.
    pub colour_wishes: Vec<ColourWish>,
    pub check: Option<CheckView>,
    pub awaits_check: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct CheckView {
    pub findings: Vec<Finding>,
    pub jpeg_base64: String,
    pub age_s: f64,
}
