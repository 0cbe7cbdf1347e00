//! The common search drones: their cameras, their limits, and what their makers' files call them.
//!
//! The figures in aircraft.csv are the makers' own, and DJI's ids are those of its WPML.

use std::sync::LazyLock;

use serde::Deserialize;

use super::Lens;

static TABLE: LazyLock<Vec<Aircraft>> = LazyLock::new(|| {
    let rows = csv::Reader::from_reader(include_str!("aircraft.csv").as_bytes()).into_deserialize();
    rows.collect::<Result<_, _>>().expect("a valid table")
});

/// A maker's flight time is for a new battery in still air, with nothing left at the end.
const USABLE_SHARE: f64 = 0.55;

/// Each list of names has semicolons between them.
#[derive(Debug, Deserialize)]
pub struct Aircraft {
    /// Missions keep it, so it must stay.
    pub name: String,
    other_names: String,
    /// These are its cameras' models in EXIF.
    camera_names: String,
    /// Its videos' `djmd` track names a protocol that starts with this.
    protocol: Option<String>,
    focal_35mm: f64,
    width_px: u32,
    height_px: u32,
    thermal_35mm: Option<f64>,
    thermal_width_px: Option<u32>,
    thermal_height_px: Option<u32>,
    /// It can keep up a photo this often.
    pub photo_s: f64,
    claimed_minutes: f64,
    pub app: Option<RouteApp>,
    pub drone_id: Option<u8>,
    pub variant_id: Option<u8>,
    pub payload_id: Option<u8>,
    /// An aircraft with several lenses saves only those that a route names.
    pub lenses: Option<String>,
}

/// The controller's app, if it can fly a route from a file.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RouteApp {
    Pilot,
    Fly,
}

#[derive(Clone, Copy)]
pub struct FittedCamera {
    pub focal_35mm: f64,
    pub size_px: [u32; 2],
}

impl FittedCamera {
    pub fn lens(self) -> Option<Lens> {
        Lens::of_35mm_equivalent(self.focal_35mm, self.size_px.map(f64::from), Lens::USUAL_ERROR)
    }
}

fn is_listed(name: &str, list: &str) -> bool {
    let plain = |text: &str| {
        let letters = text.to_lowercase().replace(|letter: char| !letter.is_alphanumeric(), "");
        ["dji", "autel", "skydio"].iter().fold(letters, |letters, maker| letters.replace(maker, ""))
    };
    let name = plain(name);
    list.split_terminator(';').any(|known| plain(known) == name)
}

impl Aircraft {
    pub fn all() -> &'static [Aircraft] {
        &TABLE
    }

    /// Letter case, spaces, dashes and the maker's name do not count.
    pub fn named(name: &str) -> Result<&'static Self, String> {
        let is_it =
            |one: &&Aircraft| is_listed(name, &one.name) || is_listed(name, &one.other_names);
        let found = TABLE.iter().find(is_it).or_else(|| Self::only(&Self::with_camera(name)));
        found.ok_or_else(|| {
            let names: Vec<&str> = TABLE.iter().map(|one| one.name.as_str()).collect();
            format!("give one of these, or else its camera's angle and size: {}", names.join(", "))
        })
    }

    /// Several aircraft may carry the same camera.
    pub fn with_camera(model: &str) -> Vec<&'static Self> {
        TABLE.iter().filter(|one| is_listed(model, &one.camera_names)).collect()
    }

    /// Those whose protocol has the most in common with `name` share it.
    pub fn with_protocol(name: &str) -> Vec<&'static Self> {
        let shared = |one: &Aircraft| {
            one.protocol.as_ref().filter(|start| name.starts_with(*start)).map(String::len)
        };
        let most = TABLE.iter().filter_map(shared).max();
        TABLE.iter().filter(|one| most.is_some() && shared(one) == most).collect()
    }

    pub fn only(candidates: &[&'static Self]) -> Option<&'static Self> {
        candidates.first().copied().filter(|_| candidates.len() == 1)
    }

    /// Of its colour cameras, this gives the widest.
    pub fn camera(&self, is_thermal: bool) -> Option<FittedCamera> {
        Some(if is_thermal {
            FittedCamera {
                focal_35mm: self.thermal_35mm?,
                size_px: [self.thermal_width_px?, self.thermal_height_px?],
            }
        } else {
            FittedCamera { focal_35mm: self.focal_35mm, size_px: [self.width_px, self.height_px] }
        })
    }

    /// This leaves a reserve.
    pub fn battery_minutes(&self) -> f64 {
        (USABLE_SHARE * self.claimed_minutes).floor()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_way_of_typing_a_name_gives_its_aircraft_and_a_shared_camera_gives_none() {
        let name_of = |typed| Aircraft::named(typed).ok().map(|found| found.name.as_str());
        for typed in ["DJI Mavic 3T", "mavic-3t", "M3T", " mavic_3 thermal"] {
            assert_eq!(name_of(typed), Some("DJI Mavic 3T"));
        }
        assert_eq!(["", "DJI", "ZH20T"].map(name_of), [None; 3]);
        assert!(TABLE.iter().all(|one| name_of(&one.name) == Some(&one.name)));
        let by_protocol =
            |name| Aircraft::only(&Aircraft::with_protocol(name)).map(|found| found.name.as_str());
        assert_eq!(
            ["Air3", "Air3s", "wm265e", "x"].map(by_protocol),
            [Some("DJI Air 3"), Some("DJI Air 3S"), None, None]
        );
    }
}
