//! Gives each flight of a mission its launch point, and places it again when that or the terrain has changed.

use std::sync::Arc;

use anyhow::Result;

use super::folder::Refusal;
use super::kept_files::TerrainFiles;
use super::mission::Mission;
use super::placing::Footing;
use super::reader::FlightRecord;
use super::run_writer::LockedFlight;
use crate::geo::{LatLon, Pose, Surface, Terrain};
use crate::input::pose::{SAME_LEVEL_M, find_launch, lacks_launch, launch_level_m};
use crate::pipeline::MeasuredFrame;

/// No aircraft of a team's flies further from where it took off.
const MOST_RANGE_M: f64 = 20_000.0;
/// A team may well take off from another place on the next day.
const OTHER_DAY_S: f64 = 12.0 * 3600.0;

/// A mission's elevation models, read.
pub struct Elevation {
    pub files: TerrainFiles,
    pub terrain: Option<Arc<Terrain>>,
}

impl Elevation {
    pub fn read(files: TerrainFiles) -> Result<Self> {
        Ok(Elevation { terrain: files.read()?, files })
    }

    pub fn footing(&self, launch: Option<LatLon>) -> Footing {
        let surface = Surface { terrain: self.terrain.clone(), launch, height_m: None };
        Footing { surface, name: self.files.name_with(launch) }
    }

    pub fn covers(&self, place: LatLon) -> bool {
        self.terrain.as_ref().is_some_and(|terrain| terrain.elevation_m(place).is_some())
    }

    /// Says whether some of these poses are over the terrain, with heights that count from a launch point.
    pub fn needs_launch(&self, poses: &[Pose]) -> bool {
        poses.iter().any(|pose| lacks_launch(pose) && self.covers(pose.place))
    }
}

/// What became of one flight when a mission was placed again.
#[derive(Clone, Copy, PartialEq)]
pub enum Placed {
    Again,
    /// Its heights count from a launch point that is not known, so its pins stay on level ground.
    WithoutLaunch,
    /// Its frames are still on the aircraft, or were searched before schema 3, which kept no poses.
    WithoutPoses,
    /// A run is adding to it.
    NotYet,
}

fn poses_of(frames: &[MeasuredFrame]) -> Vec<Pose> {
    frames.iter().filter_map(|frame| frame.measured.as_ref()?.pose_for_launch()).collect()
}

impl Mission {
    /// Gives the launch point that the team has named, for a flight that does not record its own.
    /// It gives none if another flight took off there, and this one is of another day or level.
    pub fn prepared_launch_for(
        &self,
        poses: &[Pose],
        flown_s: Option<f64>,
    ) -> Result<Option<LatLon>> {
        let is_near = |launch: &LatLon| {
            poses
                .iter()
                .any(|pose| lacks_launch(pose) && pose.place.distance_m(*launch) <= MOST_RANGE_M)
        };
        let Some(launch) = self.prepared()?.launch.map(|launch| launch.thing).filter(is_near)
        else {
            return Ok(None);
        };
        let level_m = poses.iter().find_map(launch_level_m);
        let mut agrees = None;
        for flight in &self.flights {
            if flight.launch()? == Some(launch) {
                let frames = flight.measured_frames()?;
                let levels_m = poses_of(&frames).iter().find_map(launch_level_m).zip(level_m);
                let times_s = frames.iter().find_map(|frame| frame.taken_s).zip(flown_s);
                let is_alike = levels_m.is_none_or(|(a, b)| (a - b).abs() <= SAME_LEVEL_M)
                    && times_s.is_none_or(|(a, b)| (a - b).abs() <= OTHER_DAY_S);
                agrees = agrees.max(Some(is_alike));
            }
        }
        Ok(agrees.unwrap_or(true).then_some(launch))
    }

    /// Gives the flights that have no launch point the one that they show, or else the team's.
    fn settle_launches(&self) -> Result<()> {
        let mut lacking = Vec::new();
        for flight in &self.flights {
            let frames =
                if flight.launch()?.is_none() { flight.measured_frames()? } else { Vec::new() };
            let poses = poses_of(&frames);
            if poses.iter().any(lacks_launch) {
                lacking.push((flight, poses, frames.iter().find_map(|frame| frame.taken_s)));
            }
        }
        // Of flights that cannot all have taken off there, the nearest is likeliest to have.
        if let Some(launch) = self.prepared()?.launch {
            let apart_m = |poses: &[Pose]| poses[0].place.distance_m(launch.thing);
            lacking.sort_by(|a, b| apart_m(&a.1).total_cmp(&apart_m(&b.1)));
        }
        for (flight, poses, flown_s) in lacking {
            let prepared = || self.prepared_launch_for(&poses, flown_s);
            let found = find_launch(std::slice::from_ref(&poses));
            if let Some(launch) = found.map_or_else(prepared, |launch| Ok(Some(launch)))? {
                flight.set_launch(launch)?;
            }
        }
        Ok(())
    }

    /// Places each flight whose pins rest on anything but this terrain and its launch point. It
    /// names those, and those for which the terrain is of no use.
    pub fn place_again(&self, elevation: &Elevation) -> Result<Vec<(&FlightRecord, Placed)>> {
        if elevation.terrain.is_some() || self.prepared()?.launch.is_some() {
            self.settle_launches()?;
        }
        let mut outcomes = Vec::new();
        for flight in &self.flights {
            outcomes.extend(place_again(flight, elevation)?.map(|placed| (flight, placed)));
        }
        Ok(outcomes)
    }
}

fn place_again(flight: &FlightRecord, elevation: &Elevation) -> Result<Option<Placed>> {
    let (launch, placed_with) = (flight.launch()?, flight.placed_with()?);
    let footing = elevation.footing(launch);
    let is_same = placed_with.as_ref() == Some(&footing.name);
    // Terrain that has been deleted is no reason to make good pins worse.
    if placed_with.is_some() && elevation.terrain.is_none() || is_same && launch.is_some() {
        return Ok(None);
    }
    let frames = flight.measured_frames()?;
    let poses = poses_of(&frames);
    let has_launch = launch.is_some_and(|launch| elevation.covers(launch));
    let lacks_launch = elevation.needs_launch(&poses) && !has_launch;
    if frames.iter().all(|frame| frame.measured.is_none()) {
        let has_pins = flight.alerts()?.iter().any(|row| row.alert.position.is_some());
        return Ok(has_pins.then_some(Placed::WithoutPoses));
    }
    let is_elsewhere = frames.iter().all(|frame| {
        let camera = frame.measured.as_ref().and_then(|measured| measured.camera());
        camera.is_none_or(|camera| !elevation.covers(camera))
    });
    if is_same || is_elsewhere && placed_with.is_some() {
        return Ok(lacks_launch.then_some(Placed::WithoutLaunch));
    }
    let mut locked = match LockedFlight::open(&flight.folder) {
        Err(error) if error.is::<Refusal>() => return Ok(Some(Placed::NotYet)),
        locked => locked?,
    };
    // A run may have added frames before the lock was taken.
    locked.place(&locked.record.measured_frames()?, &footing, None)?;
    Ok(Some(if lacks_launch { Placed::WithoutLaunch } else { Placed::Again }))
}
