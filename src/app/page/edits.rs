//! What the page can change of a mission's areas, markers, launch points and particulars.

use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use serde::Deserialize;
use serde_json::json;

use crate::geo::{LatLon, Marker};
use crate::input::area::{MapAreas, read_markers};
use crate::mission::store::{Given, Mission, Particulars, Prepared, TerrainFiles};

const MOST_NAME_CHARACTERS: usize = 80;

#[derive(Deserialize)]
#[serde(tag = "edit", rename_all = "snake_case")]
pub enum Edit {
    Area {
        name: String,
        corners: Vec<LatLon>,
    },
    /// Each place is as it was typed.
    Marker {
        name: String,
        place: String,
    },
    /// Without a flight's letter, it is the mission's.
    Launch {
        place: String,
        flight: Option<String>,
    },
    CoverFactor {
        name: String,
        factor: Option<f64>,
    },
    Remove {
        name: String,
    },
    Particulars(Particulars),
}

fn checked(name: &str) -> Result<&str> {
    ensure!(
        name.chars().count() <= MOST_NAME_CHARACTERS,
        "a name is over the limit of {MOST_NAME_CHARACTERS} characters; shorten it"
    );
    Ok(name.trim())
}

fn change(mission: &Mission, change: impl Fn(&mut Prepared, f64) -> Result<()>) -> Result<()> {
    mission.prepare(&TerrainFiles::default(), change)
}

/// Takes the areas and the markers of an uploaded map, which needs only one of the two. It gives
/// what the user must be told of the rest.
pub fn import(mission: &Mission, name: &str, bytes: &[u8]) -> Result<Vec<String>> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join(Path::new(name).file_name().context("the file has no name")?);
    std::fs::write(&path, bytes)?;
    let read = || {
        let (map, markers) = (MapAreas::read(&path)?, read_markers(&path)?);
        if markers.is_empty() { map.require_area() } else { Ok(()) }.map(|()| (map, markers))
    };
    // An error may name the copy, which means nothing to the user.
    let (map, markers) = read().map_err(|error| {
        anyhow!(
            "cannot use {name}: {}",
            format!("{error:#}").replace(&*path.to_string_lossy(), name)
        )
    })?;
    change(mission, |prepared, given_s| {
        prepared.add_areas(&map.areas, given_s);
        prepared.add_markers(&markers, given_s);
        Ok(())
    })?;
    Ok(map.remarks)
}

impl Edit {
    pub fn moves_pins(&self) -> bool {
        matches!(self, Edit::Launch { .. })
    }

    pub fn apply(self, mission: &Mission) -> Result<()> {
        let typed = |place: &str| {
            place.parse::<LatLon>().map_err(|remedy| anyhow!("{place:?} is no place; {remedy}"))
        };
        let named = |name: &str| {
            Some(checked(name))
                .filter(|_| !name.trim().is_empty())
                .context("give it a name")?
                .map(str::to_owned)
        };
        match self {
            // A drawn outline gets the very checks that one from a file does.
            Edit::Area { name, corners } => {
                let ring: Vec<_> = corners
                    .iter()
                    .chain(corners.first())
                    .map(|corner| [corner.lon, corner.lat])
                    .collect();
                let area = json!({ "properties": { "name": named(&name)? }, "geometry": { "type": "Polygon", "coordinates": [ring] } });
                import(mission, "the outline", area.to_string().as_bytes()).map(drop)
            }
            Edit::Marker { name, place } => {
                let marker = Marker { name: named(&name)?, place: typed(&place)? };
                change(mission, |prepared, given_s| {
                    prepared.add_markers(std::slice::from_ref(&marker), given_s);
                    Ok(())
                })
            }
            Edit::Launch { place, flight: Some(letter) } => {
                mission.flight(&letter)?.set_launch(typed(&place)?)
            }
            Edit::Launch { place, flight: None } => change(mission, |prepared, given_s| {
                prepared.launch = Some(Given { given_s, thing: typed(&place)? });
                Ok(())
            }),
            Edit::CoverFactor { name, factor } => change(mission, |prepared, _| {
                ensure!(
                    factor.is_none_or(|factor| (0.0..=1.0).contains(&factor)),
                    "give a cover factor from 0 to 1"
                );
                prepared.set_cover_factor(&name, factor);
                Ok(())
            }),
            Edit::Remove { name } => change(mission, |prepared, _| {
                prepared.remove(&name);
                Ok(())
            }),
            Edit::Particulars(particulars) => change(mission, |prepared, _| {
                checked(&particulars.incident).and(checked(&particulars.pilot))?;
                prepared.particulars = particulars.clone();
                Ok(())
            }),
        }
    }
}
