//! `sarspot plan`

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};

use super::areas::AreaOptions;
use super::config::Config;
use super::config::ranges::{
    BatteryMinutes, CeilingM, FovDeg, OverlapPercent, PlanSpeedMPerS, SlantDeg, VideoFps, WithinM,
};
use super::options::{ModelOptions, fraction};
use crate::detect::Effort;
use crate::domain::folded;
use crate::geo::{Aircraft, LatLon};
use crate::input::area::read_lines;
use crate::input::camera::FrameSize;
use crate::mission::store::{FlownCamera, Mission};
use crate::plan::{GivenCamera, GivenSite, Guide, PlanFormat, Request, Target, Wishes};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("guide").args(["along", "around"]))]
pub struct Args {
    /// Such as "Mavic 3T" or mini-4-pro; it gives the camera, the limits and the KMZ's form [default: as in the mission's photos]
    #[arg(long, value_name = "NAME", value_parser = Aircraft::named)]
    aircraft: Option<&'static Aircraft>,
    /// The camera's field of view across the picture's width, in degrees [default: the aircraft's]
    #[arg(long, value_name = "DEG")]
    fov: Option<FovDeg>,
    /// The pictures' size; their width lies across the track [default: the aircraft's]
    #[arg(long, value_name = "WxH")]
    size: Option<FrameSize>,
    /// What to write to standard output
    #[arg(long, value_enum, ignore_case = true)]
    format: PlanFormat,
    /// The mission; only what its flights left unseen or poorly seen is flown, with a close look at each undecided alert
    #[arg(long, value_name = "DIR", num_args = 1..)]
    after: Vec<PathBuf>,
    /// Ground with a probability of detection up to this, with its cover factor, is flown again
    #[arg(long, value_name = "P", value_parser = fraction, default_value_t = Wishes::USUAL.least_pod, requires = "after")]
    least_pod: f64,
    /// Plan only for the area or the line of this name; may be repeated
    #[arg(long, value_name = "NAME", conflicts_with = "around")]
    segment: Vec<String>,
    /// Search along the lines in this GeoJSON, KML, KMZ or GPX file, such as a path, a creek or a shore
    #[arg(long, value_name = "FILE")]
    along: Option<PathBuf>,
    /// Search outwards from this place, or from the mission's marker of this name
    #[arg(long, value_name = "LAT,LON|NAME", allow_hyphen_values = true)]
    around: Option<String>,
    /// How far to search on each side of the line, or from the place, in metres [default: 50 and 300]
    #[arg(long, value_name = "M", requires = "guide")]
    within: Option<WithinM>,
    /// How much of their width neighbouring lanes share, in percent [default: 30]
    #[arg(long, value_name = "PERCENT")]
    overlap: Option<OverlapPercent>,
    /// Fly wooded ground again, across the earlier flights' lanes
    #[arg(long)]
    crosswise: bool,
    /// Fly wooded ground again, with the camera this many degrees ahead of straight down
    #[arg(long, value_name = "DEG")]
    slant: Option<SlantDeg>,
    /// Where the aircraft takes off [default: the mission's, or else at the first waypoint]
    #[arg(long, value_name = "LAT,LON", allow_hyphen_values = true)]
    launch: Option<LatLon>,
    /// An elevation model to follow, as SRTM .hgt or .hgt.zip, GeoTIFF, or a folder of them; may be repeated [default: what the mission keeps]
    #[arg(long, visible_alias = "dem", value_name = "FILE")]
    terrain: Vec<PathBuf>,
    /// Your word that the whole area is level with the launch point, so that no terrain is needed
    #[arg(long, conflicts_with = "terrain")]
    level_ground: bool,
    /// The most height above the ground, in metres [default: 120]
    #[arg(long, value_name = "M")]
    max_height: Option<CeilingM>,
    /// The most speed, in metres a second [default: 10]
    #[arg(long, value_name = "M/S")]
    speed: Option<PlanSpeedMPerS>,
    /// The frames a second that the camera takes, or that `check` measured on board [default: the aircraft's, or 0.5]
    #[arg(long, value_name = "F")]
    fps: Option<VideoFps>,
    /// The minutes that one battery may be flown, with your reserve taken off [default: the aircraft's, or 20]
    #[arg(long, value_name = "MINUTES")]
    battery: Option<BatteryMinutes>,
    /// Which battery's flight to write, counting from 1; needed if the route takes more than one
    #[arg(long, value_name = "N")]
    flight: Option<usize>,
    #[command(flatten)]
    model: ModelOptions,
    #[command(flatten)]
    areas: AreaOptions,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    ensure!(
        args.format != PlanFormat::Kmz || !io::stdout().is_terminal(),
        "a KMZ is not text; add `> plan.kmz`"
    );
    let (config, after) = (Config::default(), Mission::open(&args.after)?);
    let target = args.target(&config, &after)?;
    let given =
        GivenSite { launch: args.launch, terrain: &args.terrain, is_level: args.level_ground };
    let site = given.or_kept_by(&after, &target.areas)?;
    let camera = GivenCamera {
        aircraft: args.aircraft,
        fov_deg: args.fov.map(|fov| fov.0),
        size_px: args.size.map(|size| size.0),
        fps: args.fps.map(|fps| fps.0),
    };
    let flown = if camera.is_whole() { Vec::new() } else { after.flown_cameras()? };
    let model = args.model.load_for(FlownCamera::are_thermal(&flown), &config, Effort::Thorough)?;
    let request = Request {
        target,
        after: &after.flights,
        camera: camera.or_flown(&flown, model.is_thermal())?,
        model: &model,
        wishes: args.wishes(),
        may_be_kmz: args.format == PlanFormat::Kmz,
        site,
    };
    let plan = request.plan()?;
    io::stdout().write_all(&plan.file(args.format, args.flight)?)?;
    plan.summary(args.flight)?.iter().for_each(|line| eprintln!("{line}"));
    Ok(ExitCode::SUCCESS)
}

/// Gives those of `all` that have one of the `wanted` names, or all if none is wanted.
fn chosen<T>(
    mut all: Vec<T>,
    name_of: fn(&T) -> &str,
    wanted: &[String],
    kind: &str,
) -> Result<Vec<T>> {
    let is_called = |thing: &T, name: &String| folded(name_of(thing)) == folded(name.trim());
    if let Some(name) = wanted.iter().find(|name| !all.iter().any(|thing| is_called(thing, name))) {
        let names = all.iter().map(name_of).collect::<Vec<_>>().join(", ");
        let choice = if all.is_empty() {
            "there is none".to_owned()
        } else {
            format!("give one of: {names}")
        };
        bail!("no {kind} is called {name:?}; {choice}");
    }
    all.retain(|thing| wanted.is_empty() || wanted.iter().any(|name| is_called(thing, name)));
    Ok(all)
}

impl Args {
    fn target(&self, config: &Config, mission: &Mission) -> Result<Target> {
        let (given, prepared) = (self.areas.read(config)?, mission.prepared()?);
        let (areas, within_m) = (given.or(prepared.areas()), self.within.map(|within| within.0));
        let guide = match (&self.along, &self.around) {
            (Some(file), _) => {
                let lines = chosen(read_lines(file)?, |(name, _)| name, &self.segment, "line")?;
                Guide::along(lines.into_iter().map(|(_, places)| places).collect(), within_m)
            }
            (_, Some(text)) => {
                let marked = |remedy| {
                    let markers = chosen(
                        prepared.markers(),
                        |marker| &marker.name,
                        std::slice::from_ref(text),
                        "marker",
                    );
                    anyhow::Ok(
                        markers.with_context(|| format!("{text:?} is no place; {remedy}"))?[0]
                            .place,
                    )
                };
                Guide::round(text.parse().or_else(marked)?, within_m)
            }
            _ => return Ok(Target::over(chosen(areas, |area| &area.name, &self.segment, "area")?)),
        };
        Target::near(guide, given.cover_factor, areas)
    }

    fn wishes(&self) -> Wishes {
        let usual = Wishes::USUAL;
        Wishes {
            most_height_m: self.max_height.map_or(usual.most_height_m, |height| height.0),
            most_speed_m_per_s: self.speed.map_or(usual.most_speed_m_per_s, |speed| speed.0),
            battery_minutes: self.battery.map(|minutes| minutes.0),
            overlap_percent: self.overlap.map_or(usual.overlap_percent, |overlap| overlap.0),
            slant_deg: self.slant.map_or(usual.slant_deg, |slant| slant.0),
            is_crosswise: self.crosswise,
            least_pod: self.least_pod,
        }
    }
}
