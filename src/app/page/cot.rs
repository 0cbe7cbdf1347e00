//! Feeds the alerts to TAK as Cursor-on-Target: each when it changes, and all now and then. A dismissed one is removed.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;

use crate::domain::{Timer, uptime_s};
use crate::link::Connection;
use crate::mission::export::{Only, RankedAlert, events, ranked_alerts, removals};
use crate::mission::store::{ChangeWatch, Mission};

const LOOK_EVERY: Duration = Duration::from_secs(1);
/// Nothing is acknowledged, and a device may join late.
const ALL_AGAIN_S: f64 = 60.0;

struct Feed {
    folders: Vec<PathBuf>,
    connection: Connection,
    changes: ChangeWatch,
    /// The mission had changed this often when all its alerts had gone.
    sent_at: Option<u64>,
    /// Each alert goes by its flight's uid and its id, and was last sent as this.
    sent: HashMap<(String, usize), String>,
}

/// `open_folders` gives the missions that the page has open, for as long as there is a page.
pub fn feed(open_folders: impl Fn() -> Option<Vec<PathBuf>>, connection: Connection) {
    let (folders, mut all_sent) = (Vec::new(), Timer::default());
    let changes = ChangeWatch::new(folders.clone());
    let mut feed = Feed { folders, connection, changes, sent_at: None, sent: HashMap::new() };
    while let Some(folders) = open_folders() {
        if folders != feed.folders {
            (feed.changes, feed.folders) = (ChangeWatch::new(folders.clone()), folders);
            feed.forget();
        }
        // A server talks too, and reading is how its leaving shows.
        (0..16).all(|_| matches!(feed.connection.receive(&mut [0; 8192]), Some(1..)));
        if feed.connection.trouble().is_some() || all_sent.is_due(uptime_s(), ALL_AGAIN_S) {
            feed.forget();
        }
        if feed.connection.trouble().is_none()
            && let Err(error) = feed.send_changes()
        {
            tracing::debug!("no Cursor-on-Target this time: {error:#}");
        }
        std::thread::sleep(LOOK_EVERY);
    }
}

impl Feed {
    fn forget(&mut self) {
        self.sent.clear();
        self.sent_at = None;
    }

    fn send_changes(&mut self) -> Result<()> {
        let changes = Some(self.changes.count()?);
        if self.sent_at == changes {
            return Ok(());
        }
        let mission = Mission::open(&self.folders)?;
        let has_changed = |alert: &RankedAlert| {
            let (place, remarks) =
                ((alert.lat, alert.lon, alert.radius_m), alert.exported_remarks());
            let now = format!("{:?}", (place, alert.verdict, &alert.note, remarks));
            let key = (mission.flights[alert.flight_index].uid.clone(), alert.id);
            self.sent.insert(key, now.clone()) != Some(now)
        };
        let changed = ranked_alerts(&mission.flights)?.into_iter().filter(has_changed);
        let (open, dismissed): (Vec<_>, Vec<_>) = changed.partition(|alert| Only::Open.has(alert));
        let lines = events(&open, &mission, &[])? + &removals(&dismissed, &mission)?;
        self.sent_at = changes;
        if !lines.split_inclusive('\n').all(|event| self.connection.send(event.as_bytes())) {
            self.forget();
        }
        Ok(())
    }
}
