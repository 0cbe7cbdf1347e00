//! The one place that writes frames, sightings and alerts, for a scan, a flight and the ground.

use anyhow::Result;
use rusqlite::{Transaction, params, params_from_iter};

use super::columns::{Json, position_values};
use crate::domain::{Alert, Sighting};
use crate::imaging::{BBox, Crop};
use crate::pipeline::{FrameDetails, FrameFacts};

/// Gives the new frame's id. `line` is its line of detections.jsonl.
pub fn insert_frame(
    database: &Transaction,
    facts: &FrameFacts,
    details: &FrameDetails,
    line: &str,
) -> Result<i64> {
    let mut insert = database.prepare_cached(
        "INSERT INTO frames (source_id, name, video_index, video_time_s, taken_s, outcome,
            camera_lat, camera_lon, heading, is_coarse, footprint, record, recording, photo_bytes, model, view)
         VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
    )?;
    Ok(insert.insert(params![
        facts.source as i64,
        facts.name,
        facts.moment.map(|moment| moment.index as i64),
        facts.moment.map(|moment| moment.time_s),
        facts.taken_s,
        Json(facts.outcome),
        facts.camera.map(|camera| camera.lat),
        facts.camera.map(|camera| camera.lon),
        Json(facts.heading),
        facts.is_coarse,
        facts.footprint.as_ref().map(Json),
        line,
        details.recording,
        details.photo_bytes.map(|bytes| bytes as i64),
        facts.model,
        details.view.as_ref().map(Json),
    ])?)
}

pub fn supersede(database: &Transaction, frame_id: usize) -> Result<()> {
    database.execute("UPDATE frames SET is_superseded = 1 WHERE id = ?", [frame_id as i64])?;
    Ok(())
}

pub fn insert_overview(database: &Transaction, frame_id: i64, jpeg: &[u8]) -> Result<()> {
    let sql = "INSERT INTO overviews (frame_id, jpeg) VALUES (?, ?)";
    database.prepare_cached(sql)?.execute(params![frame_id, jpeg])?;
    Ok(())
}

/// Adds or revises the alert, writes one of its sightings, and gives that sighting's id.
///
/// Without `sighting_id` the sighting is a new one. With it, any sighting of that id is revised.
pub fn write_alert(
    database: &Transaction,
    alert: &Alert,
    sighting: &Sighting,
    frame_id: i64,
    sighting_id: Option<i64>,
) -> Result<i64> {
    let mut write = database.prepare_cached(
        "INSERT INTO alerts (id, sightings, is_near_launch, lat, lon, radius_m, basis, height_source)
         VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8) ON CONFLICT DO UPDATE
         SET (sightings, is_near_launch, lat, lon, radius_m, basis, height_source)
            = (?2, ?3, ?4, ?5, ?6, ?7, ?8)",
    )?;
    let values = params![alert.id as i64, alert.sightings as i64, alert.is_near_launch];
    let position = position_values(alert.position);
    write.execute(params_from_iter(
        values.iter().copied().chain(position.iter().map(Box::as_ref)),
    ))?;

    // Once there is a crop, the box stays the one that it shows.
    let mut write = database.prepare_cached(
        "INSERT INTO sightings (id, alert_id, frame_id, label, box, peak, no_position, pass,
            appearance, has_colour, warmest_c, lat, lon, radius_m, basis, height_source)
         VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16) ON CONFLICT DO UPDATE
         SET (frame_id, box, peak, no_position, pass, has_colour, lat, lon, radius_m, basis, height_source)
            = (?3, iif(crop_box ISNULL, ?5, box), ?6, ?7, ?8, ?10, ?12, ?13, ?14, ?15, ?16)",
    )?;
    let Sighting { label, bbox, peak, position, .. } = sighting;
    let values = params![
        sighting_id,
        alert.id as i64,
        frame_id,
        label,
        Json(bbox),
        peak,
        position.as_ref().err(),
        alert.encounters,
        sighting.appearance.map(Json),
        sighting.has_colour,
        sighting.warmest_c
    ];
    let position = position_values(position.clone().ok());
    write.execute(params_from_iter(
        values.iter().copied().chain(position.iter().map(Box::as_ref)),
    ))?;
    Ok(sighting_id.unwrap_or_else(|| database.last_insert_rowid()))
}

/// Gives a sighting its picture. `person` is the box that the picture was cut round.
pub fn write_crop(
    database: &Transaction,
    sighting_id: i64,
    person: BBox,
    crop: &Crop,
) -> Result<()> {
    database
        .prepare_cached("UPDATE sightings SET (box, crop_box) = (?, ?) WHERE id = ?")?
        .execute(params![Json(person), Json(crop.view), sighting_id])?;
    database
        .prepare_cached("REPLACE INTO crops (sighting_id, jpeg) VALUES (?, ?)")?
        .execute(params![sighting_id, crop.jpeg])?;
    Ok(())
}
