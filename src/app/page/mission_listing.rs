//! What a mission has been given and which flights it has, as the page takes them.

use anyhow::Result;
use serde::Serialize;

use super::review::Review;
use crate::detect::colour_names;
use crate::geo::{Aircraft, LatLon, Marker, SearchArea};
use crate::mission::store::{FlightRecord, FlightSummary, FlownCamera, Particulars};

#[derive(Serialize)]
pub struct MissionListing {
    /// There are none until a mission is open.
    names: Vec<String>,
    particulars: Particulars,
    areas: Vec<ListedArea>,
    markers: Vec<Marker>,
    launch: Option<LatLon>,
    flights: Vec<ListedFlight>,
    has_terrain: bool,
    /// This says why the terrain cannot be read.
    terrain_trouble: Option<String>,
    colours: Vec<&'static str>,
    /// A plan may be for any of these.
    aircraft: Vec<&'static str>,
    flown_with: Option<FlownWith>,
}

/// What the latest flight's pictures show of its camera.
#[derive(Serialize)]
struct FlownWith {
    aircraft: Option<&'static str>,
    is_thermal: bool,
}

#[derive(Serialize)]
struct ListedArea {
    name: String,
    cover_factor: Option<f64>,
    has_terrain: bool,
}

#[derive(Serialize)]
struct ListedFlight {
    uid: String,
    #[serde(flatten)]
    summary: FlightSummary,
}

pub fn mission_listing(review: &Review) -> Result<MissionListing> {
    let (mission, terrain) = (review.mission()?, review.terrain());
    let terrain_trouble = terrain.as_ref().err().map(|error| format!("{error:#}"));
    let (prepared, terrain) = (mission.prepared()?, terrain.ok().flatten());
    let area = |area: SearchArea| {
        let has_terrain = terrain
            .as_ref()
            .is_some_and(|terrain| area.places().all(|place| terrain.elevation_m(place).is_some()));
        ListedArea { name: area.name, cover_factor: area.cover_factor, has_terrain }
    };
    let flight = |flight: &FlightRecord| {
        Ok(ListedFlight { uid: flight.uid.clone(), summary: flight.summary()? })
    };
    let cameras = mission.flown_cameras()?;
    Ok(MissionListing {
        aircraft: Aircraft::all().iter().map(|aircraft| aircraft.name.as_str()).collect(),
        flown_with: (!cameras.is_empty()).then(|| FlownWith {
            aircraft: FlownCamera::aircraft_of(&cameras).map(|aircraft| aircraft.name.as_str()),
            is_thermal: FlownCamera::are_thermal(&cameras),
        }),
        areas: review.given_areas().or(prepared.areas()).into_iter().map(area).collect(),
        markers: prepared.markers(),
        particulars: prepared.particulars,
        launch: mission.launch()?,
        flights: mission.flights.iter().map(flight).collect::<Result<_>>()?,
        has_terrain: terrain.is_some(),
        terrain_trouble,
        colours: colour_names(),
        names: mission.names,
    })
}
