//! The camera's poses from MAVLink logs, on the logs' own clock.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};

use super::flight_log::FlightLog;
use super::mount::{Gimbals, Mount};
use super::pose_messages::{Message, StampedMessage};
use super::streams::poses;
use super::tlog_records::read_records;

/// A day of telemetry at a radio's full rate is about 500 MiB.
const MAX_MIB: u64 = 2048;
/// Short enough that the two clocks do not drift apart within it.
const DELAY_WINDOW: usize = 64;
/// A larger difference is a reboot or a clock being set, and not a slow radio.
const MAX_DELAY_S: f64 = 5.0;

/// `system` says which aircraft, if the logs hold several.
pub fn read_tlog(paths: &[PathBuf], system: Option<u8>, mount: Mount) -> Result<FlightLog> {
    let (mut records, mut damage) = (Vec::new(), Vec::new());
    for path in paths {
        let read = || {
            ensure!(
                path.metadata()?.len() <= MAX_MIB << 20,
                "it is over the limit of {MAX_MIB} MiB"
            );
            Ok(read_records(&std::fs::read(path)?))
        };
        let (own, lost_bytes) =
            read().with_context(|| format!("cannot read the log {}", path.display()))?;
        let has_positions = own.iter().any(|record| matches!(record.message, Message::Position(_)));
        ensure!(
            has_positions,
            "{} holds no positions; give the .tlog that the ground station wrote during the flight",
            path.display()
        );
        damage.extend((lost_bytes > 0).then(|| {
            format!(
                "{} is cut off or damaged: {lost_bytes} bytes are part of no message",
                path.display()
            )
        }));
        records.extend(own);
    }
    let positioned = records.iter().filter(|record| matches!(record.message, Message::Position(_)));
    let systems: BTreeSet<u8> = positioned.map(|record| record.system).collect();
    let Some(&system) =
        systems.iter().find(|&&own| system.map_or(systems.len() == 1, |wanted| wanted == own))
    else {
        bail!(
            "the log has positions from the MAVLink systems {systems:?}; say which carried the camera, with --tlog-system"
        );
    };
    records.retain(|record| record.system == system);
    // The autopilot is the component whose heartbeat says so, or else the one that gives positions.
    let first = |is_kind: fn(&Message) -> bool| records.iter().find(|own| is_kind(&own.message));
    let autopilot = first(|own| matches!(own, Message::Heartbeat(_)))
        .or_else(|| first(|own| matches!(own, Message::Position(_))))
        .map(|own| own.component);
    records.retain(|record| record.is_believed(autopilot));
    if let Mount::Fixed(_) | Mount::Level(_) | Mount::Gimbal(..) = mount {
        Gimbals::of(&records).doubt(mount).inspect(|doubt| tracing::warn!("{doubt}"));
    }
    remove_radio_delay(&mut records);
    Ok(FlightLog {
        poses: poses(&records, mount),
        damage: Some(damage.join("; ")).filter(|text| !text.is_empty()),
    })
}

/// The radio holds messages up unevenly. The least delay nearby is the best guess at none.
fn remove_radio_delay(records: &mut [StampedMessage]) {
    let delay_s = |record: &StampedMessage| Some(record.received_s - record.sent_s?);
    for window in records.chunks_mut(DELAY_WINDOW) {
        let least_s = window.iter().filter_map(delay_s).fold(f64::INFINITY, f64::min);
        for record in window {
            record.received_s -= delay_s(record)
                .map(|delay_s| delay_s - least_s)
                .filter(|&extra_s| extra_s < MAX_DELAY_S)
                .unwrap_or(0.0);
        }
    }
}
