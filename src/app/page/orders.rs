//! What the page can have done, and the command that does each.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Result, anyhow, ensure};
use serde::Deserialize;

use super::jobs::{JobKind, Task};
use super::planning::check_fov;
use crate::detect::Colour;
use crate::input::stream::Origin;
use crate::link::LinkUrl;
use crate::mission::store::{FlightRecord, Mission};

#[derive(Deserialize)]
#[serde(tag = "order", rename_all = "snake_case")]
pub enum Order {
    Scan {
        inputs: Vec<PathBuf>,
        is_quick: bool,
        colour: Option<String>,
    },
    /// This finishes a flight as it was begun.
    Continue {
        flight: String,
    },
    /// This searches one flight again, or all whose footage is to be had.
    ScanAgain {
        flight: Option<String>,
        colour: Option<String>,
    },
    Log {
        path: PathBuf,
        fov_deg: Option<f64>,
    },
    Stream {
        source: String,
        link: Option<String>,
        fov_deg: Option<f64>,
        colour: Option<String>,
    },
    Radio {
        link: String,
    },
    PlaceAgain,
    FetchTerrain,
    Terrain {
        path: PathBuf,
    },
    Basemap {
        path: PathBuf,
    },
}

/// A value is joined to its flag, so that nothing that was typed can pass for another flag.
fn flag(name: &str, value: impl Into<OsString>) -> OsString {
    [format!("--{name}=").into(), value.into()].into_iter().collect()
}

/// The command would refuse it too, but in words for a terminal.
fn checked<T: std::str::FromStr<Err: std::fmt::Display>>(
    name: &str,
    text: &str,
) -> Result<OsString> {
    text.parse::<T>()
        .map(|_| flag(name, text))
        .map_err(|error| anyhow!("{text:?} will not do; {error}"))
}

/// Gives the footage that is to be had, and the letters of the flights that lack any of theirs.
fn footage_of(flights: &[&FlightRecord]) -> Result<(Vec<PathBuf>, Vec<String>)> {
    let (mut footage, mut flights_away) = (Vec::new(), Vec::new());
    for flight in flights {
        let (here, away): (Vec<_>, Vec<_>) =
            flight.footage()?.into_iter().partition(|path| path.exists());
        if here.is_empty() || !away.is_empty() {
            flights_away.push(flight.letter());
        }
        footage.extend(here);
    }
    flights_away.retain(|letter| !letter.is_empty());
    footage.sort();
    footage.dedup();
    ensure!(
        !footage.is_empty(),
        "the footage is not where it was; put the card back, or choose it under Search"
    );
    Ok((footage, flights_away))
}

impl Order {
    /// Only the operator may name a file or an address of this computer, or keep it busy.
    pub fn is_for_anyone(&self) -> bool {
        matches!(self, Order::FetchTerrain | Order::PlaceAgain)
    }

    pub fn task(self, mission: &Mission, terrain_url: &str) -> Result<Task> {
        let mut flights_away = Vec::new();
        let colours = |colours: Vec<String>| {
            colours
                .iter()
                .map(|colour| checked::<Colour>("colour", colour))
                .collect::<Result<Vec<_>>>()
        };
        let effort =
            |is_quick: bool| vec![flag("effort", if is_quick { "quick" } else { "thorough" })];
        let lens = |fov_deg: Option<f64>| {
            fov_deg.map_or(Ok(()), check_fov)?;
            anyhow::Ok(Vec::from_iter(fov_deg.map(|fov_deg| flag("fov", fov_deg.to_string()))))
        };
        let (folder, out) =
            (vec![mission.folder().to_owned()], vec![flag("out", mission.folder())]);
        let (kind, name, flags, paths) = match self {
            Order::Scan { inputs, is_quick, colour } => {
                ensure!(!inputs.is_empty(), "choose the card first");
                (
                    JobKind::Scan,
                    "scan",
                    [out, effort(is_quick), colours(Vec::from_iter(colour))?].concat(),
                    inputs,
                )
            }
            Order::Continue { flight } => {
                let (flight, last) =
                    mission.flight(&flight).and_then(|flight| Ok((flight, flight.last_scan()?)))?;
                let is_quick = last.effort.is_some_and(|effort| effort == "quick");
                let flags = [out, effort(is_quick), colours(last.colours)?].concat();
                (JobKind::Scan, "scan", flags, footage_of(&[flight])?.0)
            }
            Order::ScanAgain { flight, colour } => {
                let flights = match flight {
                    Some(letter) => vec![mission.flight(&letter)?],
                    None => mission.flights.iter().collect(),
                };
                let footage;
                (footage, flights_away) = footage_of(&flights)?;
                (JobKind::Scan, "scan", [out, colours(Vec::from_iter(colour))?].concat(), footage)
            }
            Order::Log { path, fov_deg } => {
                let log = flag(if path.is_dir() { "photos" } else { "log" }, path);
                (JobKind::Log, "place", [vec![log], lens(fov_deg)?].concat(), folder)
            }
            Order::Stream { source, link, fov_deg, colour } => {
                let link =
                    Vec::from_iter(link.map(|link| checked::<LinkUrl>("link", &link)).transpose()?);
                let source = vec![checked::<Origin>("source", &source)?];
                (
                    JobKind::Stream,
                    "watch",
                    [out, source, link, lens(fov_deg)?, colours(Vec::from_iter(colour))?].concat(),
                    Vec::new(),
                )
            }
            Order::Radio { link } => (
                JobKind::Radio,
                "ground",
                [out, vec![checked::<LinkUrl>("link", &link)?]].concat(),
                Vec::new(),
            ),
            Order::PlaceAgain => (JobKind::Placing, "prepare", vec!["--offline".into()], folder),
            Order::FetchTerrain => {
                (JobKind::Terrain, "prepare", vec![flag("terrain-url", terrain_url)], folder)
            }
            Order::Terrain { path } => {
                (JobKind::Terrain, "prepare", vec![flag("terrain", path)], folder)
            }
            Order::Basemap { path } => {
                (JobKind::Basemap, "prepare", vec![flag("map", path), "--offline".into()], folder)
            }
        };
        let arguments = [name.into()].into_iter().chain(flags).chain(["--".into()]);
        let arguments = arguments.chain(paths.into_iter().map(OsString::from)).collect();
        Ok(Task { kind, arguments, flights_away })
    }
}
