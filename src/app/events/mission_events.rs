//! What has changed among a mission's alerts since it was last asked.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use serde_json::{Value, json};

use crate::mission::export::ranked_alerts;
use crate::mission::store::{ChangeWatch, FieldState, Mission, Verdict, mission_folder_of};

/// An alert's last events said this.
#[derive(Clone, PartialEq)]
struct Told {
    pin: (String, [Option<f64>; 3]),
    judgement: (Verdict, String, FieldState),
}

pub struct MissionEvents {
    folder: PathBuf,
    watch: ChangeWatch,
    /// The mission had changed this often when it was last read.
    read_at: Option<u64>,
    last_untold_id: usize,
    /// They go by their flight's uid and their id.
    told: BTreeMap<(String, usize), Told>,
}

impl MissionEvents {
    pub fn new(folder: PathBuf, last_untold_id: usize) -> Self {
        let folder = mission_folder_of(&folder);
        let watch = ChangeWatch::new(vec![folder.clone()]);
        MissionEvents { folder, watch, read_at: None, last_untold_id, told: BTreeMap::new() }
    }

    /// Every alert will be told again.
    pub fn forget(&mut self) {
        (self.read_at, self.told) = Default::default();
    }

    /// The strongest alert comes first.
    pub fn changes(&mut self) -> Result<Vec<Value>> {
        let count = Some(self.watch.count()?);
        if count == self.read_at {
            return Ok(Vec::new());
        }
        let flights = Mission::open(std::slice::from_ref(&self.folder))?.flights;
        let alerts = ranked_alerts(&flights)?;
        let (mut before, mut events) = (std::mem::take(&mut self.told), Vec::new());
        for alert in alerts {
            let (uid, id) = (&flights[alert.flight_index].uid, alert.id);
            let now = Told {
                pin: (alert.title.clone(), [alert.lat, alert.lon, alert.radius_m]),
                judgement: (alert.verdict, alert.note.clone(), alert.field_state),
            };
            let then = before
                .remove(&(uid.clone(), id))
                .or((id <= self.last_untold_id).then(|| now.clone()));
            let event = |name: &str| {
                let mut event = json!(alert);
                (event["event"], event["uid"]) = (json!(name), json!(uid));
                (event["field_state"], event["is_stored"]) =
                    (json!(alert.field_state), json!(true));
                event
            };
            let unjudged = (Verdict::Unreviewed, String::new(), FieldState::None);
            events.extend(
                then.as_ref().is_none_or(|then| then.pin != now.pin).then(|| event("alert")),
            );
            events.extend(
                (then.map_or(unjudged, |then| then.judgement) != now.judgement)
                    .then(|| event("verdict")),
            );
            self.told.insert((uid.clone(), id), now);
        }
        // A flight that has gone was put aside with its search, and its alerts still stand.
        before.retain(|(uid, _), _| flights.iter().any(|flight| flight.uid == *uid));
        let merged = |((uid, id), told): (_, Told)| json!({ "event": "merged", "title": told.pin.0, "uid": uid, "id": id });
        events.extend(before.into_iter().map(merged));
        (self.read_at, self.last_untold_id) = (count, 0);
        Ok(events)
    }
}
