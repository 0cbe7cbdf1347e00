//! The settings file. Every key is optional, and a flag overrides it.

mod camera;
mod flight;
mod ground;
mod link;
mod onboard;
pub mod ranges;
mod values;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use toml::Table;

use crate::detect::merge::MethodName;
use crate::detect::{Colour, Effort, is_built_in};
use crate::domain::read_settings;
use crate::input::camera::is_path;
pub use camera::CameraConfig;
pub use flight::FlightSettings;
pub use ground::{CotUrl, GroundConfig, Token};
pub use link::LinkConfig;
pub use onboard::OnboardConfig;
pub use values::Listen;

const MAX_THREADS: usize = 256;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub search: SearchConfig,
    pub flight: FlightSettings,
    pub camera: CameraConfig,
    pub link: LinkConfig,
    pub onboard: OnboardConfig,
    pub ground: GroundConfig,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SearchConfig {
    pub model: Option<PathBuf>,
    pub effort: Option<Effort>,
    pub threshold: Option<Fraction>,
    pub merge: Option<MethodName>,
    pub threads: Option<Threads>,
    pub recall: Option<Fraction>,
    pub thermal_threshold: Option<Fraction>,
    pub thermal_recall: Option<Fraction>,
    pub area: Option<PathBuf>,
    #[serde(deserialize_with = "values::as_flags", alias = "color")]
    pub colour: Vec<Colour>,
}

impl Config {
    pub fn load_or_default(path: Option<&Path>) -> Result<Self> {
        let Some(path) = path else { return Ok(Config::default()) };
        let parse = || {
            let config: Config = toml::from_str(&read_settings(path)?)?;
            config.flight.check().map(|()| config)
        };
        let mut config =
            parse().with_context(|| format!("cannot use the config {}", path.display()))?;
        // So that a config means the same from any working folder.
        let folder = path.parent().unwrap_or(path);
        let model = config.search.model.as_mut().filter(|model| !is_built_in(folder, model));
        let others = [
            &mut config.search.area,
            &mut config.link.key_file,
            &mut config.link.signing_key_file,
            &mut config.onboard.out,
            &mut config.onboard.stick,
            &mut config.ground.out,
            &mut config.ground.mbtiles,
        ];
        let flight = config.flight.terrain.iter_mut().chain(&mut config.flight.tlog);
        for file in model.into_iter().chain(flight).chain(others.into_iter().flatten()) {
            *file = path.with_file_name(&*file);
        }
        if let Some(source) = config.camera.source.as_mut().filter(|source| is_path(source)) {
            *source = path.with_file_name(&*source).to_string_lossy().into_owned();
        }
        Ok(config)
    }

    /// Reads only the link's address, system id and signing key, from a config that may be broken anywhere else.
    pub fn salvage_link(path: Option<&Path>) -> Self {
        let text = path.and_then(|path| read_settings(path).ok()).unwrap_or_default();
        let lines: Vec<Table> = text.lines().filter_map(|line| line.parse().ok()).collect();
        let key = |name: &str| {
            let of_line = |line: &Table| {
                let value = line.get(name).or_else(|| line.get("link")?.get(name))?;
                Table::from_iter([(name.to_owned(), value.clone())]).try_into::<LinkConfig>().ok()
            };
            lines.iter().find_map(of_line).unwrap_or_default()
        };
        let mut link = key("url");
        link.system_id = key("system_id").system_id;
        link.signing_key = key("signing_key").signing_key;
        link.signing_key_file = path
            .zip(key("signing_key_file").signing_key_file)
            .map(|(config, key_file)| config.with_file_name(key_file));
        Config { link, ..Config::default() }
    }
}

/// A number from 0 to 1.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(try_from = "f64")]
pub struct Fraction(pub f64);

impl TryFrom<f64> for Fraction {
    type Error = &'static str;

    fn try_from(value: f64) -> Result<Self, &'static str> {
        (0.0..=1.0)
            .contains(&value)
            .then_some(Fraction(value))
            .ok_or("give a number from 0 to 1, such as 0.5")
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "usize")]
pub struct Threads(pub NonZeroUsize);

impl TryFrom<usize> for Threads {
    type Error = String;

    fn try_from(count: usize) -> Result<Self, String> {
        NonZeroUsize::new(count)
            .filter(|_| count <= MAX_THREADS)
            .map(Threads)
            .ok_or_else(|| format!("give a number from 1 to {MAX_THREADS}"))
    }
}
