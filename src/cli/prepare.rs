//! `sarspot prepare`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};

use super::areas::AreaOptions;
use super::config::Config;
use super::console::{count, say, say_outcome};
use super::terrain_download::{fetch_terrain, terrain_url};
use crate::geo::{LatLon, Marker};
use crate::input::area::read_markers;
use crate::mission::store::{
    Basemap, Elevation, FlightRecord, Given, Mission, Placed, Prepared, gather_detections,
};

#[derive(clap::Args)]
pub struct Args {
    /// The mission folder, which is made if it is not there
    #[arg(value_name = "DIR")]
    mission: PathBuf,
    /// An elevation model: SRTM .hgt or .hgt.zip, GeoTIFF, or a folder of them; may be repeated [default: fetched from the internet]
    #[arg(long, visible_alias = "dem", value_name = "FILE")]
    terrain: Vec<PathBuf>,
    /// Fetch the terrain from here, in place of the Copernicus bucket, and fail if that cannot be done
    #[arg(long, value_name = "URL", conflicts_with_all = ["terrain", "offline"])]
    terrain_url: Option<String>,
    /// Do not fetch the terrain that the mission lacks
    #[arg(long)]
    offline: bool,
    /// The team's own map, to show under the flights: MBTiles of pictures, or a GeoTIFF
    #[arg(long, value_name = "FILE")]
    map: Option<PathBuf>,
    /// Where the aircraft takes off, for plans and for flights that do not record it
    #[arg(long, value_name = "LAT,LON", allow_hyphen_values = true)]
    launch: Option<LatLon>,
    /// Give --launch to the flight with this letter alone, in place of any that it has
    #[arg(long, value_name = "LETTER", requires = "launch")]
    flight: Option<String>,
    /// A place to show on the maps, such as "Last seen=46.55,7.98", or a GeoJSON, KML, KMZ or GPX file of them; may be repeated
    #[arg(long, value_name = "NAME=LAT,LON|FILE")]
    marker: Vec<PathBuf>,
    /// Take out the area or marker of this name; may be repeated
    #[arg(long, value_name = "NAME")]
    remove: Vec<String>,
    #[command(flatten)]
    areas: AreaOptions,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let (areas, markers) = (args.areas.to_keep(&Config::default())?, args.markers()?);
    let mission = Mission::open_to_add(&args.mission)?;
    let elevation = Elevation::read(mission.terrain_with(&args.terrain)?)?;
    let flight = args.flight.as_deref().map(|letter| mission.flight(letter)).transpose()?;
    if let Some(launch) = args.launch.filter(|&launch| !elevation.covers(launch)) {
        let is_swapped =
            LatLon::checked(launch.lon, launch.lat).is_some_and(|place| elevation.covers(place));
        ensure!(
            args.terrain.is_empty() && !is_swapped,
            "the elevation model does not cover the launch point; check that latitude comes first"
        );
    }
    mission.prepare(&elevation.files, |prepared, given_s| {
        for name in &args.remove {
            ensure!(
                prepared.remove(name),
                "the mission has no area or marker called {name:?}, so nothing was changed"
            );
        }
        prepared.add_areas(&areas, given_s);
        prepared.add_markers(&markers, given_s);
        if let Some(thing) = args.launch.filter(|_| flight.is_none()) {
            prepared.launch = Some(Given { given_s, thing });
        }
        Ok(())
    })?;
    flight.zip(args.launch).map_or(Ok(()), |(flight, launch)| flight.set_launch(launch))?;
    args.map.as_ref().map_or(Ok(()), |map| Basemap::keep(map, mission.folder()))?;
    let (mut elevation, mut not_fetched) = (elevation, None);
    if args.terrain.is_empty() && !args.offline {
        let fetched =
            fetch_terrain(&mission, &elevation, &terrain_url(args.terrain_url.as_deref()));
        if !matches!(fetched, Ok(false)) {
            elevation = Elevation::read(mission.terrain_with(&[])?)?;
        }
        not_fetched = fetched.err();
    }
    let outcomes = place_again(&mission, &elevation)?;
    outcomes.iter().for_each(|(_, words)| say_outcome(words));
    let is_whole = outcomes.iter().all(|(placed, _)| *placed != Placed::NotYet);

    for flight in mission.flights.iter().filter(|_| args.launch.is_some() && args.flight.is_none())
    {
        if let Some(LatLon { lat, lon }) =
            flight.launch()?.filter(|&launch| Some(launch) != args.launch)
        {
            let letter = flight.letter();
            say(&format!(
                "Flight {letter} keeps its launch point, {lat:.5}, {lon:.5}. To correct that, add --flight {letter}."
            ));
        }
    }
    print_contents(&mission, &mission.prepared()?, &elevation);
    match not_fetched {
        Some(error) if args.terrain_url.is_some() => return Err(error),
        // A team in the field must still be able to add an area.
        Some(error) => tracing::warn!("all else is kept, but terrain is missing: {error:#}"),
        None => {}
    }
    ensure!(
        is_whole,
        "all is kept, but not all is placed; run `sarspot prepare {}` again when that search has stopped",
        args.mission.display()
    );
    Ok(ExitCode::SUCCESS)
}

impl Args {
    /// A map's own markers come along with its areas.
    fn markers(&self) -> Result<Vec<Marker>> {
        let of_areas = self.areas.files().iter().map(|file| read_markers(file));
        let given = self.marker.iter().map(|marker| typed_or_read(marker));
        Ok(of_areas.chain(given).collect::<Result<Vec<_>>>()?.concat())
    }
}

fn typed_or_read(marker: &Path) -> Result<Vec<Marker>> {
    if marker.exists() {
        let markers = read_markers(marker)?;
        ensure!(
            !markers.is_empty(),
            "{} has no markers; export the map with its points",
            marker.display()
        );
        return Ok(markers);
    }
    let text = marker.to_string_lossy();
    let (name, place) = (text.rsplit_once('=').filter(|(name, _)| !name.trim().is_empty()))
        .with_context(|| format!("there is no file {text}; give one, or write the marker like \"Last seen=46.55,7.98\""))?;
    let place = place.parse().map_err(|remedy| anyhow::anyhow!("{text} has no place; {remedy}"))?;
    Ok(vec![Marker { name: name.trim().to_owned(), place }])
}

/// Places whatever is not on the mission's terrain yet, and gives what came of it, with words for the user.
pub fn place_again(mission: &Mission, elevation: &Elevation) -> Result<Vec<(Placed, String)>> {
    let outcomes = mission.place_again(elevation)?;
    gather_detections(mission.folder(), &mission.flights)?;
    let with_words = |(flight, placed): (&FlightRecord, Placed)| {
        let (letter, folder) = (flight.letter(), mission.folder().display());
        let words = match placed {
            Placed::Again => format!("Flight {letter} is placed again."),
            Placed::WithoutLaunch => format!(
                "FLIGHT {letter} IS ON LEVEL GROUND, since it does not record where it took off. Run: sarspot prepare {folder} --flight {letter} --launch LAT,LON"
            ),
            Placed::WithoutPoses => format!(
                "Flight {letter} keeps its pins, since its poses are not here. Scan its footage into the mission to place it again."
            ),
            Placed::NotYet => {
                format!("Flight {letter} is still being searched, so it is not placed again yet.")
            }
        };
        (placed, words)
    };
    Ok(outcomes.into_iter().map(with_words).collect())
}

fn print_contents(mission: &Mission, prepared: &Prepared, elevation: &Elevation) {
    let areas = prepared.areas();
    say(&format!(
        "{} has {}, {}, {} and {}.",
        mission.folder().display(),
        count(mission.flights.len(), "flight"),
        count(areas.len(), "area"),
        count(prepared.markers().len(), "marker"),
        count(elevation.files.paths().len(), "elevation model"),
    ));
    let uncovered = areas.iter().filter(|area| !area.places().all(|place| elevation.covers(place)));
    for area in uncovered.filter(|_| elevation.terrain.is_some()).take(10) {
        say_outcome(&format!("The terrain does not cover all of {}.", area.name));
    }
}
