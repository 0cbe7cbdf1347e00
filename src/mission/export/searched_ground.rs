//! The ground that one or several missions covered, as the review page and every export show it.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Serialize;

use super::unsearched::passed_over;
use crate::geo::{Footprint, LatLon};
use crate::mission::store::{Kind, Mission};
use crate::pipeline::{Coverage, FrameFacts, FrameProblems};

#[derive(Serialize)]
pub struct SearchedGround {
    pub coverage: Coverage,
    /// The camera's way is one line for each mission.
    pub tracks: Vec<Vec<LatLon>>,
    pub warnings: Vec<String>,
    /// The ground has only those frames that raised an alert, so none of a received mission's is here.
    #[serde(skip)]
    pub frames: Vec<BTreeMap<usize, FrameFacts>>,
}

impl SearchedGround {
    pub fn of(missions: &[Mission]) -> Result<Self> {
        let frames_of = |mission: &Mission| match mission.kind {
            Kind::Received => Ok(BTreeMap::new()),
            Kind::Scan | Kind::Flight => mission.frames(),
        };
        let frames: Vec<_> = missions.iter().map(frames_of).collect::<Result<_>>()?;
        let received: Vec<_> =
            missions.iter().map(Mission::coverage_received).collect::<Result<_>>()?;
        let (mut footprints, mut tracks, mut warnings) = (Vec::new(), Vec::new(), Vec::new());
        for ((mission, frames), received) in missions.iter().zip(&frames).zip(&received) {
            let views = || {
                let own = frames.values().map(|frame| (frame.camera, frame.footprint.as_ref()));
                own.chain(received.iter().map(|(camera, footprint)| (*camera, Some(footprint))))
            };
            footprints.push(views().filter_map(|(_, own)| own).collect::<Vec<&Footprint>>());
            tracks.push(views().filter_map(|(camera, _)| camera).collect());
            let own = passed_over(mission)?.chain(FrameProblems::of(frames.values()).warnings());
            warnings.extend(own.map(|warning| format!("{}: {warning}", mission.name)));
        }
        Ok(SearchedGround { coverage: Coverage::of(&footprints), tracks, warnings, frames })
    }
}
