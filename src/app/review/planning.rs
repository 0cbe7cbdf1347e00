//! A plan for what the page's missions have left, from the page's form.

use anyhow::{Result, anyhow, ensure};
use serde::Deserialize;

use crate::detect::{Effort, Model};
use crate::infer::Kernel;
use crate::input::camera::FrameSize;
use crate::mission::export::GivenAreas;
use crate::mission::store::Mission;
use crate::pipeline::recall_of;
use crate::plan::{Camera, GivenSite, Limits, NoLaunch, Pattern, Plan, Request};

#[derive(Deserialize)]
pub struct PlanForm {
    fov: f64,
    size: String,
    max_height: f64,
    battery: f64,
    /// Left empty, it is the latest mission's.
    #[serde(default)]
    launch: String,
    /// A browser sends a box only if it is ticked.
    after: Option<String>,
    thermal: Option<String>,
    level_ground: Option<String>,
    pub flight: Option<usize>,
}

impl PlanForm {
    pub fn plan(&self, mission: &Mission, given: &GivenAreas) -> Result<Plan> {
        ensure!((1.0..=150.0).contains(&self.fov), "give a field of view from 1 to 150 degrees");
        ensure!((5.0..=1000.0).contains(&self.max_height), "give a height from 5 to 1000 m");
        ensure!(
            (1.0..=1000.0).contains(&self.battery),
            "give a battery time from 1 to 1000 minutes"
        );
        let FrameSize(size_px) = self.size.parse().map_err(|error| anyhow!("{error}"))?;
        let name = if self.thermal.is_some() { "thermal" } else { "rgb" };
        let model = Model::load(name.as_ref(), Effort::Thorough, Kernel::fastest())?;
        let camera = Camera { fov_deg: self.fov, size_px, fps: Camera::USUAL_FPS };
        let limits = Limits { height_m: self.max_height, ..Limits::USUAL };
        let typed = Some(self.launch.trim()).filter(|text| !text.is_empty());
        let launch = typed.map(str::parse).transpose().map_err(|error| anyhow!("{error}"))?;
        let areas = given.or(mission.prepared()?.areas());
        let site = GivenSite { launch, terrain: &[], is_level: self.level_ground.is_some() };
        let site = site.or_kept_by(mission, &areas).map_err(|error| match error.downcast() {
            Ok(NoLaunch) => {
                anyhow!("heights over terrain count from the take-off point; type it in")
            }
            Err(other) => other,
        })?;
        let recall = recall_of(&model, 0.0, None);
        let request = Request {
            areas: &areas,
            after: if self.after.is_some() { &mission.flights } else { &[] },
            least_pod: Request::USUAL_LEAST_POD,
            pattern: Pattern::new(camera, &model, recall, limits, site.terrain().is_some())?,
            battery_s: 60.0 * self.battery,
            site,
        };
        request.plan()
    }
}
