//! Writes positions into a live mission afterwards. Its alerts keep their numbers and verdicts.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use glam::dvec2;
use rusqlite::{Row, Transaction, params, params_from_iter};
use serde_json::{Map, Value, json};

use super::columns::{Json, count, json, position_values};
use super::database::in_transaction;
use super::reader::FlightRecord;
use super::rows::SightingRow;
use super::setup::{Kind, MissionSetup};
use super::writer::MissionWriter;
use crate::geo::{KeptView, Position};
use crate::imaging::BBox;
use crate::pipeline::{Estimate, Placement, UnplacedFrame, chance_in_middle};

const POSITION_COLUMNS: &str = "(lat, lon, radius_m, basis, height_source) = (?, ?, ?, ?, ?)";

pub struct Placer {
    writer: MissionWriter,
    /// These had no pose when they were searched. An earlier log may have placed them since.
    pub frames: Vec<UnplacedFrame>,
}

impl Placer {
    pub fn open(folder: &Path) -> Result<Self> {
        let mission = FlightRecord::open(folder)?;
        ensure!(
            mission.kind == Kind::Flight,
            "{} is not from `sarspot watch` or `fly`; give the log to `sarspot scan`",
            folder.display()
        );
        let writer = MissionWriter::lock_and_open(folder, &MissionSetup::default(), |_| Ok(()))
            .with_context(|| format!("cannot change {} unless `sarspot watch` has stopped and the disk can be written", folder.display()))?;
        let sql =
            "SELECT id, taken_s, outcome = 'searched' AS is_sound, record ->> 'width' AS width,
            record ->> 'height' AS height, record -> 'unplaced' AS kept FROM frames
            WHERE kept NOT NULL AND taken_s NOT NULL AND width NOT NULL ORDER BY id";
        let read = |row: &Row| {
            Ok(UnplacedFrame {
                id: count(row, "id")?,
                taken_s: row.get("taken_s")?,
                size_px: dvec2(row.get("width")?, row.get("height")?),
                is_sound: row.get("is_sound")?,
                kept: json(row, "kept")?,
            })
        };
        Ok(Placer { frames: mission.rows(sql, [], read)?, writer })
    }

    /// Replaces what any earlier log gave these frames, all at once or not at all.
    pub fn store(mut self, place: impl Fn(&UnplacedFrame) -> Placement) -> Result<()> {
        let mut sightings = self.writer.mission()?.sightings_with_added()?;
        let mut by_frame: HashMap<usize, Vec<&mut SightingRow>> = HashMap::new();
        sightings.iter_mut().for_each(|row| by_frame.entry(row.frame_id).or_default().push(row));
        in_transaction(&mut self.writer.database, |database| {
            for frame in &self.frames {
                let placement = place(frame);
                update_frame(database, frame, &placement)?;
                for row in by_frame.get_mut(&frame.id).into_iter().flatten() {
                    row.sighting.position = position_in(&placement, row.sighting.bbox);
                    update_position(
                        database,
                        "sightings",
                        row.id,
                        row.sighting.position.clone().ok(),
                    )?;
                    let sql = "UPDATE sightings SET no_position = ? WHERE id = ?";
                    database
                        .prepare_cached(sql)?
                        .execute(params![row.sighting.position.as_ref().err(), row.id as i64])?;
                }
            }
            let mut rows: Vec<_> = by_frame.into_values().flatten().collect();
            rows.sort_by_key(|row| row.id);
            let mut alerts: BTreeMap<usize, (Estimate, Option<Position>)> = BTreeMap::new();
            for row in rows {
                let (estimate, position) = alerts.entry(row.alert_id).or_default();
                *position =
                    row.sighting.position.clone().ok().map(|own| estimate.add(own)).or(*position);
            }
            alerts
                .into_iter()
                .try_for_each(|(id, (_, own))| update_position(database, "alerts", id, own))
        })?;
        self.writer.copy_afresh()
    }
}

fn position_in(placement: &Placement, bbox: BBox) -> Result<Position, String> {
    placement
        .view
        .clone()
        .and_then(|view| view.locate_box(bbox))
        .map_err(|reason| reason.to_string())
}

fn update_position(
    database: &Transaction,
    table: &str,
    id: usize,
    position: Option<Position>,
) -> Result<()> {
    let (values, id) = (position_values(position), id as i64);
    let mut update =
        database.prepare_cached(&format!("UPDATE {table} SET {POSITION_COLUMNS} WHERE id = ?"))?;
    Ok(update
        .execute(params_from_iter(
            values.iter().map(Box::as_ref).chain(params![id].iter().copied()),
        ))
        .map(drop)?)
}

fn update_frame(
    database: &Transaction,
    frame: &UnplacedFrame,
    placement: &Placement,
) -> Result<()> {
    let (Placement { camera, view, heading, cm_per_px, footprint }, id) =
        (placement, frame.id as i64);
    let mut read = database.prepare_cached("SELECT record FROM frames WHERE id = ?")?;
    let line = revised_line(read.query_row([id], |row| json(row, "record"))?, placement)?;
    let sql =
        "UPDATE frames SET (camera_lat, camera_lon, heading, is_coarse, footprint, view, record)
        = (?, ?, ?, ?, ?, ?, ?) WHERE id = ?";
    database.prepare_cached(sql)?.execute(params![
        camera.map(|own| own.lat),
        camera.map(|own| own.lon),
        Json(heading),
        *cm_per_px > Some(frame.kept.coarsest_cm_per_px),
        footprint.as_ref().map(Json),
        view.as_ref().ok().map(|own| Json(KeptView::of(own))),
        Json(line),
        id
    ])?;
    Ok(())
}

/// Gives the frame's line of detections.jsonl with its new positions.
fn revised_line(mut line: Map<String, Value>, placement: &Placement) -> Result<Map<String, Value>> {
    let rounded = |value: f64| (100.0 * value).round() / 100.0;
    let pod = placement
        .footprint
        .as_ref()
        .and_then(|own| own.sightlines)
        .map(|own| chance_in_middle(&own));
    let values = [
        ("height", "ground_cm_per_px", json!(placement.cm_per_px.map(rounded))),
        ("height", "camera", json!(placement.camera)),
        ("model", "pod", json!(pod.map(rounded))),
    ];
    for (after, key, value) in values {
        line.shift_remove(key);
        if let Some(index) = line.keys().position(|own| own == after).filter(|_| !value.is_null()) {
            line.shift_insert(index + 1, key.to_owned(), value);
        }
    }
    let detections = line.get_mut("detections").and_then(Value::as_array_mut).into_iter().flatten();
    for own in
        detections.filter_map(Value::as_object_mut).filter(|own| own.contains_key("alert_id"))
    {
        own.retain(|key, _| !key.ends_with("position"));
        match position_in(
            placement,
            serde_json::from_value(own.get("box").cloned().unwrap_or_default())?,
        ) {
            Ok(position) => own.insert("position".into(), json!(position)),
            Err(reason) => own.insert("no_position".into(), reason.into()),
        };
    }
    Ok(line)
}
