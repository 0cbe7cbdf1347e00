//! `sarspot locate`

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use glam::dvec2;
use serde_json::json;

use super::config::{Config, FlightSettings};
use super::footage_locator::{check_flags, footage_locator, launch_for, with_cameras_clock};
use crate::domain::Frame;
use crate::geo::Basis;
use crate::imaging::{Features, overview};
use crate::input::footage::{
    Glance, NamedCamera, PHOTO_EXTENSIONS, Source, has_extension, read_photo,
};
use crate::input::pose::read_terrain;
use crate::pipeline::{Checked, Heading, HeadingCheck, HeadingState, Locator};

/// Two can show that the flight's headings are wrong, even if the photo overlaps neither.
const EARLIER_PHOTOS: usize = 2;

#[derive(clap::Args)]
pub struct Args {
    /// The photos beside it in its folder serve to check its heading
    photo: PathBuf,
    /// Pixels from the left of the upright picture
    x: f64,
    /// Pixels from the top
    y: f64,
    /// Print JSON instead of words
    #[arg(long)]
    json: bool,
    /// A TOML file of settings; flags override it
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(flatten)]
    flight: FlightSettings,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let settings = args.flight.or(&Config::load_or_default(args.config.as_deref())?.flight);
    let others = photos_beside(&args.photo);
    let source = |path: &PathBuf| Source { name: String::new(), path: path.clone(), error: None };
    let mut sources: Vec<Source> = others.iter().chain([&args.photo]).map(source).collect();
    sources.sort_by(|a, b| a.path.file_name().cmp(&b.path.file_name()));
    check_flags(&args.flight, &settings, &sources)?;
    let terrain =
        (!settings.terrain.is_empty()).then(|| read_terrain(&settings.terrain)).transpose()?;
    let bands = sources.iter().filter_map(Source::named_band);
    let locator = footage_locator(&settings, args.flight.mount(), terrain.map(Arc::new), bands)?;
    let needs_others = locator.log.is_some() || locator.surface.terrain.is_some();
    let glances: Vec<_> =
        sources.iter().filter(|_| needs_others).map(|photo| Glance::at(photo, false)).collect();
    let glances = Vec::from_iter(&glances);
    let mut locator = with_cameras_clock(locator, &glances, settings.clock_offset_s())?;
    locator.surface.launch = launch_for(&locator, &glances)?;
    let mut frame =
        read_photo(&args.photo).with_context(|| format!("cannot read {}", args.photo.display()))?;
    frame.capture.band = frame.capture.band.or(source(&args.photo).named_band());
    let (pixel, size_px) = (dvec2(args.x, args.y), frame.size_px());
    let is_inside = pixel.min_element() >= 0.0 && pixel.cmple(size_px).all();
    ensure!(
        is_inside,
        "{}, {} is outside {}, which is {} x {} pixels",
        args.x,
        args.y,
        args.photo.display(),
        size_px.x,
        size_px.y
    );
    let Checked { view, heading, turned_deg, .. } =
        check_heading(&args.photo, &others, &frame, &locator)?;
    let heading_note = match heading {
        Heading::Corrected => Some(format!(
            "The recorded heading is wrong by {:.0}°; it is corrected from how the picture moves.",
            turned_deg.abs()
        )),
        Heading::Unknown => {
            Some("The heading is unknown, and the radius allows for any.".to_owned())
        }
        Heading::Unchecked => {
            Some("No photo beside this one could confirm its recorded heading.".to_owned())
        }
        Heading::Absent | Heading::Confirmed | Heading::Measured => None,
    };
    let (answer, words) = match view.and_then(|view| view.locate(pixel)) {
        Ok(position) => {
            let downward = (position.basis == Basis::Camera)
                .then(|| "The radius covers only a downward view.".to_owned());
            let note = [position.describe()]
                .into_iter()
                .chain(heading_note)
                .chain(downward)
                .collect::<Vec<_>>()
                .join(" ");
            let (mut answer, place) = (json!(position), position.place);
            (answer["mgrs"], answer["heading"], answer["note"]) =
                (place.mgrs().into(), json!(heading), note.as_str().into());
            (
                answer,
                format!(
                    "{:.6}, {:.6}  {}  within {} m\n{note}",
                    place.lat,
                    place.lon,
                    place.mgrs().unwrap_or_default(),
                    position.radius_m
                ),
            )
        }
        Err(reason) => (
            json!({ "lat": null, "lon": null, "radius_m": null, "reason": reason.to_string() }),
            format!("No position: {reason}."),
        ),
    };
    writeln!(io::stdout(), "{}", if args.json { answer.to_string() } else { words })?;
    Ok(ExitCode::SUCCESS)
}

/// Lists the same camera's other photos in the folder, by name.
fn photos_beside(path: &Path) -> Vec<PathBuf> {
    let folder = path.with_file_name(".").read_dir().into_iter().flatten().flatten();
    let is_other = |other: &PathBuf| {
        has_extension(other, PHOTO_EXTENSIONS)
            && other.file_name() != path.file_name()
            && NamedCamera::of(other) == NamedCamera::of(path)
    };
    let mut photos: Vec<PathBuf> = folder.map(|entry| entry.path()).filter(is_other).collect();
    photos.sort();
    photos
}

/// Runs the photo and its neighbours by name through the same check as a scan.
fn check_heading(
    path: &Path,
    others: &[PathBuf],
    frame: &Frame,
    locator: &Locator,
) -> Result<Checked<bool>> {
    let has_attitude = locator.locate(frame).view.is_ok_and(|view| view.pose.attitude.is_some());
    let photos = if has_attitude { others } else { &[] };
    let (before, after) =
        photos.split_at(photos.partition_point(|other| other.file_name() < path.file_name()));
    let read = |path: &PathBuf| Some((false, read_photo(path).ok()?));
    let earlier = before[before.len().saturating_sub(EARLIER_PHOTOS)..].iter().filter_map(read);
    let mut check = HeadingCheck::new(HeadingState::default());
    for (is_wanted, frame) in
        earlier.chain([(true, frame.clone())]).chain(after.iter().take(1).filter_map(read))
    {
        let features = Features::of(&overview(&frame.picture)?, frame.size_px());
        if let Some(checked) = check
            .push(is_wanted, locator.locate(&frame).view, Some(features), false)
            .into_iter()
            .find(|checked| checked.frame)
        {
            return Ok(checked);
        }
    }
    check.finish().pop().context("the photo was lost among its neighbours")
}
