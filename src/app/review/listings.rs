//! The alerts, the map and the latest changes, as the page takes them.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;
use axum::body::Bytes;
use serde::Serialize;

use super::Review;
use super::basemap::Basemap;
use super::live::LiveView;
use super::presence::Visit;
use super::progress::Cached;
use crate::domain::PictureSize;
use crate::geo::{LatLon, Polygons};
use crate::imaging::BBox;
use crate::mission::export::{CoverageReport, RankedAlert, Twins, ranked_alerts};
use crate::mission::store::{FieldState, FlightRecord, Judgement, Mission, SightingRow};
use crate::pipeline::ChanceBand;

/// They come by a flight's uid, and then by an alert's id.
type Judgements = HashMap<String, HashMap<usize, Judgement>>;

#[derive(Default)]
pub struct Cache {
    alerts: Cached<Bytes>,
    map: Cached<Bytes>,
    judgements: Cached<Arc<Judgements>>,
}

#[derive(Serialize)]
struct AlertList<'a> {
    names: Vec<&'a str>,
    progress: u64,
    alerts: Vec<ListedAlert<'a>>,
}

#[derive(Serialize)]
struct ListedAlert<'a> {
    uid: &'a str,
    #[serde(flatten)]
    alert: &'a RankedAlert,
    pin: &'a str,
    sighting_id: usize,
    encounters: u32,
    /// The page sends this back with a verdict, to say what the reviewer saw.
    version: u32,
    field_state: FieldState,
    remarks: String,
    is_reopened: bool,
    is_new: bool,
    is_near_launch: bool,
    dismissed_before: Option<DismissedBefore<'a>>,
    #[serde(flatten)]
    radioed: Option<RadioedPicture>,
}

#[derive(Serialize)]
struct DismissedBefore<'a> {
    title: &'a str,
    note: &'a str,
    uid: &'a str,
    sighting_id: usize,
}

/// Over the radio, a picture comes after its alert.
#[derive(Serialize)]
struct RadioedPicture {
    picture: Arrival,
    /// This was the alert's latest encounter when the picture came.
    picture_encounter: Option<u32>,
    has_preview: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Arrival {
    Awaited,
    #[serde(untagged)]
    Arrived(PictureSize),
}

/// Gives JSON.
pub fn alerts(review: &Review) -> Result<Bytes> {
    let progress = review.progress()?.all;
    review.cache.alerts.at(progress, || list_alerts(&review.mission_with_checks()?, progress))
}

fn list_alerts(mission: &Mission, progress: u64) -> Result<Bytes> {
    let flights = &mission.flights;
    // The versions are read first, so that none claims more than the list shows.
    let versions: Vec<_> =
        flights.iter().map(FlightRecord::alert_versions).collect::<Result<_>>()?;
    let received: Vec<_> =
        flights.iter().map(FlightRecord::pictures_received).collect::<Result<_>>()?;
    let ranked = ranked_alerts(flights)?;
    let alerts = ranked.iter().map(|alert| {
        let index = alert.flight_index;
        let (size, picture_encounter) = received[index].get(&alert.id).copied().unzip();
        ListedAlert {
            uid: &flights[index].uid,
            alert,
            pin: &alert.pin,
            sighting_id: alert.sighting_id,
            encounters: alert.encounters,
            version: versions[index].get(&alert.id).copied().unwrap_or_default(),
            field_state: alert.field_state,
            remarks: alert.remarks(),
            is_reopened: alert.is_reopened,
            is_new: alert.is_marked_new(),
            is_near_launch: alert.is_near_launch,
            dismissed_before: alert.dismissed_before.as_ref().map(|earlier| DismissedBefore {
                title: &earlier.title,
                note: &earlier.note,
                uid: &flights[earlier.flight_index].uid,
                sighting_id: earlier.sighting_id,
            }),
            radioed: alert.is_radioed.then(|| RadioedPicture {
                picture: size.map_or(Arrival::Awaited, Arrival::Arrived),
                picture_encounter,
                has_preview: size.is_none() && alert.boxes.is_some(),
            }),
        }
    });
    let names = mission.names.iter().map(String::as_str).collect();
    Ok(serde_json::to_vec(&AlertList { names, progress, alerts: alerts.collect() })?.into())
}

#[derive(Serialize)]
pub struct ListedSighting {
    id: usize,
    encounter: u32,
    frame_id: usize,
    frame: String,
    peak: f64,
    #[serde(rename = "box")]
    bbox: BBox,
    crop_box: Option<BBox>,
    video_time_s: Option<f64>,
}

pub fn sightings(flight: &FlightRecord, alert_id: usize) -> Result<Vec<ListedSighting>> {
    let listed = |row: SightingRow| ListedSighting {
        id: row.id,
        encounter: row.encounter,
        frame_id: row.frame_id,
        frame: row.sighting.frame,
        peak: row.sighting.peak,
        bbox: row.sighting.bbox,
        crop_box: row.crop_box,
        video_time_s: row.video_time_s,
    };
    Ok(flight.sightings_of(alert_id)?.into_iter().map(listed).collect())
}

#[derive(Serialize)]
struct Map<'a> {
    pictures: Vec<PlacedPicture<'a>>,
    bands: Vec<ChanceBand>,
    areas: Vec<ListedArea<'a>>,
    flights: &'a CoverageReport,
    basemap: Option<&'a Basemap>,
}

#[derive(Serialize)]
struct PlacedPicture<'a> {
    uid: &'a str,
    id: usize,
    corners: [LatLon; 4],
}

#[derive(Serialize)]
struct ListedArea<'a> {
    words: String,
    polygons: &'a Polygons,
}

/// Gives JSON. The page asks for it apart from the alerts, so that no alert waits for the map.
pub fn map(review: &Review) -> Result<Bytes> {
    review.cache.map.at(review.progress()?.map, || {
        let mission = review.mission_with_checks()?;
        let report = CoverageReport::of(&mission, &review.areas)?;
        let pictures = mission.flights.iter().zip(&report.frames).flat_map(|(flight, frames)| {
            frames.iter().filter_map(|(&id, frame)| {
                let corners = frame.footprint.as_ref()?.corners?;
                Some(PlacedPicture { uid: &flight.uid, id, corners })
            })
        });
        let areas = report.areas.iter();
        let map = Map {
            pictures: pictures.collect(),
            bands: report.map.bands(),
            areas: areas
                .map(|area| ListedArea { words: area.in_words(), polygons: &area.polygons })
                .collect(),
            flights: &report,
            basemap: review.basemap.as_ref(),
        };
        Ok(serde_json::to_vec(&map)?.into())
    })
}

#[derive(Serialize)]
struct Changes<'a> {
    progress: u64,
    map_progress: u64,
    /// They are left out for a page that has them.
    judgements: Option<&'a Judgements>,
    live: Option<LiveView>,
    others: Vec<Visit>,
}

/// Gives JSON that is cheap enough to ask for every second. The page has seen the progress `known`.
pub fn changes(review: &Review, visit: Visit, known: Option<u64>) -> Result<Bytes> {
    let progress = review.progress()?;
    let read = || {
        let flights = review.flights()?;
        let mut all: Judgements =
            flights.iter().map(|flight| (flight.uid.clone(), HashMap::new())).collect();
        for ((index, id), judgement) in Twins::among(&flights)?.judgements(&flights)? {
            all.entry(flights[index].uid.clone()).or_default().insert(id, judgement);
        }
        Ok(Arc::new(all))
    };
    let judgements = review.cache.judgements.at(progress.all, read)?;
    let changes = Changes {
        progress: progress.all,
        map_progress: progress.map,
        judgements: (known != Some(progress.all)).then_some(&judgements),
        live: review.live.as_ref().map(|live| live.view()),
        others: review.presence.others(visit),
    };
    Ok(serde_json::to_vec(&changes)?.into())
}
