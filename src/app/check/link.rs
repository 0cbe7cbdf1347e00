//! Listens to the autopilot, and sends a marked alert all the way to the ground.

use std::sync::Arc;

use anyhow::{Result, anyhow, bail};
use parking_lot::Mutex;

use super::findings::{CheckResult, judge_autopilot};
use crate::domain::{Alert, Delivery, Label, PictureSize, Run, Sighting, now_s, uptime_s};
use crate::imaging::{SCENE, alert_crop, scene_people};
use crate::input::footage::read_picture;
use crate::input::pose::Autopilot;
use crate::link::{
    Connection, Finding, LinkSettings, Outbox, Radio, RadioLoop, RadioPicture, Status, StoreRequest,
};

/// The check waits this long for the autopilot's first heartbeat, which says whose the alert is.
const LISTENING_S: f64 = 1.5;
const ANSWER_S: f64 = 8.0;
/// Once the ground has answered, the check waits this long for the picture too.
const PICTURE_S: f64 = 40.0;
/// A ground of an earlier release never asks for the report.
const ASKED_WITHIN_S: f64 = 4.0;
const REPORT_S: f64 = 30.0;

/// Sends the whole check to the ground's page, if a ground is listening.
pub fn send_report(mut radio_loop: RadioLoop, findings: Vec<Finding>, jpeg: Vec<u8>) {
    let start_s = uptime_s();
    radio_loop.outbox.offer_check(findings, jpeg);
    radio_loop.run(|RadioLoop { outbox, .. }, time_s| {
        let patience_s = if outbox.check.is_on_its_way(time_s) { REPORT_S } else { ASKED_WITHIN_S };
        (outbox.check.has_arrived
            || !outbox.hears_receiver(time_s)
            || time_s > start_s + patience_s)
            .then_some(())
    });
}

/// Gives the results for the autopilot and for the alert, and the link as it is left.
pub fn check_link(
    connection: Connection,
    settings: &LinkSettings,
    autopilot: Autopilot,
) -> Result<([Result<CheckResult>; 2], RadioLoop)> {
    let (alert, picture) = test_alert()?;
    let (run, start_s, shared) = (Run::random(), uptime_s(), Arc::new(Mutex::new(autopilot)));
    let mut outbox = Outbox::new(settings, run, start_s);
    outbox.set_status(Status::default());
    let (mut raised_s, mut has_station) = (None, false);
    let mut radio_loop = RadioLoop::new(Radio::start(connection), outbox, Some(shared.clone()));
    let results = radio_loop.run(|RadioLoop { radio, outbox, .. }, time_s| {
        let autopilot = shared.lock();
        if raised_s.is_none() && (autopilot.is_heard(time_s) || time_s > start_s + LISTENING_S) {
            outbox.raise(run, &alert, Some(now_s()), Delivery::default());
            raised_s = Some(time_s);
        }
        if let Some(StoreRequest::Picture(id, size)) = outbox.next_request() {
            outbox.supply(id, size, Some(picture.clone()));
        }
        has_station |= outbox.hears_station(time_s);
        let waited_s = time_s - raised_s?;
        if let Some(trouble) = radio.trouble() {
            let remedy = "check `link.url`, and for a serial port the group `dialout`";
            return (waited_s > LISTENING_S)
                .then(|| [(); 2].map(|()| Err(anyhow!("{trouble}; {remedy}"))));
        }
        let awaits_picture = outbox.alerts_waiting() == 0 && !outbox.is_delivered();
        let is_done = outbox.is_delivered() && autopilot.is_quick(time_s) && waited_s > LISTENING_S
            || waited_s > if awaits_picture { PICTURE_S } else { ANSWER_S };
        is_done.then(|| [judge_autopilot(&autopilot, time_s), judge_alert(outbox, has_station)])
    });
    Ok((results, radio_loop))
}

/// It has no position, so that it can put no pin on anyone's map.
fn test_alert() -> Result<(Alert, RadioPicture)> {
    let bbox = scene_people()?[0];
    let crop = alert_crop(&read_picture(SCENE)?.picture, bbox)?;
    let best = Sighting {
        frame: "NOT A PERSON".into(),
        label: Label::Test,
        bbox,
        peak: 0.0,
        appearance: None,
        has_colour: false,
        warmest_c: None,
        camera: None,
        position: Err(String::new()),
    };
    Ok((Alert::first(1, best), RadioPicture::fitted(bbox, &crop, PictureSize::Thumbnail)?))
}

fn judge_alert(outbox: &Outbox, has_station: bool) -> Result<CheckResult> {
    const SENT: &str = "TEST #1 was sent";
    // An autopilot takes unsigned messages on some ports, so only a missing answer shows the trouble.
    if let Some(trouble) = outbox.signing_trouble().filter(|_| outbox.alerts_waiting() > 0) {
        bail!(trouble);
    }
    match (outbox.is_delivered(), outbox.alerts_waiting()) {
        (true, _) => Ok(CheckResult::Good(format!(
            "{SENT}, and `sarspot ground` stored it with its picture"
        ))),
        (false, 0) => bail!(
            "{SENT} and stored, but its picture did not get through; check the antennas, or lower `link.bytes_per_s`"
        ),
        _ if has_station => Ok(CheckResult::Doubtful(format!(
            "{SENT}; look for it in the ground station. No `sarspot ground` answered, so there will be no pictures; start it, with the same key"
        ))),
        _ => bail!(
            "{SENT}, but nothing on the ground answers; start the ground station and `sarspot ground`, with the same key, and check the forwarding"
        ),
    }
}
