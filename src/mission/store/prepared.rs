//! What the team has given a mission, apart from its flights and terrain: areas, markers, a launch point and its particulars.

use std::collections::HashMap;
use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use geo::{Area, BooleanOps};
use serde::{Deserialize, Serialize};

use super::folder::{PREPARED_FILE, Refusal};
use crate::domain::{folded, write_whole};
use crate::geo::{LatLon, Marker, Notation, Plane, SearchArea};

const VERSION: u32 = 1;
/// An area that is further than this from its namesake was a mistake, such as swapped coordinates.
const FAR_M: f64 = 50_000.0;

/// This comes with when it was given, since the later of two counts.
#[derive(Clone, Serialize, Deserialize)]
pub struct Given<T> {
    pub given_s: f64,
    #[serde(flatten)]
    pub thing: T,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Prepared {
    version: u32,
    areas: Vec<Given<SearchArea>>,
    markers: Vec<Given<Marker>>,
    /// Plans start here, and a flight that does not say where it took off may have too.
    pub launch: Option<Given<LatLon>>,
    #[serde(default)]
    pub particulars: Particulars,
}

/// These head what is printed.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Particulars {
    pub incident: String,
    pub pilot: String,
    /// The team writes positions in this way.
    pub notation: Notation,
}

impl Default for Prepared {
    fn default() -> Self {
        let (areas, markers, launch, particulars) = Default::default();
        Prepared { version: VERSION, areas, markers, launch, particulars }
    }
}

/// Two teams may each have a "Segment 1", so a name alone does not make one a new outline of the other.
fn is_redrawn(earlier: &SearchArea, later: &SearchArea) -> bool {
    let Some((origin, other)) = earlier.places().next().zip(later.places().next()) else {
        return true;
    };
    let [a, b] = [earlier, later].map(|area| Plane { origin }.shape(&area.polygons));
    origin.distance_m(other) > FAR_M || a.intersection(&b).unsigned_area() >= 1.0
}

impl Prepared {
    /// Gives `None` if nothing has been given yet.
    pub fn read(mission: &Path) -> Result<Option<Self>> {
        #[derive(Deserialize)]
        struct Version {
            version: u32,
        }
        let path = mission.join(PREPARED_FILE);
        let read = || {
            let bytes = match fs::read(&path) {
                Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
                bytes => bytes?,
            };
            let damaged = "it is damaged; move it away, and run `sarspot prepare` again";
            let Version { version } = serde_json::from_slice(&bytes).context(damaged)?;
            let newer = "it is from a newer release, and is left as it is; upgrade sarspot";
            ensure!(version <= VERSION, Refusal(newer.to_owned()));
            serde_json::from_slice(&bytes).context(damaged)
        };
        read().with_context(|| format!("cannot read {}", path.display()))
    }

    pub fn write(&self, mission: &Path) -> Result<()> {
        let path = mission.join(PREPARED_FILE);
        write_whole(&path, &serde_json::to_vec(self)?)
            .with_context(|| format!("cannot write {}", path.display()))
    }

    pub fn add_areas(&mut self, areas: &[SearchArea], given_s: f64) {
        self.add_given_areas(areas.iter().map(|area| Given { given_s, thing: area.clone() }));
    }

    /// Each takes the place of the earlier outlines of the same area.
    fn add_given_areas(&mut self, areas: impl Iterator<Item = Given<SearchArea>>) {
        let mut kept: Vec<_> = self.areas.drain(..).map(Some).collect();
        let mut by_name: HashMap<String, Vec<usize>> = HashMap::new();
        for (index, area) in kept.iter().flatten().enumerate() {
            by_name.entry(folded(&area.thing.name)).or_default().push(index);
        }
        for area in areas {
            let namesakes = by_name.entry(folded(&area.thing.name)).or_default();
            let is_replaced = |earlier: &mut Given<SearchArea>| {
                earlier.given_s != area.given_s && is_redrawn(&earlier.thing, &area.thing)
            };
            let replaced: Vec<usize> = (namesakes.iter().copied())
                .filter(|&index| kept[index].take_if(is_replaced).is_some())
                .collect();
            if let Some(&index) = replaced.first() {
                kept[index] = Some(area);
            } else {
                namesakes.push(kept.len());
                kept.push(Some(area));
            }
        }
        self.areas = kept.into_iter().flatten().collect();
    }

    /// Each takes the place of an earlier one of its name.
    pub fn add_markers(&mut self, markers: &[Marker], given_s: f64) {
        let names: Vec<String> = markers.iter().map(|marker| folded(&marker.name)).collect();
        self.markers.retain(|marker| !names.contains(&folded(&marker.thing.name)));
        self.markers.extend(markers.iter().map(|marker| Given { given_s, thing: marker.clone() }));
    }

    /// Takes out the areas and markers of this name, and says whether there were any.
    pub fn remove(&mut self, name: &str) -> bool {
        let (name, before) = (folded(name.trim()), self.areas.len() + self.markers.len());
        let mut shown = self.areas().into_iter();
        self.areas.retain(|_| shown.next().is_none_or(|area| folded(&area.name) != name));
        self.markers.retain(|marker| folded(&marker.thing.name) != name);
        self.areas.len() + self.markers.len() < before
    }

    pub fn set_cover_factor(&mut self, name: &str, factor: Option<f64>) {
        if let Some(index) = self.areas().iter().position(|area| area.name == name) {
            self.areas[index].thing.cover_factor = factor;
        }
    }

    /// Gives what several missions have been given, as if it had all come to one.
    pub fn together(mut all: Vec<Prepared>) -> Prepared {
        if all.len() == 1 {
            return all.remove(0);
        }
        let mut areas: Vec<_> = all.iter().flat_map(|prepared| prepared.areas.clone()).collect();
        areas.sort_by(|a, b| a.given_s.total_cmp(&b.given_s));
        areas.dedup_by(|a, b| a.thing == b.thing);
        let mut markers: Vec<_> =
            all.iter().flat_map(|prepared| prepared.markers.clone()).collect();
        markers.sort_by(|a, b| a.given_s.total_cmp(&b.given_s));
        let mut stated = all.iter().map(|prepared| &prepared.particulars);
        let particulars =
            stated.find(|stated| **stated != Particulars::default()).cloned().unwrap_or_default();
        let launches = all.into_iter().filter_map(|prepared| prepared.launch);
        let launch = launches.max_by(|a, b| a.given_s.total_cmp(&b.given_s));
        let mut together = Prepared { launch, particulars, ..Prepared::default() };
        together.add_given_areas(areas.into_iter());
        for batch in markers.chunk_by(|a, b| a.given_s == b.given_s) {
            let markers: Vec<_> = batch.iter().map(|marker| marker.thing.clone()).collect();
            together.add_markers(&markers, batch[0].given_s);
        }
        together
    }

    /// No two have the same name.
    pub fn areas(&self) -> Vec<SearchArea> {
        let mut areas: Vec<_> = self.areas.iter().map(|area| area.thing.clone()).collect();
        SearchArea::tell_namesakes_apart(&mut areas);
        areas
    }

    pub fn markers(&self) -> Vec<Marker> {
        self.markers.iter().map(|marker| marker.thing.clone()).collect()
    }
}
