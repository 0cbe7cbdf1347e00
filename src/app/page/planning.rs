//! Plans from the page's form. Each is kept as its files, so that what is downloaded is what was drawn.

use std::collections::VecDeque;

use anyhow::{Context, Result, anyhow, ensure};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::detect::{Effort, Model};
use crate::geo::FOV_RANGE_DEG;
use crate::infer::Kernel;
use crate::input::camera::FrameSize;
use crate::mission::export::GivenAreas;
use crate::mission::store::Mission;
use crate::pipeline::recall_of;
use crate::plan::{Camera, GivenSite, Limits, NoLaunch, Pattern, Plan, PlanFormat, Request};

const KEPT_PLANS: usize = 16;
const FORMATS: [PlanFormat; 4] =
    [PlanFormat::Geojson, PlanFormat::Qgc, PlanFormat::Waypoints, PlanFormat::Kmz];

#[derive(Deserialize)]
pub struct PlanForm {
    segment: String,
    fov_deg: f64,
    size: String,
    most_height_m: f64,
    battery_minutes: f64,
    is_only_what_is_left: bool,
    is_thermal: bool,
    is_level: bool,
}

#[derive(Serialize)]
pub struct DrawnPlan {
    id: u32,
    /// This is the plan's GeoJSON.
    drawing: serde_json::Value,
}

struct PlanFile {
    format: PlanFormat,
    flight: usize,
    bytes: Vec<u8>,
}

#[derive(Default)]
pub struct Plans(Mutex<VecDeque<(u32, Vec<PlanFile>)>>);

impl Plans {
    pub fn draw(
        &self,
        form: &PlanForm,
        mission: &Mission,
        given: &GivenAreas,
    ) -> Result<DrawnPlan> {
        let plan = form.plan(mission, given)?;
        let formats = if plan.is_flyable() { &FORMATS[..] } else { &FORMATS[..1] };
        let wanted = (1..=plan.flight_count())
            .flat_map(|flight| formats.iter().map(move |&format| (format, flight)));
        let file = |(format, flight)| {
            Ok(PlanFile { format, flight, bytes: plan.file(format, Some(flight))? })
        };
        let (id, files) = (fastrand::u32(..), wanted.map(file).collect::<Result<_>>()?);
        let mut plans = self.0.lock();
        plans.truncate(KEPT_PLANS - 1);
        plans.push_front((id, files));
        Ok(DrawnPlan {
            id,
            drawing: serde_json::from_slice(&plan.file(PlanFormat::Geojson, None)?)?,
        })
    }

    pub fn file(&self, id: u32, format: PlanFormat, flight: usize) -> Result<Vec<u8>> {
        let plans = self.0.lock();
        let mut files =
            plans.iter().filter(|(kept_id, _)| *kept_id == id).flat_map(|(_, files)| files);
        let file = files.find(|file| (file.format, file.flight) == (format, flight));
        Ok(file.context("sarspot no longer has this plan; draw it again")?.bytes.clone())
    }
}

pub fn check_fov(fov_deg: f64) -> Result<()> {
    let (least, most) = FOV_RANGE_DEG.into_inner();
    ensure!(
        FOV_RANGE_DEG.contains(&fov_deg),
        "give a field of view from {least} to {most} degrees"
    );
    Ok(())
}

impl PlanForm {
    fn plan(&self, mission: &Mission, given: &GivenAreas) -> Result<Plan> {
        check_fov(self.fov_deg)?;
        ensure!((5.0..=1000.0).contains(&self.most_height_m), "give a height from 5 to 1000 m");
        ensure!(
            (1.0..=1000.0).contains(&self.battery_minutes),
            "give a battery time from 1 to 1000 minutes"
        );
        let FrameSize(size_px) = self.size.parse().map_err(|error| anyhow!("{error}"))?;
        let name = if self.is_thermal { "thermal" } else { "rgb" };
        let model = Model::load(name.as_ref(), Effort::Thorough, Kernel::fastest())?;
        let camera = Camera { fov_deg: self.fov_deg, size_px, fps: Camera::USUAL_FPS };
        let limits = Limits { height_m: self.most_height_m, ..Limits::USUAL };
        let mut areas = given.or(mission.prepared()?.areas());
        areas.retain(|area| area.name == self.segment);
        ensure!(!areas.is_empty(), "choose the segment to fly");
        let site = GivenSite { launch: None, terrain: &[], is_level: self.is_level };
        let site = site.or_kept_by(mission, &areas).map_err(|error| match error.downcast() {
            Ok(NoLaunch) => {
                anyhow!("heights over terrain count from the launch point; set it first")
            }
            Err(other) => other,
        })?;
        let recall = recall_of(&model, 0.0, None);
        let request = Request {
            areas: &areas,
            after: if self.is_only_what_is_left { &mission.flights } else { &[] },
            least_pod: Request::USUAL_LEAST_POD,
            pattern: Pattern::new(camera, &model, recall, limits, site.terrain().is_some())?,
            battery_s: 60.0 * self.battery_minutes,
            site,
        };
        request.plan()
    }
}
