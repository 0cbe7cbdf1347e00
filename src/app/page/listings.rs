//! The alerts and the latest changes, as the page takes them.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;
use axum::body::Bytes;
use serde::Serialize;

use super::Page;
use super::guard::Role;
use super::jobs::JobView;
use super::live::LiveView;
use super::presence::Visit;
use super::review::{Judgements, Review};
use crate::domain::PictureSize;
use crate::imaging::BBox;
use crate::mission::export::{RankedAlert, Twins, ranked_alerts};
use crate::mission::store::{FieldState, FlightRecord, Mission, SightingRow};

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
    /// These are the best sighting's box, and the part of its frame that its crop shows.
    boxes: Option<[BBox; 2]>,
    /// This is in the team's own notation.
    position: Option<String>,
    is_added: bool,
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
    let (ranked, notation) = (ranked_alerts(flights)?, mission.prepared()?.particulars.notation);
    let alerts = ranked.iter().map(|alert| {
        let index = alert.flight_index;
        let (size, picture_encounter) = received[index].get(&alert.id).copied().unzip();
        ListedAlert {
            uid: &flights[index].uid,
            alert,
            pin: &alert.pin,
            sighting_id: alert.sighting_id,
            boxes: alert.boxes,
            position: alert.place().map(|place| notation.write(place)),
            is_added: alert.is_added(),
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
struct Changes<'a> {
    progress: u64,
    map_progress: u64,
    /// They are left out for a page that has them.
    judgements: Option<&'a Judgements>,
    live: Option<LiveView>,
    others: Vec<Visit>,
    jobs: Vec<JobView>,
    is_operator: bool,
    has_home: bool,
}

/// Gives JSON that is cheap enough to ask for every second. The page has seen the progress `known`.
pub fn changes(page: &Page, role: Role, visit: Visit, known: Option<u64>) -> Result<Bytes> {
    // A job that is shown as done must have its results in the progress.
    let (jobs, review) = (page.jobs.views(), page.review());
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
        live: page.lives().iter().map(|live| live.view()).reduce(LiveView::with),
        others: page.presence.others(visit),
        jobs,
        is_operator: role == Role::Operator,
        has_home: page.home.is_some(),
    };
    Ok(serde_json::to_vec(&changes)?.into())
}
