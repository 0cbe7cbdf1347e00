//! `sarspot watch`: a live search of a controller's stream on the laptop, shown on the page.
//!
//! It radios no alerts. A link is only listened to, and asked for poses.

mod status_loop;
mod stream_key;
mod times_loop;
mod trouble;

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::thread;

use crossbeam_channel::bounded;

use super::live::{AircraftLink, FrameCondition, LiveOptions, Outlet, Running, start_camera};
use super::page::{Live, LivePicture};
use crate::domain::{Frame, uptime_s};
use crate::input::footage::SearchedMoment;
use crate::input::stream::Stream;
use crate::pipeline::SearchedFrame;
use status_loop::StatusLoop;
pub use status_loop::addresses_for;
pub use stream_key::StreamKey;
use times_loop::TimesLoop;

/// These wait for a slow disk. With more, the page says that the recording lacks some times.
const QUEUED_SEARCHED_MOMENTS: usize = 256;

pub fn start(
    options: LiveOptions,
    stream: Stream,
    link: Option<AircraftLink>,
    page: Arc<Live>,
) -> Running {
    let (origin, state, delay_s) =
        (stream.settings().origin.clone(), stream.state.clone(), stream.settings().delay_s);
    let link = link.map(|link| link.open(options.storage.run));
    let autopilot = link.as_ref().map(|(_, autopilot)| autopilot.clone());
    let (to_times_loop, searched) = bounded(QUEUED_SEARCHED_MOMENTS);
    let times_loop = TimesLoop {
        recorded: stream.recorded.clone(),
        searched,
        autopilot: autopilot.clone(),
        launch: options.locator.surface.launch,
        stream: state.clone(),
    };
    thread::spawn(move || times_loop.run());

    let on_searched = {
        let (page, state) = (page.clone(), state.clone());
        move |frame: &Frame, searched: &SearchedFrame, condition: &FrameCondition| {
            let behind_s = uptime_s() - condition.captured_s - delay_s;
            page.show_picture(LivePicture::new(frame, searched, behind_s));
            let moment = SearchedMoment {
                stream_s: condition.captured_s + delay_s,
                lens: frame.capture.lens,
                still_for_s: searched.details.still_for_s,
                is_frozen: condition.stillness.as_ref().is_some_and(|still| still.has_moved),
            };
            if to_times_loop.try_send(moment).is_err() {
                state.lock().times_lost.start(uptime_s());
            }
        }
    };
    let camera = start_camera(Box::new(stream), options.least_period_s());
    let loops = options.into_loops(autopilot, Outlet::Screen(Box::new(on_searched)));
    let (stop, health) = (camera.stop.clone(), loops.health.clone());
    let mut status = StatusLoop::new(origin, state, camera.state.clone(), health, link, page);
    Running::start(camera, loops, move || {
        status.turn();
        !stop.load(Ordering::Relaxed)
    })
}
