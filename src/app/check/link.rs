//! Listens to the autopilot, and sends a marked alert all the way to the ground.

use anyhow::{Result, anyhow, bail};

use super::CheckResult;
use crate::app::demo::scene_people;
use crate::app::fly::follow_autopilot;
use crate::domain::{Alert, Fault, Sighting, Timer, now_s, uptime_s};
use crate::imaging::{SCENE, alert_crop, shrink};
use crate::input::footage::read_picture;
use crate::input::pose::Autopilot;
use crate::link::{
    Connection, Delivery, LinkSettings, Outbox, PictureSize, Radio, RadioPicture, Run, Status,
    StoreRequest,
};

/// For the autopilot's first heartbeat, which says whose the alert is.
const LISTENING_S: f64 = 1.5;
const ANSWER_S: f64 = 8.0;
/// Once the ground has answered, for the picture too.
const PICTURE_S: f64 = 40.0;

/// The autopilot's finding and the alert's.
pub fn check_link(
    connection: Connection,
    settings: &LinkSettings,
    mut autopilot: Autopilot,
) -> [Result<CheckResult>; 2] {
    let (mut radio, run, start_s) = (Radio::start(connection), Run::random(), uptime_s());
    let (mut outbox, mut asked, mut has_station) =
        (Outbox::new(settings, run, start_s), Timer::default(), false);
    let (alert, picture) = match test_alert() {
        Ok(made) => made,
        Err(error) => return [Err(anyhow!("not tried")), Err(error)],
    };
    outbox.set_status(Status::default());
    let mut raised_s = None;
    loop {
        radio.receive(|heard_s, packet| {
            autopilot.receive(heard_s, &packet);
            outbox.receive(heard_s, &packet);
        });
        let time_s = uptime_s();
        follow_autopilot(time_s, &autopilot, &mut outbox, &mut asked);
        if raised_s.is_none() && (autopilot.is_heard(time_s) || time_s > start_s + LISTENING_S) {
            outbox.raise(run, &alert, Some(now_s()), Delivery::default());
            raised_s = Some(time_s);
        }
        if let Some(StoreRequest::Picture(id, size)) = outbox.next_request() {
            outbox.supply(id, size, Some(picture.clone()));
        }
        radio.send(|| outbox.poll(time_s));
        has_station |= outbox.hears_station(time_s);
        let Some(waited_s) = raised_s.map(|raised_s| time_s - raised_s) else { continue };
        let is_acknowledged = outbox.alerts_waiting() == 0;
        let is_done = outbox.is_delivered() && (autopilot.is_quick(time_s) || waited_s > ANSWER_S);
        if is_done
            || waited_s
                > if is_acknowledged && !outbox.is_delivered() { PICTURE_S } else { ANSWER_S }
            || radio.trouble().is_some() && waited_s > LISTENING_S
        {
            return match radio.trouble() {
                Some(trouble) => [(); 2].map(|()| {
                    Err(anyhow!(
                        "{trouble}; check `link.url`, and for a serial port the group `dialout`"
                    ))
                }),
                None => [judge_autopilot(&autopilot, time_s), judge_alert(&outbox, has_station)],
            };
        }
    }
}

/// It has no position, so that it can put no pin on anyone's map.
fn test_alert() -> Result<(Alert, RadioPicture)> {
    let bbox = scene_people()?[0];
    let small = shrink(
        &alert_crop(&read_picture(SCENE)?.picture, bbox)?,
        bbox,
        2.0,
        PictureSize::Thumbnail.most_jpeg_bytes(),
    )?;
    let best = Sighting {
        frame: "NOT A PERSON".into(),
        label: "test".into(),
        bbox,
        peak: 0.0,
        camera: None,
        position: Err(String::new()),
    };
    Ok((
        Alert { id: 1, best, sightings: 1, position: None },
        RadioPicture::new(bbox, small.view, small.jpeg),
    ))
}

fn judge_autopilot(autopilot: &Autopilot, time_s: f64) -> Result<CheckResult> {
    let system = autopilot.system().unwrap_or_default();
    match autopilot.fault(time_s) {
        Some(Fault::NoAutopilot) => bail!(
            "none is heard; check the wiring, the baud rate, and that its port speaks MAVLink 2"
        ),
        Some(Fault::NoFix) => {
            bail!("system {system} gives no position; wait under open sky for a GPS fix")
        }
        Some(_) => bail!(
            "system {system} gives no attitude for the camera; check that it sends ATTITUDE, and the gimbal's if there is one"
        ),
        None if autopilot.is_quick(time_s) => {
            Ok(CheckResult::Good(format!("system {system} gives position and attitude")))
        }
        None => Ok(CheckResult::Doubtful(format!(
            "system {system} gives its pose under 3 times a second, so pins will be wide; raise the port's stream rates"
        ))),
    }
}

fn judge_alert(outbox: &Outbox, has_station: bool) -> Result<CheckResult> {
    const SENT: &str = "TEST #1 was sent";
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
