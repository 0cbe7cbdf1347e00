//! `sarspot watch`: searches a live stream on the laptop, and shows it on the page.
//!
//! It has a flight's loops up to the alert writer. In place of the radio loop, `StatusLoop` tells the
//! page how things stand. A link is only listened to, and asked for poses.

mod status_loop;
mod stream_key;

use std::sync::Arc;

use super::fly::{Flight, Flying, Searching, start_camera};
use super::review::{Live, LivePicture};
use crate::domain::{Run, uptime_s};
use crate::input::stream::Stream;
use crate::link::{Connection, Outbox, Radio, RadioLoop};
use status_loop::StatusLoop;
pub use status_loop::addresses_for;
pub use stream_key::StreamKey;

/// The video has every frame, so only enough are kept as pictures to look through.
const RECORDING_PERIOD_S: f64 = 2.0;

pub fn start(
    mut flight: Flight,
    stream: Stream,
    link: Option<Connection>,
    live: Arc<Live>,
) -> Flying {
    flight.models.usual.expect_overlay();
    let (origin, state, delay_s) =
        (stream.settings().origin.clone(), stream.state.clone(), stream.settings().delay_s);
    let camera = start_camera(Box::new(stream), flight.least_period_s(), Arc::default());
    let outbox = Outbox::new(&flight.link, Run::random(), uptime_s());
    let Searching { mut search, alert_writer, autopilot, for_radio, to_store } = flight.searching();
    let link = link
        .map(|own| (RadioLoop::new(Radio::start(own), outbox, Some(autopilot.clone())), autopilot));
    search.searcher.autopilot.take_if(|_| link.is_none());
    search.chooser.iter_mut().for_each(|own| own.least_period_s = RECORDING_PERIOD_S);
    // Spare looks would delay the live picture.
    search.is_paced = false;
    let page = live.clone();
    search.on_searched = Some(Box::new(move |frame, searched, condition| {
        page.show_picture(LivePicture::new(
            frame,
            searched,
            uptime_s() - condition.captured_s - delay_s,
        ));
    }));
    let mut status =
        StatusLoop::new(origin, state, camera.state.clone(), search.health.clone(), link, live);
    camera.start_rest(search, alert_writer, move || {
        // The alert writer ends if either of its channels to a radio closes.
        let _requests = &to_store;
        status.turn();
        for_radio.try_iter().for_each(drop);
        !for_radio.try_recv().is_err_and(|error| error.is_disconnected())
    })
}
