//! The one place that writes runs, frames, sightings and alerts, for a scan, a live search and the ground.

use anyhow::Result;
use rusqlite::{OptionalExtension, Transaction, params, params_from_iter};

use super::columns::{Json, path_value, position_values};
use super::rows::{Kind, LAST_DETECTED_ID, SourceRow};
use super::run_setup::RunSetup;
use crate::domain::{Alert, Detection, Run, Sighting, now_s};
use crate::imaging::{BBox, Crop};
use crate::pipeline::{FrameDetails, FrameFacts, Outcome};

/// Gives the new run's id.
pub fn insert_run(
    database: &Transaction,
    kind: Kind,
    radio_run: Option<Run>,
    RunSetup { model, model_sha256, settings }: &RunSetup,
) -> Result<i64> {
    let mut insert = database.prepare(
        "INSERT INTO runs (kind, radio_run, started_s, model, model_sha256, settings, is_finished)
         VALUES (?, ?, ?, ?, ?, ?, 0)",
    )?;
    let radio_run = radio_run.map(Run::number);
    Ok(insert.insert(params![
        Json(kind),
        radio_run,
        now_s(),
        model,
        model_sha256,
        Json(settings)
    ])?)
}

/// Adds a source, or notes where the one with this id is now, and gives its id.
pub fn write_source(
    database: &Transaction,
    id: Option<usize>,
    source: &SourceRow,
) -> Result<usize> {
    // A file that cannot be read now is still the one that was read before.
    let mut write = database.prepare_cached(
        "INSERT INTO sources (id, name, path, bytes, fingerprint)
         VALUES (coalesce(?1, (SELECT max(id) + 1 FROM sources), 0), ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE
         SET (name, path, bytes, fingerprint) = (?2, ?3, iif(?5 ISNULL, bytes, ?4), ifnull(?5, fingerprint))
         RETURNING id",
    )?;
    let SourceRow { name, path, bytes, fingerprint } = source;
    let values = params![id.map(|id| id as i64), name, path_value(path), bytes, fingerprint];
    Ok(write.query_row(values, |row| row.get::<_, u32>(0))? as usize)
}

/// This says where a frame belongs in its flight.
#[derive(Clone, Copy)]
pub struct FrameHome {
    pub run_id: i64,
    pub source_id: usize,
    /// This is given if an earlier run has the same picture.
    pub picture_id: Option<usize>,
}

/// Gives the new row's id. `line` is its line of detections.jsonl.
pub fn insert_frame(
    database: &Transaction,
    home: FrameHome,
    facts: &FrameFacts,
    details: &FrameDetails,
    line: &str,
) -> Result<i64> {
    let mut read = database
        .prepare_cached("SELECT ifnull(?, (SELECT picture_id FROM frames WHERE id = ?))")?;
    let ids = [home.picture_id, details.replaces].map(|id| id.map(|id| id as i64));
    let picture_id: Option<i64> = read.query_row(ids, |row| row.get(0))?;
    details.replaces.map_or(Ok(()), |id| supersede(database, id))?;
    // A picture that was searched stays so, if a later run cannot read it or has the wrong model.
    let sql = "UPDATE frames SET is_latest = 0
        WHERE picture_id = ?1 AND (?2 OR outcome = 'not-searched' OR outcome != 'searched' AND NOT ?3)";
    let [is_searched, is_unread] =
        [Outcome::Searched, Outcome::NotSearched].map(|outcome| facts.outcome == outcome);
    database.prepare_cached(sql)?.execute(params![picture_id, is_searched, is_unread])?;
    let mut insert = database.prepare_cached(
        "INSERT INTO frames (picture_id, is_latest, run_id, source_id, name, video_index, video_time_s,
            taken_s, outcome, camera_lat, camera_lon, heading, is_coarse, footprint, record, recording,
            photo_bytes, model, view)
         VALUES (coalesce(?1, (SELECT max(id) + 1 FROM frames), 1),
            NOT EXISTS (SELECT 1 FROM frames WHERE picture_id = ?1 AND is_latest),
            ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
    )?;
    let frame_id = insert.insert(params![
        picture_id,
        home.run_id,
        home.source_id as i64,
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
    ])?;
    if let Some(measured) = &details.measured {
        let sql = "INSERT INTO measurements VALUES (?, ?)";
        database.prepare_cached(sql)?.execute(params![frame_id, Json(measured)])?;
    }
    Ok(frame_id)
}

pub fn insert_weak(database: &Transaction, frame_id: i64, weak: &Detection) -> Result<()> {
    let mut insert = database.prepare_cached("INSERT INTO weak_detections VALUES (?, ?, ?, ?)")?;
    Ok(insert
        .execute(params![frame_id, weak.label.as_str(), Json(weak.bbox), weak.peak])
        .map(drop)?)
}

/// The row said that its file was unreadable or damaged, and that is no longer so.
pub fn supersede(database: &Transaction, frame_id: usize) -> Result<()> {
    let sql = "UPDATE frames SET is_superseded = 1, is_latest = 0 WHERE id = ?";
    Ok(database.execute(sql, [frame_id as i64]).map(drop)?)
}

/// Gives the id of an alert's sighting in a frame that is being replaced, so that it is revised.
pub fn sighting_in(
    database: &Transaction,
    frame_id: Option<usize>,
    alert_id: usize,
) -> Result<Option<i64>> {
    let Some(frame_id) = frame_id else { return Ok(None) };
    let sql = "SELECT id FROM sightings WHERE alert_id = ? AND frame_id = ?";
    Ok(database.query_row(sql, [alert_id as i64, frame_id as i64], |row| row.get(0)).optional()?)
}

/// A picture has one overview, however many runs search it.
pub fn insert_overview(database: &Transaction, frame_id: i64, jpeg: &[u8]) -> Result<()> {
    let sql = "REPLACE INTO overviews SELECT picture_id, ? FROM frames WHERE id = ? AND is_latest";
    database.prepare_cached(sql)?.execute(params![jpeg, frame_id])?;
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
    // Only a live search knows where the crew stands, so a scan leaves that mark as it is.
    let mut write = database.prepare_cached(
        "INSERT INTO alerts (run_id, id, sightings, is_near_launch, lat, lon, radius_m, basis, height_source)
         VALUES ((SELECT run_id FROM frames WHERE id = ?1), ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)
         ON CONFLICT DO UPDATE SET (sightings, lat, lon, radius_m, basis, height_source) = (?3, ?5, ?6, ?7, ?8, ?9),
            is_near_launch = iif((SELECT kind FROM runs WHERE id = excluded.run_id) = 'scan', is_near_launch, ?4)",
    )?;
    let values = params![frame_id, alert.id as i64, alert.sightings as i64, alert.is_near_launch];
    let position = position_values(alert.position);
    write.execute(params_from_iter(
        values.iter().copied().chain(position.iter().map(Box::as_ref)),
    ))?;

    let id = sighting_id.map_or_else(|| next_sighting_id(database), Ok)?;
    // Once there is a crop, the box stays the one that it shows.
    let mut write = database.prepare_cached(
        "INSERT INTO sightings (id, alert_id, frame_id, label, box, peak, no_position, encounter,
            appearance, has_colour, warmest_c, lat, lon, radius_m, basis, height_source)
         VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16) ON CONFLICT DO UPDATE
         SET (frame_id, box, peak, no_position, encounter, has_colour, lat, lon, radius_m, basis, height_source)
            = (?3, iif(crop_box ISNULL, ?5, box), ?6, ?7, ?8, ?10, ?12, ?13, ?14, ?15, ?16)",
    )?;
    let Sighting { label, bbox, peak, position, .. } = sighting;
    let values = params![
        id,
        alert.id as i64,
        frame_id,
        label.as_str(),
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
    Ok(id)
}

/// In a received flight, the low ids are kept for what the radio brings: each alert's under its own.
pub fn next_sighting_id(database: &Transaction) -> Result<i64> {
    let sql =
        "SELECT 1 + max(ifnull((SELECT max(id) FROM sightings), 0), iif(kind = 'received', ?, 0))
        FROM mission";
    Ok(database.prepare_cached(sql)?.query_row([LAST_DETECTED_ID as i64], |row| row.get(0))?)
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
        .prepare_cached(
            "REPLACE INTO crops (sighting_id, jpeg) SELECT id, ?2 FROM sightings WHERE id = ?1",
        )?
        .execute(params![sighting_id, crop.jpeg])?;
    Ok(())
}

/// Gives all that `young` has to `alert`, which has proved to be the same thing.
pub fn absorb(database: &Transaction, young: usize, alert: &Alert) -> Result<()> {
    let (id, encounter) = (alert.id, alert.encounters);
    Ok(database.execute_batch(&format!(
        r#"UPDATE frames SET record = replace(record, '"alert_id":{young},', '"alert_id":{id},')
            WHERE id IN (SELECT frame_id FROM sightings WHERE alert_id = {young});
        UPDATE sightings SET alert_id = {id}, encounter = {encounter} WHERE alert_id = {young};
        UPDATE statements SET alert_id = {id} WHERE alert_id = {young};
        DELETE FROM alerts WHERE id = {young};
        UPDATE mission SET last_alert_id = max(last_alert_id, {young})"#
    ))?)
}
