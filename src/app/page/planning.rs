//! Plans from the page's form. Each is kept as its files, so that what is downloaded is what was drawn.

use std::collections::VecDeque;
use std::ops::RangeInclusive;

use anyhow::{Context, Result, anyhow, ensure};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::detect::{Effort, Model};
use crate::geo::{Aircraft, FOV_RANGE_DEG, LatLon};
use crate::infer::Kernel;
use crate::input::camera::FrameSize;
use crate::mission::export::GivenAreas;
use crate::mission::store::Mission;
use crate::plan::{
    GivenCamera, GivenSite, Guide, NoLaunch, Plan, PlanFormat, Request, Target, Wishes,
};

const KEPT_PLANS: usize = 16;
const MOST_LINE_CORNERS: usize = 1000;
const MOST_LINE_SPAN_M: f64 = 100_000.0;

/// What is left out is as usual, or as in the mission's photos.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct PlanForm {
    segment: String,
    /// This is searched in place of the segment. One place is a point.
    line: Vec<LatLon>,
    within_m: Option<f64>,
    /// This is for the ground along the line.
    cover_factor: Option<f64>,
    aircraft: Option<String>,
    fov_deg: Option<f64>,
    size: Option<String>,
    most_height_m: Option<f64>,
    battery_minutes: Option<f64>,
    overlap_percent: Option<f64>,
    slant_deg: Option<f64>,
    is_crosswise: bool,
    is_only_what_is_left: bool,
    is_thermal: bool,
    is_level: bool,
}

#[derive(Serialize)]
pub struct DrawnPlan {
    id: u32,
    /// This is the plan's GeoJSON.
    drawing: serde_json::Value,
    formats: &'static [PlanFormat],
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
        let formats = plan.useful_formats();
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
            formats,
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

/// `what` is such as "a height, in metres,".
fn checked(number: Option<f64>, range: RangeInclusive<f64>, what: &str) -> Result<Option<f64>> {
    ensure!(
        number.is_none_or(|number| range.contains(&number)),
        "give {what} from {} to {}",
        range.start(),
        range.end()
    );
    Ok(number)
}

pub fn check_fov(fov_deg: f64) -> Result<()> {
    checked(Some(fov_deg), FOV_RANGE_DEG, "a field of view, in degrees,").map(drop)
}

impl PlanForm {
    fn plan(&self, mission: &Mission, given: &GivenAreas) -> Result<Plan> {
        let name = if self.is_thermal { "thermal" } else { "rgb" };
        let model = Model::load(name.as_ref(), Effort::Thorough, Kernel::fastest())?;
        let target = self.target(mission, given)?;
        let site = GivenSite { launch: None, terrain: &[], is_level: self.is_level };
        let site =
            site.or_kept_by(mission, &target.areas).map_err(|error| match error.downcast() {
                Ok(NoLaunch) => {
                    anyhow!("heights over terrain count from the launch point; set it first")
                }
                Err(other) => other,
            })?;
        let request = Request {
            target,
            after: if self.is_only_what_is_left || self.is_crosswise {
                &mission.flights
            } else {
                &[]
            },
            camera: self.camera()?.or_flown(&mission.flown_cameras()?, self.is_thermal)?,
            model: &model,
            wishes: self.wishes()?,
            may_be_kmz: true,
            site,
        };
        request.plan()
    }

    fn target(&self, mission: &Mission, given: &GivenAreas) -> Result<Target> {
        let mut areas = given.or(mission.prepared()?.areas());
        let within_m = checked(self.within_m, Guide::WITHIN_M, "a distance, in metres,")?;
        let is_near = |place: &LatLon| {
            LatLon::checked(place.lat, place.lon).is_some()
                && place.distance_m(self.line[0]) <= MOST_LINE_SPAN_M
        };
        ensure!(
            self.line.len() <= MOST_LINE_CORNERS && self.line.iter().all(is_near),
            "the line is over the limit of {MOST_LINE_CORNERS} corners or {} km; draw a shorter one",
            MOST_LINE_SPAN_M / 1e3
        );
        let guide = match self.line[..] {
            [] => {
                areas.retain(|area| area.name == self.segment);
                ensure!(!areas.is_empty(), "choose the segment to fly");
                return Ok(Target::over(areas));
            }
            [place] => Guide::round(place, within_m),
            _ => Guide::along(vec![self.line.clone()], within_m),
        };
        Target::near(guide, checked(self.cover_factor, 0.0..=1.0, "a cover factor")?, areas)
    }

    fn camera(&self) -> Result<GivenCamera> {
        self.fov_deg.map_or(Ok(()), check_fov)?;
        let size = self.size.as_deref().map(str::parse::<FrameSize>).transpose();
        Ok(GivenCamera {
            aircraft: self
                .aircraft
                .as_deref()
                .map(Aircraft::named)
                .transpose()
                .map_err(|error| anyhow!(error))?,
            fov_deg: self.fov_deg,
            size_px: size.map_err(|error| anyhow!("{error}"))?.map(|size| size.0),
            fps: None,
        })
    }

    fn wishes(&self) -> Result<Wishes> {
        let usual = Wishes::USUAL;
        Ok(Wishes {
            most_height_m: checked(self.most_height_m, Wishes::HEIGHTS_M, "a height, in metres,")?
                .unwrap_or(usual.most_height_m),
            battery_minutes: checked(
                self.battery_minutes,
                Wishes::BATTERY_MINUTES,
                "a battery time, in minutes,",
            )?,
            overlap_percent: checked(
                self.overlap_percent,
                Wishes::OVERLAPS_PERCENT,
                "an overlap, in percent,",
            )?
            .unwrap_or(usual.overlap_percent),
            slant_deg: checked(self.slant_deg, Wishes::SLANTS_DEG, "a slant, in degrees,")?
                .unwrap_or(usual.slant_deg),
            is_crosswise: self.is_crosswise,
            ..usual
        })
    }
}
