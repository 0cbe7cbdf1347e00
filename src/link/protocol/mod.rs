//! What the aircraft and `sarspot ground` say to each other, in postcard's encoding.
//!
//! Released aircraft and grounds must go on understanding each other: add a variant at the end of
//! an enum, or a field at the end of a message, and change nothing else.

use glam::dvec2;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::domain::{Alert, Fault, Sighting};
use crate::geo::{Basis, Footprint, HeightSource, LatLon, Position};
use crate::imaging::BBox;

/// What is left of a TUNNEL's 128 bytes inside an envelope.
pub const MAX_BODY_BYTES: usize = 112;
pub const PIECE_BYTES: usize = 92;
const LABEL_BYTES: usize = 12;
const FRAME_NAME_BYTES: usize = 24;

/// One start of the program, at either end. It is random, so it needs neither a clock nor a disk.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Run(pub [u8; 4]);

impl Run {
    pub fn random() -> Self {
        Run(getrandom::u32().unwrap_or_else(|_| fastrand::u32(..)).to_le_bytes())
    }

    pub fn number(self) -> u32 {
        u32::from_le_bytes(self.0)
    }
}

/// An alert, with the run that raised it: an id that a dead disk forgot may be used again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct AlertKey {
    pub run: Run,
    pub id: u32,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum FromAircraft {
    Status(Status),
    Alert(AlertMessage),
    Piece(Piece),
    NoPicture(AlertKey),
    /// This run's, counted from `first`.
    Swaths {
        first: u32,
        swaths: Vec<Swath>,
    },
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum FromGround {
    /// The ground is there, and has stored this many of the run's swaths.
    Hello {
        run: Run,
        swaths: u32,
    },
    /// What the ground has stored of an alert, and which pieces of a picture it is holding.
    Ack {
        key: AlertKey,
        revision: u32,
        picture: Option<PictureSize>,
        pieces: Option<([u8; 4], Vec<u8>)>,
    },
    SendLarger(AlertKey),
}

/// Latitude and longitude in units of 1e-7 degrees.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Point(i32, i32);

impl Point {
    pub fn of(place: LatLon) -> Self {
        Point((place.lat * 1e7).round() as i32, (place.lon * 1e7).round() as i32)
    }

    pub fn place(self) -> Option<LatLon> {
        LatLon::checked(f64::from(self.0) / 1e7, f64::from(self.1) / 1e7)
    }
}

/// Counts are of this run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Status {
    pub place: Option<Point>,
    pub above_launch_m: Option<i16>,
    pub frames_searched: u32,
    /// Those that a newer one replaced before they could be searched.
    pub frames_skipped: u32,
    pub frame_period_ms: u32,
    /// Alerts that are stored on board and not sent, being near the launch point.
    pub alerts_held: u32,
    /// Alerts that the ground has not acknowledged.
    pub alerts_waiting: u32,
    pub hears_ground: bool,
    pub faults: Vec<Fault>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AlertMessage {
    pub key: AlertKey,
    /// The number of sightings.
    pub revision: u32,
    label: String,
    peak_per_10k: u16,
    frame: String,
    box_px: [u16; 4],
    /// Since 1970.
    pub taken_s: Option<u32>,
    camera: Option<Point>,
    /// With the radius in decimetres.
    position: Option<(Point, u16, Basis, HeightSource)>,
}

impl AlertMessage {
    pub fn of(key: AlertKey, alert: &Alert, taken_s: Option<f64>) -> Self {
        let Sighting { frame, label, .. } = &alert.best;
        let position = |own: Position| {
            (
                Point::of(own.place),
                (own.radius_m * 10.0).round() as u16,
                own.basis,
                own.height_source,
            )
        };
        AlertMessage {
            key,
            revision: alert.sightings as u32,
            label: label[..label.floor_char_boundary(LABEL_BYTES)].to_owned(),
            peak_per_10k: (alert.best.peak * 1e4).round() as u16,
            frame: frame[frame.ceil_char_boundary(frame.len().saturating_sub(FRAME_NAME_BYTES))..]
                .to_owned(),
            box_px: pixels(alert.best.bbox),
            taken_s: taken_s.map(|taken_s| taken_s as u32),
            camera: alert.best.camera.map(Point::of),
            position: alert.position.map(position),
        }
    }

    pub fn alert(&self) -> Alert {
        let position = self.position.and_then(|(point, radius_dm, basis, height_source)| {
            let radius_m = f64::from(radius_dm) / 10.0;
            Some(Position { place: point.place()?, radius_m, basis, height_source })
        });
        let best = Sighting {
            frame: self.frame.clone(),
            label: self.label.clone(),
            bbox: bbox(self.box_px),
            peak: (f64::from(self.peak_per_10k) / 1e4).min(1.0),
            camera: self.camera.and_then(Point::place),
            position: position.ok_or("the aircraft could not place it".to_owned()),
        };
        Alert { id: self.key.id as usize, best, sightings: self.revision as usize, position }
    }
}

fn pixels(bbox: BBox) -> [u16; 4] {
    <[f64; 4]>::from(bbox).map(|edge| edge.round() as u16)
}

fn bbox(edges_px: [u16; 4]) -> BBox {
    let [left, top, right, bottom] = edges_px.map(f64::from);
    BBox { left, top, right: right.max(left), bottom: bottom.max(top) }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PictureSize {
    Thumbnail,
    Larger,
}

impl PictureSize {
    pub fn most_pieces(self) -> usize {
        match self {
            PictureSize::Thumbnail => 22,
            PictureSize::Larger => 128,
        }
    }

    /// Leaves room for the boxes.
    pub fn most_jpeg_bytes(self) -> usize {
        self.most_pieces() * PIECE_BYTES - 26
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RadioPicture {
    box_px: [u16; 4],
    view_px: [u16; 4],
    pub jpeg: Vec<u8>,
}

impl RadioPicture {
    pub fn new(person: BBox, view: BBox, jpeg: Vec<u8>) -> Self {
        RadioPicture { box_px: pixels(person), view_px: pixels(view), jpeg }
    }

    /// The person's, and the part of the frame that the picture shows.
    pub fn boxes(&self) -> [BBox; 2] {
        [self.box_px, self.view_px].map(bbox)
    }
}

/// Of an encoded [`RadioPicture`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Piece {
    pub key: AlertKey,
    pub size: PictureSize,
    /// Of the whole, so that a transfer can go on after a restart, and never mixes two pictures.
    pub digest: [u8; 4],
    pub index: u8,
    pub count: u8,
    pub bytes: Vec<u8>,
}

pub fn digest(bytes: &[u8]) -> [u8; 4] {
    let whole = Sha256::digest(bytes);
    [whole[0], whole[1], whole[2], whole[3]]
}

/// A frame's footprint, cut down to four corners.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Swath {
    camera: Point,
    /// North and east of the camera.
    corners_dm: [[i16; 2]; 4],
    pub is_coarse: bool,
}

impl Swath {
    pub fn of(camera: LatLon, footprint: &Footprint) -> Option<Self> {
        let is_coarse = footprint.searched.is_empty();
        let outline = if is_coarse { &footprint.seen } else { &footprint.searched };
        let offset_dm =
            |&place| (10.0 * camera.offset_to(place)).round().to_array().map(|dm| dm as i16);
        let corners: Vec<_> =
            outline.iter().step_by((outline.len() / 4).max(1)).map(offset_dm).collect();
        Some(Swath { camera: Point::of(camera), corners_dm: corners.try_into().ok()?, is_coarse })
    }

    /// With where the camera was.
    pub fn footprint(&self) -> Option<(LatLon, Footprint)> {
        let camera = self.camera.place()?;
        let place = |[north, east]: [i16; 2]| {
            camera.moved(dvec2(north.into(), east.into()) / 10.0).rounded()
        };
        let seen = self.corners_dm.map(place).to_vec();
        let searched = if self.is_coarse { Vec::new() } else { seen.clone() };
        Some((camera, Footprint { seen, searched, corners: None }))
    }
}

pub fn encode(message: &impl Serialize) -> Vec<u8> {
    postcard::to_allocvec(message).unwrap_or_default()
}
