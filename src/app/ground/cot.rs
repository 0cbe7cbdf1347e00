//! Feeds the alerts to TAK as Cursor-on-Target: each when it changes, and all now and then. A dismissed one is removed.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;

use crate::domain::{Timer, uptime_s};
use crate::link::Connection;
use crate::mission::export::{Only, RankedAlert, events, ranked_alerts, removals};
use crate::mission::store::FlightRecord;

const LOOK_EVERY: Duration = Duration::from_secs(1);
/// Nothing is acknowledged, and a device may join late.
const ALL_AGAIN_S: f64 = 60.0;

pub fn feed(folder: PathBuf, mut connection: Connection) {
    let (mut sent, mut all_sent) = (HashMap::new(), Timer::default());
    loop {
        // A server talks too, and reading is how its leaving shows.
        (0..16).all(|_| matches!(connection.receive(&mut [0; 8192]), Some(1..)));
        if connection.trouble().is_some() || all_sent.is_due(uptime_s(), ALL_AGAIN_S) {
            sent.clear();
        }
        if connection.trouble().is_none()
            && let Err(error) = send_changes(&folder, &mut connection, &mut sent)
        {
            tracing::debug!("no Cursor-on-Target this time: {error:#}");
        }
        std::thread::sleep(LOOK_EVERY);
    }
}

fn send_changes(
    folder: &PathBuf,
    connection: &mut Connection,
    sent: &mut HashMap<(String, usize), String>,
) -> Result<()> {
    let missions = FlightRecord::open_searches(std::slice::from_ref(folder))?;
    let has_changed = |alert: &RankedAlert| {
        let now = format!(
            "{:?}",
            (
                alert.lat,
                alert.lon,
                alert.radius_m,
                alert.verdict,
                &alert.note,
                alert.exported_remarks()
            )
        );
        sent.insert((alert.mission.clone(), alert.id), now.clone()) != Some(now)
    };
    let (open, dismissed): (Vec<_>, Vec<_>) = ranked_alerts(&missions)?
        .into_iter()
        .filter(has_changed)
        .partition(|own| Only::Open.has(own));
    if !(events(&open, &missions, &[])? + &removals(&dismissed, &missions)?)
        .split_inclusive('\n')
        .all(|event| connection.send(event.as_bytes()))
    {
        sent.clear();
    }
    Ok(())
}
