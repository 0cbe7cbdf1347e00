//! `sarspot ground`: receives from any number of aircraft, stores, acknowledges, and keeps the page live.

mod aircraft_view;
mod kept_requests;
mod last_heard;
mod received_flights;
mod trouble;

use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};

use crate::app::page::{Live, LiveView};
use crate::domain::{Run, Timer, uptime_s};
use crate::link::{AlertKey, Connection, Contact, Inbox, LinkSettings, Radio, Request};
use crate::mission::store::{Mission, lock_ground};
use aircraft_view::{SILENT_S, view_of};
use kept_requests::KeptRequests;
use last_heard::LastHeard;
use received_flights::OnAlert;
pub use received_flights::ReceivedFlights;
use trouble::Trouble;

const SHOWN_EVERY_S: f64 = 0.25;

pub struct GroundLoop {
    flights: ReceivedFlights,
    links: Vec<(Radio, Inbox)>,
    last_heard: LastHeard,
    requests: KeptRequests,
    pub live: Arc<Live>,
    /// These were shown last.
    troubles: Vec<Trouble>,
    _lock: File,
}

impl GroundLoop {
    pub fn open(
        folder: &Path,
        connections: Vec<Connection>,
        settings: &LinkSettings,
        on_alert: OnAlert,
    ) -> Result<Self> {
        let failed = || format!("cannot receive into {}", folder.display());
        let folder = &Mission::open_to_add(folder).with_context(failed)?.folder().to_owned();
        let lock = lock_ground(folder).with_context(failed)?;
        let link = |connection| {
            (Radio::start(connection), Inbox::new(settings, Run::random(), uptime_s()))
        };
        let (requests, live) = (KeptRequests::read(folder), Arc::<Live>::default());
        requests.keys.iter().for_each(|&key| live.ask(Request::LargerPicture(key)));
        Ok(GroundLoop {
            flights: ReceivedFlights::open(folder, on_alert)?,
            links: connections.into_iter().map(link).collect(),
            last_heard: LastHeard::read(folder),
            requests,
            live,
            troubles: Vec::new(),
            _lock: lock,
        })
    }

    /// How many aircraft are heard, and what is wrong.
    pub fn condition(&self) -> String {
        let is_heard = |contact: &&Contact| uptime_s() - contact.heard_s <= SILENT_S;
        let heard = format!("{} aircraft heard", self.aircraft().iter().filter(is_heard).count());
        let all = [heard].into_iter().chain(self.troubles.iter().map(Trouble::to_string));
        all.collect::<Vec<_>>().join(" | ")
    }

    /// `is_over` is asked after each round of the links.
    pub fn run_until(mut self, mut is_over: impl FnMut(&Self) -> bool) {
        let mut shown = Timer::default();
        while !is_over(&self) {
            let asked = self.live.take_requests();
            for (radio, inbox) in &mut self.links {
                asked.iter().for_each(|request| inbox.ask(request.clone()));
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
        let view = |contact: &Contact| {
            // Only a link that hears the aircraft learns that a wish has been met.
            let own = |(_, inbox): &&(_, Inbox)| {
                inbox.contacts().any(|own| own.heard_s == contact.heard_s)
            };
            let wishes = self.links.iter().find(own).map(|(_, inbox)| inbox.colour_wishes(contact));
            view_of(contact, wishes.unwrap_or_default(), now_s)
        };
        let aircraft = self.last_heard.added_to(contacts.iter().map(view).collect());
        let mut troubles = Vec::from_iter(self.flights.trouble.clone().map(Trouble::Store));
        troubles.extend(shared_ids(&contacts, now_s).map(Trouble::SharedId));
        for (radio, inbox) in &self.links {
            troubles.extend(inbox.strangers(now_s).map(Trouble::OtherKey));
            troubles.extend(inbox.unreached(now_s).map(Trouble::CannotHear));
            troubles.extend(radio.trouble().map(Trouble::Link));
        }
        let warnings = troubles.iter().map(Trouble::to_string).collect();
        for view in &aircraft {
            troubles.extend(
                view.troubles.iter().map(|words| Trouble::OnBoard(view.system, words.clone())),
            );
        }
        let is_news =
            |trouble: &&Trouble| !trouble.is_logged_elsewhere() && !self.troubles.contains(trouble);
        troubles.iter().filter(is_news).for_each(|trouble| tracing::warn!("{trouble}"));

        let named = |key: AlertKey| Some((self.flights.uid(key.run)?.to_owned(), key.id));
        let inboxes = || self.links.iter().map(|(_, inbox)| inbox);
        let asked_for = inboxes().flat_map(Inbox::requests).filter_map(named).collect();
        let refused = inboxes().flat_map(Inbox::unmet_requests).filter_map(named).collect();
        self.live.show(LiveView {
            has_radio: true,
            aircraft,
            warnings,
            asked_for,
            refused,
            stream: None,
        });
        self.requests.keep(inboxes().flat_map(Inbox::requests).collect());
        self.troubles = troubles;
    }

    /// A run that another of the same aircraft has followed is over, and not silent.
    fn aircraft(&self) -> Vec<Contact> {
        let mut aircraft: Vec<Contact> = Vec::new();
        for (_, inbox) in &self.links {
            let is_over = |run: &Contact| {
                inbox
                    .contacts()
                    .any(|later| later.system == run.system && later.first_heard_s > run.heard_s)
            };
            aircraft.extend(inbox.contacts().filter(|run| !is_over(run)).cloned());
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
            && pair.iter().all(|run| now_s - run.heard_s <= SILENT_S)
    };
    let systems = contacts.chunk_by(|a, b| a.system == b.system);
    systems.filter(move |runs| runs.windows(2).any(are_both_heard)).map(|runs| runs[0].system)
}
