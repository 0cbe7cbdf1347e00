//! The alerts, the ground and the latest changes, as the page takes them.

use anyhow::Result;
use serde_json::{Value, json};

use super::Review;
use super::presence::Visit;
use crate::mission::export::{CoverageReport, RankedAlert, ranked_alerts};
use crate::mission::store::{FlightRecord, Kind};

/// This is both of the next two. The page asks for them apart, so that no alert waits for the map.
pub fn results(review: &Review, missions: &[FlightRecord]) -> Result<Value> {
    let (mut alerts, mut all) = (alerts(review, missions)?, ground(review, missions)?);
    for key in ["names", "progress", "alerts"] {
        all[key] = alerts[key].take();
    }
    Ok(all)
}

pub fn alerts(review: &Review, missions: &[FlightRecord]) -> Result<Value> {
    let progress = progress(review, missions)?;
    let received =
        missions.iter().map(FlightRecord::pictures_received).collect::<Result<Vec<_>>>()?;
    let listed = |alert: RankedAlert| {
        let (mission, mut listed) = (&missions[alert.mission_index], json!(alert));
        (listed["uid"], listed["sighting_id"]) = (json!(mission.uid), json!(alert.sighting_id));
        (listed["passes"], listed["is_reopened"]) =
            (json!(alert.encounters), json!(alert.is_reopened));
        (listed["remarks"], listed["is_new"]) = (json!(alert.remarks()), json!(alert.is_new));
        (listed["pin"], listed["is_near_launch"]) = (json!(alert.pin), json!(alert.is_near_launch));
        listed["dismissed_before"] = json!(alert.dismissed_before.map(|own| {
            json!({ "title": own.title, "note": own.note, "uid": missions[own.mission_index].uid, "sighting_id": own.sighting_id })
        }));
        if mission.kind == Kind::Received {
            let (size, pass) = received[alert.mission_index].get(&alert.id).copied().unzip();
            listed["picture_pass"] = json!(pass);
            listed["picture"] = size.map_or(json!("awaited"), |size| json!(size));
            listed["has_preview"] = json!(size.is_none() && alert.boxes.is_some());
        }
        listed
    };
    let mut all = json!({ "names": missions.iter().map(|own| &own.name).collect::<Vec<_>>(), "progress": progress });
    all["alerts"] = ranked_alerts(missions)?.into_iter().map(listed).collect();
    Ok(all)
}

pub fn ground(review: &Review, missions: &[FlightRecord]) -> Result<Value> {
    let flights = CoverageReport::of(missions, &review.areas)?;
    let pictures = missions.iter().zip(&flights.frames).flat_map(|(mission, frames)| {
        frames.iter().filter_map(|(id, frame)| Some(json!({ "uid": mission.uid, "id": id, "corners": frame.footprint.as_ref()?.corners? })))
    });
    Ok(json!({
        "pictures": pictures.collect::<Vec<_>>(),
        "bands": flights.map.bands(),
        "areas": flights.areas.iter().map(|own| json!({ "words": own.in_words(), "polygons": own.polygons })).collect::<Vec<_>>(),
        "flights": flights,
        "basemap": review.basemap,
    }))
}

/// It changes whenever something has been added.
fn progress(review: &Review, missions: &[FlightRecord]) -> Result<u64> {
    let heard = review.live.as_ref().map_or(0, |live| live.state.lock().changes.into());
    missions.iter().try_fold(heard, |sum, own| {
        let counts =
            [own.frame_count()?, own.coverage_count()?, own.added_count()?, own.is_finished.into()];
        Ok(sum + counts.into_iter().map(u64::from).sum::<u64>())
    })
}

/// This is small enough to ask for every second or two.
pub fn changes(review: &Review, missions: &[FlightRecord], visit: Visit) -> Result<Value> {
    let verdicts = |mission: &FlightRecord| {
        let mut verdicts = json!(mission.judgements()?);
        for (alert_id, opinion) in mission.opinions()? {
            // An alert whose first opinion came between the two queries waits for the next round.
            let Some(Value::Object(own)) = verdicts.get_mut(alert_id.to_string()) else { continue };
            if let Value::Array(opinions) = own.entry("opinions").or_insert(json!([])) {
                opinions.push(json!(opinion));
            }
        }
        Ok((mission.uid.clone(), verdicts))
    };
    let progress = progress(review, missions)?;
    Ok(json!({
        "progress": progress,
        "verdicts": missions.iter().map(verdicts).collect::<Result<serde_json::Map<_, _>>>()?,
        "live": review.live.as_ref().map(|live| live.view()),
        "others": review.presence.others(visit),
    }))
}
