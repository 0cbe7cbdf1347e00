//! Both ends over a simulated radio and clock. Every run also checks the budget.

use std::collections::{BTreeMap, VecDeque};

use glam::dvec2;

use crate::domain::{Alert, Delivery, PictureSize, Run, Sighting, Stored};
use crate::geo::{Basis, Footprint, HeightSource, LatLon, Position};
use crate::imaging::BBox;
use crate::input::packet::{Packet, id};
use crate::link::*;

const TICK_S: f64 = 0.02;

pub fn person(id: usize, peak: f64, sightings: usize) -> Alert {
    let place = LatLon { lat: (46_550_000 + id) as f64 / 1e6, lon: 7.98 };
    let position = Position {
        place,
        radius_m: 8.5,
        basis: Basis::Terrain,
        height_source: HeightSource::AboveLaunch,
    };
    let (frame, label, bbox) =
        (format!("{id:07}"), "person".into(), BBox::around([900.0, 600.0], [60.0, 40.0]));
    let best = Sighting {
        frame,
        label,
        bbox,
        peak,
        appearance: None,
        has_colour: false,
        warmest_c: None,
        camera: Some(place),
        position: Ok(position),
    };
    Alert { sightings, ..Alert::first(id, best) }
}

pub fn picture(id: u32, size: PictureSize) -> RadioPicture {
    let mut jpeg = vec![0; size.most_jpeg_bytes()];
    fastrand::Rng::with_seed(id.into()).fill(&mut jpeg);
    let far_corner = BBox::around([60_000.0; 2], [60.0; 2]);
    RadioPicture::new(far_corner, far_corner, jpeg)
}

pub fn swath(number: usize) -> Swath {
    let camera = LatLon { lat: 46.55, lon: 7.98 }.moved(dvec2(10.0 * number as f64, 0.0));
    let seen = [[20.0, -30.0], [20.0, 30.0], [-20.0, 30.0], [-20.0, -30.0]]
        .map(|corner| camera.moved(corner.into()))
        .to_vec();
    Swath::of(camera, &Footprint { searched: seen.clone(), seen, ..Footprint::default() }).unwrap()
}

/// The ground's disk, which outlives its restarts.
#[derive(Default)]
pub struct Memory {
    pub alerts: BTreeMap<AlertKey, Alert>,
    pub pictures: BTreeMap<AlertKey, (PictureSize, RadioPicture)>,
    pub swaths: BTreeMap<Run, Vec<Swath>>,
    /// Each time that the operator was told of a new alert.
    pub shown: Vec<u32>,
    pub is_full: bool,
}

impl GroundStore for Memory {
    fn stored(&self, key: AlertKey) -> Stored {
        let revision = self.alerts.get(&key).map_or(0, |alert| alert.sightings as u32);
        Stored { revision, picture: self.pictures.get(&key).map(|(size, _)| *size) }
    }

    fn swaths_stored(&self, run: Run) -> u32 {
        self.swaths.get(&run).map_or(0, Vec::len) as u32
    }

    fn add_alert(&mut self, _: u8, record: &AlertMessage) {
        if !self.is_full && self.alerts.insert(record.key, record.alert()).is_none() {
            self.shown.push(record.key.id);
        }
    }

    fn add_picture(&mut self, key: AlertKey, size: PictureSize, picture: &RadioPicture) {
        self.pictures.insert(key, (size, picture.clone()));
    }

    fn add_preview(&mut self, _: AlertKey, _: &RadioPicture) {}

    fn add_swaths(&mut self, _: u8, run: Run, swaths: &[Swath]) {
        self.swaths.entry(run).or_default().extend(swaths);
    }
}

/// One direction of the radio.
#[derive(Default)]
pub struct Air {
    pub is_cut: bool,
    /// Lost 3 times in 10, doubled once in 10, and up to 1.5 s late.
    pub is_bad: bool,
    /// All that was sent, with when.
    pub sent: Vec<(f64, Vec<u8>)>,
    flying: Vec<(f64, Vec<u8>)>,
    last_five_s: VecDeque<(f64, usize)>,
}

impl Air {
    fn send(&mut self, now_s: f64, packet: Vec<u8>, bytes_per_s: f64, rng: &mut fastrand::Rng) {
        self.last_five_s.retain(|(sent_s, _)| now_s - sent_s <= 5.0);
        self.last_five_s.push_back((now_s, packet.len()));
        let bytes: usize = self.last_five_s.iter().map(|(_, bytes)| bytes).sum();
        assert!(
            bytes as f64 <= 5.0 * bytes_per_s && packet.len() <= 145,
            "{bytes} bytes by {now_s} s"
        );
        self.inject(now_s, &packet, rng);
        self.sent.push((now_s, packet));
    }

    pub fn inject(&mut self, now_s: f64, packet: &[u8], rng: &mut fastrand::Rng) {
        let copies = if self.is_bad { [0, 0, 0, 1, 1, 1, 1, 1, 1, 2][rng.usize(..10)] } else { 1 };
        let mut delay_s = || 0.03 + if self.is_bad { 1.5 * rng.f64().powi(3) } else { 0.0 };
        self.flying.extend(
            (0..copies).filter(|_| !self.is_cut).map(|_| (now_s + delay_s(), packet.to_vec())),
        );
    }

    fn arrived(&mut self, now_s: f64) -> Vec<Vec<u8>> {
        self.flying.extract_if(.., |(due_s, _)| *due_s <= now_s).map(|(_, packet)| packet).collect()
    }

    pub fn bytes_since(&self, since_s: f64) -> usize {
        self.sent
            .iter()
            .filter(|(sent_s, _)| *sent_s >= since_s)
            .map(|(_, packet)| packet.len())
            .sum()
    }
}

pub struct Rig {
    pub now_s: f64,
    pub rng: fastrand::Rng,
    pub settings: LinkSettings,
    pub aircraft: Outbox,
    pub run: Run,
    /// The aircraft's disk.
    pub stored: BTreeMap<u32, (Run, Alert, Delivery)>,
    pub ground: Option<Inbox>,
    pub store: Memory,
    /// Whether a pilot's ground station sends heartbeats.
    pub has_station: bool,
    /// The aircraft's disk fails this many more reads of a picture.
    pub failing_reads: u32,
    /// What a stock ground station would have shown.
    pub texts: Vec<String>,
    /// These outlast a restart of the aircraft.
    pub colours: Colours,
    pub down: Air,
    pub up: Air,
}

impl Rig {
    pub fn new(seed: u64, key: Option<&str>) -> Self {
        let settings = LinkSettings { key: key.map(str::to_owned), ..LinkSettings::default() };
        let mut rig = Rig {
            now_s: 0.0,
            rng: fastrand::Rng::with_seed(seed),
            aircraft: Outbox::new(&settings, Run::default(), 0.0),
            settings,
            run: Run::default(),
            stored: BTreeMap::new(),
            ground: None,
            store: Memory::default(),
            has_station: true,
            failing_reads: 0,
            texts: Vec::new(),
            colours: Colours::default(),
            down: Air::default(),
            up: Air::default(),
        };
        rig.restart_aircraft();
        rig.restart_ground();
        rig
    }

    pub fn restart_aircraft(&mut self) {
        self.run = Run(self.rng.u32(1..).to_le_bytes());
        self.aircraft = Outbox::new(&self.settings, self.run, self.now_s);
        self.aircraft.set_status(Status::default());
        self.stored
            .values()
            .for_each(|(run, alert, delivery)| self.aircraft.raise(*run, alert, None, *delivery));
    }

    pub fn tell_colours(&mut self) {
        self.aircraft
            .set_status(Status { colours: Some(self.colours.clone()), ..Status::default() });
    }

    pub fn restart_ground(&mut self) {
        self.ground =
            Some(Inbox::new(&self.settings, Run(self.rng.u32(1..).to_le_bytes()), self.now_s));
    }

    pub fn cut(&mut self, is_cut: bool) {
        (self.down.is_cut, self.up.is_cut) = (is_cut, is_cut);
    }

    pub fn raise(&mut self, alert: Alert) -> AlertKey {
        let (id, run) = (alert.id as u32, self.run);
        self.aircraft.raise(run, &alert, None, Delivery::default());
        let stored = self.stored.entry(id).or_insert((run, alert.clone(), Delivery::default()));
        stored.1 = alert;
        AlertKey { run: stored.0, id }
    }

    pub fn run_for(&mut self, seconds: f64) {
        self.run_until(seconds, |_| false);
    }

    /// How long it took, if it happened in time.
    pub fn run_until(&mut self, most_s: f64, is_done: impl Fn(&Rig) -> bool) -> Option<f64> {
        let start_s = self.now_s;
        while !is_done(self) && self.now_s < start_s + most_s {
            self.tick();
        }
        is_done(self).then_some(self.now_s - start_s)
    }

    fn tick(&mut self) {
        let (now_s, rate) = (self.now_s + TICK_S, self.settings.bytes_per_s);
        if self.has_station && now_s.floor() > self.now_s.floor() {
            let heartbeat = mavlink::dialects::common::HEARTBEAT_DATA {
                mavtype: mavlink::dialects::common::MavType::MAV_TYPE_GCS,
                ..Default::default()
            };
            let packet = Encoder::new(255, 190)
                .encode(&mavlink::dialects::common::MavMessage::HEARTBEAT(heartbeat));
            self.up.inject(now_s, &packet, &mut self.rng);
        }
        self.now_s = now_s;
        self.up
            .arrived(now_s)
            .iter()
            .for_each(|bytes| self.aircraft.receive(now_s, &Packet::at(bytes).unwrap()));
        for bytes in self.down.arrived(now_s) {
            let packet = Packet::at(&bytes).unwrap();
            assert!(packet.is_sound() || packet.id != id::TUNNEL);
            if packet.id == id::STATUSTEXT {
                self.texts.push(
                    String::from_utf8_lossy(&packet.field::<50>(1))
                        .trim_end_matches('\0')
                        .to_owned(),
                );
            }
            self.ground
                .iter_mut()
                .for_each(|ground| ground.receive(now_s, &packet, &mut self.store));
        }
        while let Some(need) = self.aircraft.next_request() {
            match need {
                StoreRequest::Picture(id, _) if self.failing_reads > 0 => {
                    self.failing_reads -= 1;
                    self.aircraft.postpone_picture(now_s, id)
                }
                StoreRequest::Picture(id, size) => {
                    self.aircraft.supply(id, size, Some(picture(id, size)))
                }
                StoreRequest::Colour(wish) => {
                    self.colours = self.colours.granting(&wish).unwrap_or(self.colours.clone());
                    self.tell_colours();
                }
                StoreRequest::Save(id, delivery) => {
                    _ = self.stored.entry(id).and_modify(|stored| stored.2 = delivery)
                }
            }
        }
        while let Some(packet) = self.aircraft.poll(now_s) {
            self.down.send(now_s, packet, rate, &mut self.rng);
        }
        while let Some(packet) =
            self.ground.as_mut().and_then(|ground| ground.poll(now_s, &self.store))
        {
            self.up.send(now_s, packet, rate, &mut self.rng);
        }
    }
}
