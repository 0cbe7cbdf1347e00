//! Options and value checks that several commands share.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::config::{Config, Fraction, Threads};
use crate::detect::merge::MethodName;
use crate::detect::{Colour, ColourFinder, DEFAULT_MODEL, Effort, Model};
use crate::infer::Kernel;
use crate::pipeline::{Search, all_cores, recall_of};

#[derive(clap::Args)]
pub struct ModelOptions {
    /// `rgb`, `thermal`, or the path of a model.toml or its folder [default: rgb; scan chooses for each picture]
    #[arg(long, value_name = "FILE|NAME")]
    model: Option<PathBuf>,
    /// How hard to look [default: thorough for scan, eval and calibrate; quick for the others]
    #[arg(long, value_enum, ignore_case = true)]
    effort: Option<Effort>,
    /// The int8 kernel; all give the same results [default: the fastest that this CPU has]
    #[arg(long, value_name = "NAME", value_parser = kernel)]
    kernel: Option<Kernel>,
}

impl ModelOptions {
    pub fn is_chosen(&self, config: &Config) -> bool {
        self.model.is_some() || config.search.model.is_some()
    }

    /// `usual` is the command's own effort.
    pub fn load(&self, config: &Config, usual: Effort) -> Result<Model> {
        let name = self.model.as_deref().or(config.search.model.as_deref());
        self.load_named(name.unwrap_or(DEFAULT_MODEL.as_ref()), config, usual)
    }

    fn load_named(&self, name: &Path, config: &Config, usual: Effort) -> Result<Model> {
        Model::load(
            name,
            self.effort.or(config.search.effort).unwrap_or(usual),
            self.kernel.unwrap_or_else(Kernel::fastest),
        )
    }
}

#[derive(clap::Args)]
pub struct SearchOptions {
    /// A TOML file of settings; flags override it
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(flatten)]
    pub model: ModelOptions,
    /// Threads that run the networks [default: one per core]
    #[arg(long, value_name = "N", value_parser = thread_count)]
    threads: Option<Threads>,
    /// How to merge the model's overlapping boxes [default: mob]
    #[arg(long, value_enum, ignore_case = true)]
    pub merge: Option<MethodName>,
}

impl SearchOptions {
    pub fn config(&self) -> Result<Config> {
        Config::load_or_default(self.config.as_deref())
    }

    pub fn config_path(&self) -> Option<&Path> {
        self.config.as_deref()
    }

    /// `usual` is the command's own effort, and `threshold` is a flag's.
    pub fn start(
        &self,
        config: &Config,
        usual: Effort,
        threshold: Option<f64>,
    ) -> Result<(Model, Search)> {
        let model = self.model.load(config, usual)?;
        self.search_with(&model, config, threshold).map(|search| (model, search))
    }

    pub fn start_thermal(
        &self,
        config: &Config,
        usual: Effort,
        threshold: Option<f64>,
    ) -> Result<Search> {
        self.search_with(
            &self.model.load_named("thermal".as_ref(), config, usual)?,
            config,
            threshold,
        )
    }

    fn search_with(
        &self,
        model: &Model,
        config: &Config,
        threshold: Option<f64>,
    ) -> Result<Search> {
        let threshold = threshold.or(config.search.threshold.map(|threshold| threshold.0));
        let mut search =
            Search::new(model, self.threads(config), Some(self.merge(config).method()), threshold)?;
        search.recall =
            recall_of(model, search.alert_threshold(), config.search.recall.map(|own| own.0));
        Ok(search)
    }

    pub fn threads(&self, config: &Config) -> NonZeroUsize {
        self.threads.or(config.search.threads).map_or_else(all_cores, |threads| threads.0)
    }

    pub fn merge(&self, config: &Config) -> MethodName {
        self.merge.or(config.search.merge).unwrap_or(MethodName::Mob)
    }
}

#[derive(clap::Args)]
pub struct ColourOptions {
    /// Also raise alerts for small patches of this colour, such as red or #E04020; may be repeated
    #[arg(long, alias = "color", value_name = "NAME|#RRGGBB")]
    colour: Vec<Colour>,
}

impl ColourOptions {
    /// Also notes the colours in a mission's `settings`.
    pub fn add_to(
        &self,
        search: &mut Search,
        settings: &mut serde_json::Value,
        config: &Config,
    ) -> Result<()> {
        anyhow::ensure!(
            self.colour.is_empty() || !search.is_thermal,
            "--colour has no effect with a thermal model; leave one of them out"
        );
        let colours = if self.colour.is_empty() { &config.search.colour } else { &self.colour };
        if !colours.is_empty() {
            search.colours = ColourFinder::new(colours);
            settings["colours"] = colours.iter().map(Colour::to_string).collect();
        }
        Ok(())
    }
}

fn kernel(name: &str) -> Result<Kernel, String> {
    let kernels = Kernel::available();
    let names: Vec<&str> = kernels.iter().map(|kernel| kernel.name).collect();
    kernels
        .into_iter()
        .find(|kernel| kernel.name.eq_ignore_ascii_case(name))
        .ok_or_else(|| format!("this CPU has {}", names.join(", ")))
}

pub fn fraction(text: &str) -> Result<f64, &'static str> {
    Ok(Fraction::try_from(text.parse().unwrap_or(f64::NAN))?.0)
}

pub fn rename(text: &str) -> Result<(String, String), &'static str> {
    let names =
        text.split_once('=').filter(|(from, to)| !from.trim().is_empty() && !to.trim().is_empty());
    names
        .map(|(from, to)| (from.to_owned(), to.to_owned()))
        .ok_or("write it like pedestrian=person")
}

pub fn not_negative(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|number: &f64| number.is_finite() && *number >= 0.0)
        .ok_or("give a number from 0 up, such as 0.5")
}

fn thread_count(text: &str) -> Result<Threads, String> {
    text.parse().unwrap_or(0).try_into()
}

/// Ends the program as clap does for a fault that it finds itself, with status 2.
pub fn bad_usage(message: &str) -> ! {
    clap::Error::raw(clap::error::ErrorKind::ArgumentConflict, format!("{message}\n")).exit()
}
