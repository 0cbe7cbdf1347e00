//! Reads what was measured of a flight's frames, and writes the pins and footprints that follow from it.
//! Alerts keep their numbers, and all that was said of them.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use glam::DVec2;
use rusqlite::{Row, Transaction, params, params_from_iter};

use super::columns::{Json, count, json, optional_json, position, position_values};
use super::copies::Copies;
use super::reader::FlightRecord;
use super::run_writer::LockedFlight;
use crate::geo::{Basis, KeptView, LatLon, Position, Surface};
use crate::mission::json_lines::placed_line;
use crate::pipeline::{Estimate, Measured, MeasuredFrame, Placement, placements};

/// This is what a flight's pins rest on.
pub struct Footing {
    pub surface: Surface,
    /// `TerrainFiles::name_with` gives this.
    pub name: String,
}

fn measured_frame(row: &Row) -> rusqlite::Result<MeasuredFrame> {
    let unplaced = optional_json(row, "unplaced")?;
    let (view, footprint) = (optional_json(row, "view")?, optional_json(row, "footprint")?);
    let (heading, measured): (_, Option<Measured>) =
        (json(row, "heading")?, optional_json(row, "measured")?);
    let size_px = row.get::<_, Option<f64>>("width")?.zip(row.get("height")?);
    let measured = measured.or_else(|| Measured::salvaged(view, heading, footprint, unplaced));
    let is_superseded: bool = row.get("is_superseded")?;
    Ok(MeasuredFrame {
        id: count(row, "id")?,
        picture_id: count(row, "picture_id")?,
        run_id: count(row, "run_id")?,
        name: row.get("name")?,
        taken_s: row.get("taken_s")?,
        size_px: size_px.map(DVec2::from),
        is_sound: row.get("is_sound")?,
        measured: measured.filter(|_| !is_superseded),
        unplaced,
    })
}

impl FlightRecord {
    /// Gives every run's frames, in the order of their search.
    pub fn measured_frames(&self) -> Result<Vec<MeasuredFrame>> {
        let sql = "SELECT id, picture_id, run_id, name, taken_s, heading, measured, outcome = 'searched' AS is_sound,
            iif(measured ISNULL, view, NULL) AS view, iif(measured ISNULL, footprint, NULL) AS footprint,
            record ->> 'width' AS width, record ->> 'height' AS height, record -> 'unplaced' AS unplaced,
            is_superseded FROM frames LEFT JOIN measurements ON frame_id = id ORDER BY run_id, source_id, video_index, picture_id";
        self.rows(sql, [], measured_frame)
    }

    /// Gives the launch point that it was given, or that was found for it.
    pub fn launch(&self) -> Result<Option<LatLon>> {
        let sql = "SELECT launch FROM mission";
        Ok(self.database.query_row(sql, [], |row| optional_json(row, "launch"))?)
    }

    pub fn set_launch(&self, launch: LatLon) -> Result<()> {
        Ok(self.database.execute("UPDATE mission SET launch = ?", [Json(launch)]).map(drop)?)
    }

    /// Gives the `[flight]` settings that it was last searched or placed with.
    pub fn positions(&self) -> Result<toml::Table> {
        Ok(self
            .database
            .query_row("SELECT positions FROM mission", [], |row| json(row, "positions"))?)
    }

    /// Gives `None` if its runs were not all placed alike.
    pub(super) fn placed_with(&self) -> Result<Option<String>> {
        self.value("SELECT placed_with FROM mission", [])
    }
}

impl LockedFlight {
    /// Places all the frames and alerts, at once or not at all. `positions` are the settings that
    /// gave the frames new poses, if any did.
    pub fn place(
        &mut self,
        frames: &[MeasuredFrame],
        footing: &Footing,
        positions: Option<&toml::Table>,
    ) -> Result<()> {
        self.write(|database| {
            for (frame, placement) in placements(frames, &footing.surface) {
                update_frame(database, frame, &placement)?;
                update_sightings(database, frame.id as i64, &placement)?;
            }
            let sql = "UPDATE mission SET placed_with = ?, positions = ifnull(?, positions),
                times_placed = times_placed + 1";
            database.execute(sql, params![footing.name, positions.map(Json)])?;
            restate(database)
        })?;
        Copies::of(&self.record).map(drop)
    }
}

fn update_frame(
    database: &Transaction,
    frame: &MeasuredFrame,
    placement: &Placement,
) -> Result<()> {
    let (Placement { camera, view, heading, footprint, is_coarse, .. }, id) =
        (placement, frame.id as i64);
    let mut read =
        database.prepare_cached("SELECT iif(is_latest, record, NULL) FROM frames WHERE id = ?")?;
    let line: Option<String> = read.query_row([id], |row| row.get(0))?;
    let line = line.filter(|_| frame.measured.is_some()).map(|line| placed_line(&line, placement));
    let sql =
        "UPDATE frames SET (camera_lat, camera_lon, heading, is_coarse, footprint, view, record)
        = (?, ?, ?, ?, ?, ?, ifnull(?, record)) WHERE id = ?";
    database.prepare_cached(sql)?.execute(params![
        camera.map(|camera| camera.lat),
        camera.map(|camera| camera.lon),
        Json(heading),
        is_coarse,
        footprint.as_ref().map(Json),
        view.as_ref().ok().map(|view| Json(KeptView::of(view))),
        line.transpose()?,
        id
    ])?;
    if let Some(measured) = &frame.measured {
        let mut write = database.prepare_cached("REPLACE INTO measurements VALUES (?, ?)")?;
        write.execute(params![id, Json(measured)])?;
    }
    Ok(())
}

fn update_sightings(database: &Transaction, frame_id: i64, placement: &Placement) -> Result<()> {
    let mut read = database.prepare_cached("SELECT id, box FROM sightings WHERE frame_id = ?")?;
    let boxes = read.query_map([frame_id], |row| Ok((count(row, "id")?, json(row, "box")?)))?;
    for (id, bbox) in boxes.collect::<Result<Vec<_>, _>>()? {
        let position = placement.position_of(bbox);
        let sql = "UPDATE sightings SET no_position = ? WHERE id = ?";
        database.prepare_cached(sql)?.execute(params![position.as_ref().err(), id as i64])?;
        update_position(database, "sightings", id, position.ok())?;
    }
    Ok(())
}

fn update_position(
    database: &Transaction,
    table: &str,
    id: usize,
    position: Option<Position>,
) -> Result<()> {
    let sql = format!(
        "UPDATE {table} SET (lat, lon, radius_m, basis, height_source) = (?, ?, ?, ?, ?) WHERE id = ?"
    );
    let (values, id) = (position_values(position), id as i64);
    let values = values.iter().map(Box::as_ref).chain(params![id].to_vec());
    Ok(database.prepare_cached(&sql)?.execute(params_from_iter(values)).map(drop)?)
}

/// Works out each alert's count and position again, once several runs have seen it.
pub(super) fn restate_alerts(flight: &mut LockedFlight) -> Result<()> {
    flight.write(restate)
}

fn restate(database: &Transaction) -> Result<()> {
    // Of an alert's sightings in one picture, the latest that has a position counts.
    let mut read = database.prepare(
        "SELECT alert_id, picture_id, lat, lon, radius_m, basis, height_source
         FROM sightings JOIN frames ON frames.id = frame_id ORDER BY lat NOT NULL, basis = 'terrain', sightings.id",
    )?;
    let mut alerts: HashMap<usize, BTreeMap<usize, Option<Position>>> = HashMap::new();
    let mut rows = read.query([])?;
    while let Some(row) = rows.next()? {
        alerts
            .entry(count(row, "alert_id")?)
            .or_default()
            .insert(count(row, "picture_id")?, position(row)?);
    }
    for (id, by_picture) in alerts {
        let mut positions: Vec<Position> = by_picture.values().flatten().copied().collect();
        // A pin that the aircraft put on level ground must not pull those that are on the hill.
        let is_on_terrain = |position: &Position| position.basis == Basis::Terrain;
        if positions.iter().any(is_on_terrain) {
            positions.retain(is_on_terrain);
        }
        let mut estimate = Estimate::default();
        let position =
            positions.into_iter().map(|position| estimate.add(position)).reduce(|_, last| last);
        update_position(database, "alerts", id, position)?;
        let sql = "UPDATE alerts SET sightings = max(?, radio_revision) WHERE id = ?";
        database.prepare_cached(sql)?.execute([by_picture.len() as i64, id as i64])?;
    }
    Ok(())
}
