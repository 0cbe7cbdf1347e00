//! Picks our aircraft's messages out of ground stations' logs, and takes the radio's delay off them.

use std::collections::BTreeSet;

use anyhow::{Result, bail};

use crate::input::pose::pose_messages::{Message, StampedMessage};

/// Short enough that the two clocks do not drift apart within it.
const DELAY_WINDOW: usize = 64;
/// A larger difference is a reboot or a clock being set, and not a slow radio.
const MAX_DELAY_S: f64 = 5.0;

/// `system` says which aircraft, if the logs hold several.
pub fn of_own_aircraft(
    mut records: Vec<StampedMessage>,
    system: Option<u8>,
) -> Result<Vec<StampedMessage>> {
    let positioned = records.iter().filter(|record| matches!(record.message, Message::Position(_)));
    let systems: BTreeSet<u8> = positioned.map(|record| record.system).collect();
    let Some(&system) =
        systems.iter().find(|&&heard| system.map_or(systems.len() == 1, |wanted| wanted == heard))
    else {
        bail!(
            "the log has positions from the MAVLink systems {systems:?}; say which carried the camera, with --tlog-system"
        );
    };
    records.retain(|record| record.system == system);
    // The autopilot is the component whose heartbeat says so, or else the one that gives positions.
    let first =
        |is_kind: fn(&Message) -> bool| records.iter().find(|record| is_kind(&record.message));
    let autopilot = first(|record| matches!(record, Message::Heartbeat(_)))
        .or_else(|| first(|record| matches!(record, Message::Position(_))))
        .map(|record| record.component);
    records.retain(|record| record.is_believed(autopilot));
    remove_radio_delay(&mut records);
    Ok(records)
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
