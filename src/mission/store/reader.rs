//! Reads a mission, even while a scan is adding to it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use rusqlite::{Connection, OptionalExtension, Params, Row};

use super::columns::{Json, count, json, optional_json, path, place, position};
use super::database::open_existing;
use super::folder::{
    DATABASE_FILE, FRAMES_FOLDER, flights_in, is_being_written, with_late_flights,
};
use super::rows::{AlertRow, LAST_DETECTED_ID, SightingRow, SourceRow};
use super::setup::Kind;
use crate::domain::{Alert, PictureSize, Run, Sighting, TEST_LABEL, VideoMoment};
use crate::geo::{Footprint, LatLon, SearchArea};
use crate::imaging::{BBox, Crop};
use crate::pipeline::{FrameFacts, ResumeState};
use crate::system::real_path;

const SIGHTINGS: &str = "SELECT sightings.*, name, taken_s, video_time_s, camera_lat, camera_lon
    FROM sightings JOIN frames ON frames.id = frame_id";

pub struct FlightRecord {
    pub(super) database: Connection,
    pub folder: PathBuf,
    pub kind: Kind,
    /// This is its folder's name.
    pub name: String,
    /// This is the same in every copy of the mission, and in no other.
    pub uid: String,
    /// This names its alerts on the radio. A flight's alerts each have their own.
    pub run: Option<Run>,
    pub is_finished: bool,
    /// It holds only the alert that `sarspot check` sent to the ground.
    pub is_check: bool,
    /// The scan was told this frame rate, for video that has no timestamps.
    pub video_fps: Option<f64>,
}

impl FlightRecord {
    /// A mission from an earlier release is migrated, unless that release is still writing to it.
    pub fn open(folder: &Path) -> Result<Self> {
        Self::open_with(folder, || !is_being_written(folder))
    }

    pub(super) fn open_with(folder: &Path, may_migrate: impl FnOnce() -> bool) -> Result<Self> {
        let open = || {
            ensure!(
                folder.join(DATABASE_FILE).is_file(),
                "it has no {DATABASE_FILE}; give the folder that `sarspot scan`, `fly` or `ground` wrote"
            );
            let database = open_existing(folder, may_migrate)?;
            let name = real_path(folder)?.file_name().unwrap_or_default().display().to_string();
            let sql = "SELECT uid, kind, run, is_finished, settings ->> 'video_fps',
                kind = 'received' AND (SELECT label FROM sightings WHERE id = 1) IS ? FROM mission";
            let (uid, Json(kind), run, is_finished, video_fps, is_check) =
                database.query_row(sql, [TEST_LABEL], |row| row.try_into())?;
            let (folder, run) = (folder.to_owned(), Option::map(run, Run::from_number));
            Ok(FlightRecord {
                database,
                folder,
                kind,
                name,
                uid,
                run,
                is_finished,
                is_check,
                video_fps,
            })
        };
        open().with_context(|| format!("cannot open the mission {}", folder.display()))
    }

    /// The ground's folder stands for every flight in it. Two copies of one mission are refused,
    /// since its alerts would all show twice.
    pub fn open_all(folders: &[PathBuf]) -> Result<Vec<Self>> {
        let within =
            |folder: &PathBuf| flights_in(folder).unwrap_or_else(|| Ok(with_late_flights(folder)));
        let folders = &folders.iter().map(within).collect::<Result<Vec<_>>>()?.concat();
        let missions: Vec<FlightRecord> =
            folders.iter().map(|folder| Self::open(folder)).collect::<Result<_>>()?;
        let mut by_uid = HashMap::new();
        for (mission, folder) in missions.iter().zip(folders) {
            if let Some(earlier) = by_uid.insert(&mission.uid, folder) {
                bail!(
                    "{} and {} are the same mission; give only one",
                    earlier.display(),
                    folder.display()
                );
            }
        }
        Ok(missions)
    }

    /// Does as `open_all`, and leaves out what `sarspot check` sent.
    pub fn open_searches(folders: &[PathBuf]) -> Result<Vec<Self>> {
        Ok(Self::open_all(folders)?.into_iter().filter(|own| !own.is_check).collect())
    }

    pub(super) fn rows<T, C: FromIterator<T>>(
        &self,
        sql: &str,
        values: impl Params,
        read: fn(&Row) -> rusqlite::Result<T>,
    ) -> Result<C> {
        let query =
            || self.database.prepare(sql)?.query_map(values, read)?.collect::<Result<C, _>>();
        query().with_context(|| format!("cannot read the mission {}", self.name))
    }

    /// They come by id, which is the order of the search.
    pub fn frames(&self) -> Result<BTreeMap<usize, FrameFacts>> {
        self.rows("SELECT * FROM frames WHERE NOT is_superseded", [], |row| {
            Ok((count(row, "id")?, frame_row(row)?))
        })
    }

    /// Gives only those that say that a file was damaged or unreadable.
    pub fn unread_frames(&self) -> Result<BTreeMap<usize, FrameFacts>> {
        let sql = "SELECT * FROM frames WHERE outcome IN ('damaged', 'not-searched') AND NOT is_superseded";
        self.rows(sql, [], |row| Ok((count(row, "id")?, frame_row(row)?)))
    }

    /// Names the files that a scan passed over for their format.
    pub fn unsupported(&self) -> Result<Vec<String>> {
        Ok(self
            .database
            .query_row("SELECT unsupported FROM mission", [], |row| json(row, "unsupported"))?)
    }

    /// Names the runs of frames that the recording lacked, if this is a scan of one.
    pub fn unrecorded(&self) -> Result<Vec<String>> {
        let sql = "SELECT unrecorded FROM mission";
        Ok(self.database.query_row(sql, [], |row| json(row, "unrecorded"))?)
    }

    pub fn areas(&self) -> Result<Vec<SearchArea>> {
        Ok(self.database.query_row("SELECT areas FROM mission", [], |row| json(row, "areas"))?)
    }

    pub fn keep_areas(&self, areas: &[SearchArea]) -> Result<()> {
        Ok(self.database.execute("UPDATE mission SET areas = ?", [Json(areas)]).map(drop)?)
    }

    pub fn started_s(&self) -> Result<f64> {
        Ok(self.database.query_row("SELECT started_s FROM mission", [], |row| row.get(0))?)
    }

    /// Gives when its first picture was taken, or else when the mission was begun.
    pub fn flown_s(&self) -> Result<f64> {
        let sql = "SELECT ifnull((SELECT min(taken_s) FROM frames), started_s) FROM mission";
        Ok(self.database.query_row(sql, [], |row| row.get(0))?)
    }

    /// It is missing if the scan was begun by an earlier release.
    pub fn resume_state(&self) -> Option<ResumeState> {
        self.database
            .query_row("SELECT resume_state FROM mission", [], |row| json(row, "resume_state"))
            .ok()
    }

    pub fn frame_count(&self) -> Result<u32> {
        Ok(self
            .database
            .query_row("SELECT ifnull(max(id), 0) FROM frames", [], |row| row.get(0))?)
    }

    /// Gives how many files a scan has begun, how many it has in all, and its alerts so far.
    pub fn scan_progress(&self) -> Result<[u32; 3]> {
        let sql = "SELECT ifnull((SELECT source_id + 1 FROM frames ORDER BY id DESC LIMIT 1), 0),
            (SELECT count(*) FROM sources), (SELECT count(*) FROM alerts)";
        Ok(self.database.query_row(sql, [], |row| <(u32, u32, u32)>::try_from(row))?.into())
    }

    pub fn frame(&self, id: usize) -> Result<Option<(FrameFacts, SourceRow)>> {
        let sql = "SELECT frames.*, sources.name AS file, path, bytes FROM frames JOIN sources ON sources.id = source_id WHERE frames.id = ?";
        let read = |row: &Row| {
            let path = path(row, "path")?;
            Ok((
                frame_row(row)?,
                SourceRow { name: row.get("file")?, path, bytes: row.get("bytes")? },
            ))
        };
        Ok(self.database.query_row(sql, [id as i64], read).optional()?)
    }

    /// These are the detector's, in the order in which they were made.
    pub fn sightings(&self) -> Result<Vec<SightingRow>> {
        let all = self.sightings_with_added()?.into_iter();
        Ok(all.filter(|row| row.alert_id <= LAST_DETECTED_ID).collect())
    }

    pub fn sightings_with_added(&self) -> Result<Vec<SightingRow>> {
        self.rows(&format!("{SIGHTINGS} ORDER BY sightings.id"), [], sighting_row)
    }

    /// The best comes first.
    pub fn sightings_of(&self, alert_id: usize) -> Result<Vec<SightingRow>> {
        self.rows(
            &format!("{SIGHTINGS} WHERE alert_id = ? ORDER BY peak DESC, sightings.id"),
            [alert_id as i64],
            sighting_row,
        )
    }

    /// These are the detector's, by id.
    pub fn alerts(&self) -> Result<Vec<AlertRow>> {
        let all = self.alerts_with_added()?.into_iter();
        Ok(all.filter(|row| row.alert.id <= LAST_DETECTED_ID).collect())
    }

    pub fn alerts_with_added(&self) -> Result<Vec<AlertRow>> {
        let _one_moment = self.database.unchecked_transaction()?;
        let best_ids = "SELECT (SELECT id FROM sightings WHERE alert_id = alerts.id ORDER BY peak DESC, id LIMIT 1) FROM alerts";
        let best: Vec<SightingRow> = self.rows(
            &format!("{SIGHTINGS} WHERE sightings.id IN ({best_ids}) ORDER BY alert_id"),
            [],
            sighting_row,
        )?;
        let with_passes = "SELECT alerts.*, max(pass) AS passes, max(has_colour) AS has_colour
            FROM alerts JOIN sightings ON alert_id = alerts.id GROUP BY alerts.id";
        let totals: HashMap<usize, _> = self.rows(with_passes, [], |row| {
            Ok((
                count(row, "id")?,
                (
                    count(row, "sightings")?,
                    row.get("passes")?,
                    row.get("has_colour")?,
                    row.get("is_near_launch")?,
                    position(row)?,
                ),
            ))
        })?;
        let join = |best: SightingRow| {
            let &(sightings, encounters, has_colour, is_near_launch, position) =
                totals.get(&best.alert_id)?;
            Some(AlertRow {
                alert: Alert {
                    id: best.alert_id,
                    best: best.sighting.clone(),
                    sightings,
                    encounters,
                    has_colour,
                    is_near_launch,
                    position,
                },
                best,
            })
        };
        Ok(best.into_iter().filter_map(join).collect())
    }

    pub fn crop(&self, sighting_id: usize) -> Result<Option<Vec<u8>>> {
        self.jpeg("SELECT jpeg FROM crops WHERE sighting_id = ?", sighting_id)
    }

    /// One is kept for each frame that has a footprint or a sighting.
    pub fn overview(&self, frame_id: usize) -> Result<Option<Vec<u8>>> {
        self.jpeg("SELECT jpeg FROM overviews WHERE frame_id = ?", frame_id)
    }

    /// Gives the best crop of the alert's latest pass that has one, with the person's box.
    pub fn best_crop(&self, alert_id: usize) -> Result<Option<(BBox, Crop)>> {
        let sightings = self.sightings_of(alert_id)?.into_iter();
        let with_crops = sightings.filter_map(|row| Some((row.crop_box?, row)));
        let Some((view, best)) = with_crops.min_by_key(|(_, row)| Reverse(row.encounter)) else {
            return Ok(None);
        };
        Ok(self.crop(best.id)?.map(|jpeg| (best.sighting.bbox, Crop { view, jpeg })))
    }

    /// Says where a flight recorded this frame. The disk may have had no room for the file.
    pub fn recording(&self, frame_id: usize) -> Result<Option<PathBuf>> {
        let sql = "SELECT recording FROM frames WHERE id = ? AND recording NOT NULL";
        let path: Option<String> =
            self.database.query_row(sql, [frame_id as i64], |row| row.get(0)).optional()?;
        let name = path.as_ref().and_then(|path| Path::new(path).file_name());
        Ok(name.map(|name| self.folder.join(FRAMES_FOLDER).join(name)))
    }

    /// Says which picture of each alert has come over the radio, and in which pass.
    pub fn pictures_received(&self) -> Result<HashMap<usize, (PictureSize, u32)>> {
        self.rows("SELECT * FROM pictures", [], |row| {
            Ok((count(row, "alert_id")?, (json(row, "size")?, row.get("pass")?)))
        })
    }

    /// Gives the footprints that came over the radio, each with its camera's place, as they were flown.
    pub fn coverage_received(&self) -> Result<Vec<(Option<LatLon>, Footprint)>> {
        self.rows("SELECT * FROM coverage WHERE footprint NOT NULL ORDER BY id", [], |row| {
            Ok((place(row, ["camera_lat", "camera_lon"])?, json(row, "footprint")?))
        })
    }

    pub fn coverage_count(&self) -> Result<u32> {
        let sql = "SELECT ifnull(max(id), 0) FROM coverage";
        Ok(self.database.query_row(sql, [], |row| row.get(0))?)
    }

    fn jpeg(&self, sql: &str, id: usize) -> Result<Option<Vec<u8>>> {
        Ok(self.database.query_row(sql, [id as i64], |row| row.get(0)).optional()?)
    }
}

fn frame_row(row: &Row) -> rusqlite::Result<FrameFacts> {
    let moment = row.get::<_, Option<u32>>("video_index")?.zip(row.get("video_time_s")?);
    Ok(FrameFacts {
        source: count(row, "source_id")?,
        name: row.get("name")?,
        moment: moment.map(|(index, time_s)| VideoMoment { index: index.into(), time_s }),
        taken_s: row.get("taken_s")?,
        outcome: json(row, "outcome")?,
        model: row.get("model")?,
        camera: place(row, ["camera_lat", "camera_lon"])?,
        heading: json(row, "heading")?,
        is_coarse: row.get("is_coarse")?,
        footprint: optional_json(row, "footprint")?,
    })
}

fn sighting_row(row: &Row) -> rusqlite::Result<SightingRow> {
    let sighting = Sighting {
        frame: row.get("name")?,
        label: row.get("label")?,
        bbox: json(row, "box")?,
        peak: row.get("peak")?,
        appearance: optional_json(row, "appearance")?,
        has_colour: row.get("has_colour")?,
        warmest_c: row.get("warmest_c")?,
        camera: place(row, ["camera_lat", "camera_lon"])?,
        position: position(row)?
            .ok_or(row.get::<_, Option<String>>("no_position")?.unwrap_or_default()),
    };
    Ok(SightingRow {
        id: count(row, "id")?,
        alert_id: count(row, "alert_id")?,
        frame_id: count(row, "frame_id")?,
        sighting,
        encounter: row.get("pass")?,
        taken_s: row.get("taken_s")?,
        video_time_s: row.get("video_time_s")?,
        crop_box: optional_json(row, "crop_box")?,
    })
}
