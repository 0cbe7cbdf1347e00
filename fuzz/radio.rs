//! Fuzzes the bodies that the aircraft and the ground send each other.

use std::collections::BTreeMap;

use super::*;
use crate::domain::{Delivery, PictureSize, Run, Stored};
use crate::input::packet::Packet;

fuzz_target!(radio_bodies);

#[derive(Default)]
struct Store {
    alerts: BTreeMap<AlertKey, Stored>,
    swaths: u32,
}

impl GroundStore for Store {
    fn stored(&self, key: AlertKey) -> Stored {
        self.alerts.get(&key).copied().unwrap_or_default()
    }

    fn swaths_stored(&self, _: Run) -> u32 {
        self.swaths
    }

    fn add_alert(&mut self, _: u8, message: &AlertMessage) {
        self.alerts.entry(message.key).or_default().revision = message.revision;
        status_text(&message.alert());
    }

    fn add_picture(&mut self, key: AlertKey, size: PictureSize, _: &RadioPicture) {
        self.alerts.entry(key).or_default().picture = Some(size);
    }

    fn add_preview(&mut self, _: AlertKey, _: &RadioPicture) {}

    fn add_swaths(&mut self, _: u8, _: Run, swaths: &[Swath]) {
        self.swaths += swaths.iter().filter_map(Swath::footprint).count() as u32;
    }
}

/// The input is packets, which both ends hear whatever their checksums. The aircraft takes each
/// alert among them as its own, so that the ground's answers among them reach it.
fn radio_bodies(mut bytes: &[u8]) {
    let (settings, run) = (LinkSettings::default(), Run([1, 2, 3, 4]));
    let (mut inbox, mut store) = (Inbox::new(&settings, Run([5; 4]), 0.0), Store::default());
    let (mut outbox, mut now_s) = (Outbox::new(&settings, run, 0.0), 0.0);
    outbox.set_status(Status::default());
    while let Some(packet) = Packet::at(bytes) {
        (bytes, now_s) = (&bytes[packet.length..], now_s + 0.4);
        inbox.receive(now_s, &packet, &mut store);
        inbox.poll(now_s, &store);

        // The body follows the TUNNEL's five bytes and the sender's run.
        match protocol::decode(&packet.field::<{ protocol::MAX_BODY_BYTES }>(9)) {
            Some(protocol::FromAircraft::Alert(message)) => {
                outbox.raise(run, &message.alert(), None, Delivery::default())
            }
            Some(protocol::FromAircraft::Swaths { swaths, .. }) => {
                swaths.into_iter().for_each(|swath| outbox.add_swath(swath))
            }
            _ => {}
        }
        outbox.receive(now_s, &packet);
        outbox.poll(now_s);
        if let Some(StoreRequest::Picture(id, size)) = outbox.next_request() {
            let person = crate::imaging::BBox::around([50.0; 2], [20.0; 2]);
            outbox.supply(id, size, Some(RadioPicture::new(person, person, vec![7; 900])));
        }
    }
}
