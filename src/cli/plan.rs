//! `sarspot plan`

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};

use super::areas::AreaOptions;
use super::config::Config;
use super::config::ranges::{BatteryMinutes, CeilingM, FovDeg, PlanSpeedMPerS, VideoFps};
use super::options::{ModelOptions, fraction};
use crate::detect::Effort;
use crate::geo::LatLon;
use crate::input::camera::FrameSize;
use crate::mission::store::Mission;
use crate::pipeline::recall_of;
use crate::plan::{Camera, GivenSite, Limits, Pattern, PlanFormat, Request};

#[derive(clap::Args)]
pub struct Args {
    /// The camera's field of view across the picture's width, in degrees
    #[arg(long, value_name = "DEG")]
    fov: FovDeg,
    /// The pictures' size; their width lies across the track
    #[arg(long, value_name = "WxH")]
    size: FrameSize,
    /// What to write to standard output
    #[arg(long, value_enum, ignore_case = true)]
    format: PlanFormat,
    /// The mission; only what its flights left unseen or poorly seen is flown, with a close look at each undecided alert
    #[arg(long, value_name = "DIR", num_args = 1..)]
    after: Vec<PathBuf>,
    /// Ground with a probability of detection up to this, with its cover factor, is flown again
    #[arg(long, value_name = "P", value_parser = fraction, default_value_t = Request::USUAL_LEAST_POD, requires = "after")]
    least_pod: f64,
    /// Plan only for the area of this name; may be repeated
    #[arg(long, value_name = "NAME")]
    segment: Vec<String>,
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
    /// The frames a second that the camera takes, or that `check` measured on board [default: 0.5]
    #[arg(long, value_name = "F")]
    fps: Option<VideoFps>,
    /// The minutes that one battery may be flown, with your reserve taken off [default: 20]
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
    let all = args.areas.read(&config)?.or(after.prepared()?.areas());
    let named = |name: &String| {
        let names = || all.iter().map(|area| area.name.as_str()).collect::<Vec<_>>().join(", ");
        all.iter()
            .find(|area| area.name.to_lowercase() == name.trim().to_lowercase())
            .cloned()
            .with_context(|| format!("no area is called {name:?}; give one of: {}", names()))
    };
    let areas = if args.segment.is_empty() {
        all.clone()
    } else {
        args.segment.iter().map(named).collect::<Result<_>>()?
    };
    let given =
        GivenSite { launch: args.launch, terrain: &args.terrain, is_level: args.level_ground };
    let site = given.or_kept_by(&after, &areas)?;
    let model = args.model.load(&config, Effort::Thorough)?;
    let camera = Camera {
        fov_deg: args.fov.0,
        size_px: args.size.0,
        fps: args.fps.map_or(Camera::USUAL_FPS, |fps| fps.0),
    };
    let limits = Limits {
        height_m: args.max_height.map_or(Limits::USUAL.height_m, |height| height.0),
        speed_m_per_s: args.speed.map_or(Limits::USUAL.speed_m_per_s, |speed| speed.0),
    };
    let recall = recall_of(&model, 0.0, None);
    let request = Request {
        areas: &areas,
        after: &after.flights,
        least_pod: args.least_pod,
        pattern: Pattern::new(camera, &model, recall, limits, site.terrain().is_some())?,
        battery_s: args.battery.map_or(Request::USUAL_BATTERY_S, |minutes| 60.0 * minutes.0),
        site,
    };
    let plan = request.plan()?;
    io::stdout().write_all(&plan.file(args.format, args.flight)?)?;
    plan.summary(args.flight)?.iter().for_each(|line| eprintln!("{line}"));
    Ok(ExitCode::SUCCESS)
}
