//! `sarspot ground`: receives from any number of aircraft, stores, acknowledges, and keeps the page live.

mod cot;
mod last_heard;
mod received_flights;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use crate::app::review::{AircraftView, Live, LiveView};
use crate::domain::{Alert, Run, Timer, uptime_s};
use crate::geo::SearchArea;
use crate::link::{AlertKey, Connection, Contact, Inbox, LinkSettings, LinkUrl, Point, Radio};
use crate::mission::store::lock_ground_folder;
use last_heard::{LastHeard, SILENT};
pub use received_flights::ReceivedFlights;

/// Four statuses in a row have then been lost.
const SILENT_S: f64 = 8.5;
const SHOWN_EVERY_S: f64 = 0.25;

pub struct GroundLoop {
    folder: PathBuf,
    flights: ReceivedFlights,
    links: Vec<(Radio, Inbox)>,
    last_heard: LastHeard,
    pub live: Arc<Live>,
    /// What was last logged.
    warnings: Vec<String>,
    _lock: File,
}

impl GroundLoop {
    /// `on_alert` is called once for each alert, with its flight's name.
    pub fn open(
        folder: &Path,
        connections: Vec<Connection>,
        settings: &LinkSettings,
        on_alert: fn(&str, &Alert),
    ) -> Result<Self> {
        let lock = lock_ground_folder(folder)?;
        let link = |connection| {
            (Radio::start(connection), Inbox::new(settings, Run::random(), uptime_s()))
        };
        Ok(GroundLoop {
            folder: folder.to_owned(),
            flights: ReceivedFlights::open(folder, on_alert)?,
            links: connections.into_iter().map(link).collect(),
            last_heard: LastHeard::read(folder),
            live: Arc::default(),
            warnings: Vec::new(),
            _lock: lock,
        })
    }

    /// The missions of flights that are heard from now on keep these.
    pub fn set_areas(&mut self, areas: Vec<SearchArea>) {
        self.flights.areas = areas;
    }

    /// From now on, on a thread of its own.
    pub fn feed_cursor_on_target(&self, url: &LinkUrl) {
        let (folder, connection) = (self.folder.clone(), Connection::to(url));
        std::thread::spawn(move || cot::feed(folder, connection));
    }

    /// How many aircraft are heard, and what is wrong.
    pub fn condition(&self) -> String {
        let is_heard = |contact: &&Contact| uptime_s() - contact.heard_s <= SILENT_S;
        let heard = format!("{} aircraft heard", self.aircraft().iter().filter(is_heard).count());
        let links = self.links.iter().filter_map(|(radio, _)| radio.trouble());
        let all = [heard].into_iter().chain(self.warnings.iter().cloned()).chain(links);
        all.collect::<Vec<_>>().join(" | ")
    }

    /// `is_over` is asked after each round of the links.
    pub fn run_until(mut self, mut is_over: impl FnMut(&Self) -> bool) {
        let mut shown = Timer::default();
        while !is_over(&self) {
            let asked = std::mem::take(&mut self.live.state.lock().asked);
            for (radio, inbox) in &mut self.links {
                asked.iter().for_each(|&key| inbox.ask_for_larger(key));
                radio.receive(|heard_s, packet| inbox.receive(heard_s, &packet, &mut self.flights));
                radio.send(|| inbox.poll(uptime_s(), &self.flights));
            }
            if shown.is_due(uptime_s(), SHOWN_EVERY_S) {
                self.show(uptime_s());
            }
        }
    }

    fn show(&mut self, now_s: f64) {
        let contacts = self.aircraft();
        let aircraft =
            self.last_heard.added_to(contacts.iter().map(|own| view_of(own, now_s)).collect());
        let mut warnings: Vec<String> = self.flights.trouble.iter().cloned().collect();
        warnings.extend(shared_ids(&contacts, now_s).map(|system| format!("Aircraft {system} is TWO AIRCRAFT with one system id, so their poses and texts may mix. Give each autopilot its own.")));
        for (radio, inbox) in &self.links {
            warnings.extend(inbox.strangers(now_s).map(|system| format!("Aircraft {system} is REFUSED: its key is not this ground's. Give both the same.")));
            warnings.extend(inbox.unreached(now_s).map(|system| format!("Aircraft {system} CANNOT HEAR this ground, so pictures and retries wait. Forward MAVLink both ways.")));
            warnings.extend(radio.trouble());
        }
        let of_aircraft = aircraft.iter().flat_map(|own| {
            own.troubles.iter().map(|trouble| format!("aircraft {}: {trouble}", own.system))
        });
        let logged: Vec<String> = warnings
            .iter()
            .filter(|warning| warning.starts_with("Aircraft"))
            .cloned()
            .chain(of_aircraft)
            .collect();
        logged
            .iter()
            .filter(|warning| !self.warnings.contains(warning))
            .for_each(|warning| tracing::warn!("{warning}"));

        let named = |key: AlertKey| Some((self.flights.uid(key.run)?.to_owned(), key.id));
        let inboxes = || self.links.iter().map(|(_, inbox)| inbox);
        let asked_for = inboxes().flat_map(Inbox::requests).filter_map(named).collect();
        let refused = inboxes().flat_map(Inbox::unmet_requests).filter_map(named).collect();
        let mut state = self.live.state.lock();
        (state.view, state.changes, state.shown_s) = (
            LiveView { aircraft, warnings, asked_for, refused, stream: None },
            self.flights.changes,
            now_s,
        );
        self.warnings = logged;
    }

    /// A run that another of the same aircraft has followed is over, and not silent.
    fn aircraft(&self) -> Vec<Contact> {
        let mut aircraft: Vec<Contact> = Vec::new();
        for (_, inbox) in &self.links {
            let is_over = |own: &Contact| {
                inbox
                    .contacts()
                    .any(|later| later.system == own.system && later.first_heard_s > own.heard_s)
            };
            aircraft.extend(inbox.contacts().filter(|own| !is_over(own)).cloned());
        }
        // One aircraft may be heard on two links.
        aircraft.sort_by(|a, b| {
            (a.system, a.run).cmp(&(b.system, b.run)).then(b.heard_s.total_cmp(&a.heard_s))
        });
        aircraft.dedup_by_key(|contact| contact.run);
        aircraft
    }
}

/// Two runs of one aircraft follow each other, so two that are heard at once are two aircraft.
fn shared_ids(contacts: &[Contact], now_s: f64) -> impl Iterator<Item = u8> {
    let overlap_s =
        |a: &Contact, b: &Contact| a.heard_s.min(b.heard_s) - a.first_heard_s.max(b.first_heard_s);
    let are_both_heard = move |pair: &[Contact]| {
        overlap_s(&pair[0], &pair[1]) > 1.0
            && pair.iter().all(|own| now_s - own.heard_s <= SILENT_S)
    };
    let systems = contacts.chunk_by(|a, b| a.system == b.system);
    systems.filter(move |runs| runs.windows(2).any(are_both_heard)).map(|runs| runs[0].system)
}

fn view_of(contact: &Contact, now_s: f64) -> AircraftView {
    let status = contact.status.clone().unwrap_or_default();
    let is_silent = now_s - contact.heard_s > SILENT_S && !status.has_ended;
    let silent = is_silent.then(|| SILENT.to_owned());
    AircraftView {
        system: contact.system,
        heard_s_ago: (now_s - contact.heard_s).floor(),
        is_silent,
        has_ended: status.has_ended,
        troubles: silent.into_iter().chain(status.faults.iter().map(ToString::to_string)).collect(),
        place: status.place.and_then(Point::place),
        above_launch_m: status.above_launch_m,
        fps: (status.frame_period_ms > 0).then(|| 1e3 / f64::from(status.frame_period_ms)),
        frames_searched: status.frames_searched,
        frames_skipped: status.frames_skipped,
        alerts_waiting: status.alerts_waiting,
        alerts_held: status.alerts_held,
    }
}
