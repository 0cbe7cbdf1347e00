//! Options and value checks that several commands share.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::config::{Config, Fraction, Threads};
use crate::detect::merge::MethodName;
use crate::detect::{Colour, ColourFinder, DEFAULT_MODEL, Effort, Model};
use crate::infer::Kernel;
use crate::pipeline::{ModelChoice, Search, StartThermal, all_cores, recall_of};

const THERMAL_MODEL: &str = "thermal";

#[derive(clap::Args)]
pub struct ModelOptions {
    /// `rgb`, `thermal`, or the path of a model.toml or its folder [default: chosen for each picture; rgb where there are none]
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
        self.loader(config, usual)(self.name(config))
    }

    /// It does not heed the effort that the user chose.
    pub fn load_at(&self, config: &Config, effort: Effort) -> Result<Model> {
        Model::load(self.name(config), effort, self.kernel.unwrap_or_else(Kernel::fastest))
    }

    fn name<'a>(&'a self, config: &'a Config) -> &'a Path {
        self.model.as_deref().or(config.search.model.as_deref()).unwrap_or(DEFAULT_MODEL.as_ref())
    }

    /// Gives the model that searches a thermal picture, or any other.
    pub fn load_for(&self, is_thermal: bool, config: &Config, usual: Effort) -> Result<Model> {
        if is_thermal && !self.is_chosen(config) {
            return self.loader(config, usual)(THERMAL_MODEL.as_ref());
        }
        self.load(config, usual)
    }

    fn loader(&self, config: &Config, usual: Effort) -> impl Fn(&Path) -> Result<Model> + use<> {
        let effort = self.effort.or(config.search.effort).unwrap_or(usual);
        let kernel = self.kernel.unwrap_or_else(Kernel::fastest);
        move |name| Model::load(name, effort, kernel)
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

    /// Also gives the model that the user chose, or else the daylight one. `usual` is the command's own effort.
    ///
    /// Each model scores in its own way, so `threshold` and `recall` are that one's alone.
    pub fn start(
        &self,
        config: &Config,
        usual: Effort,
        flags: ThresholdOptions,
    ) -> Result<(Model, ModelChoice)> {
        let (model, threads, file) =
            (self.model.load(config, usual)?, self.threads(config), &config.search);
        let number = |own: Option<Fraction>| own.map(|own| own.0);
        let (thermal_threshold, thermal_recall) =
            (flags.of_thermal(config), number(file.thermal_recall));
        let if_thermal = |own: Option<f64>| own.filter(|_| model.manifest.input.grey);
        let threshold = (if_thermal(flags.thermal_threshold).or(flags.threshold))
            .or(if_thermal(thermal_threshold))
            .or(number(file.threshold));
        let mut search =
            Search::new(&model, threads, Some(self.merge(config).method()), threshold)?;
        search.recall = recall_of(
            &model,
            search.alert_threshold(),
            if_thermal(thermal_recall).or(number(file.recall)),
        );

        let load = self.model.loader(config, usual);
        let start_thermal: StartThermal = Box::new(move |daylight| {
            let model = load(THERMAL_MODEL.as_ref())?;
            let mut search = daylight.beside(&model, threads, thermal_threshold)?;
            search.recall = recall_of(&model, search.alert_threshold(), thermal_recall);
            tracing::info!(
                "heat pictures are searched with model {}, at its own threshold of {}, which --thermal-threshold sets",
                model.title(),
                search.alert_threshold()
            );
            Ok(search)
        });
        Ok((
            model,
            ModelChoice::new(search, (!self.model.is_chosen(config)).then_some(start_thermal)),
        ))
    }

    pub fn threads(&self, config: &Config) -> NonZeroUsize {
        self.threads.or(config.search.threads).map_or_else(all_cores, |threads| threads.0)
    }

    pub fn merge(&self, config: &Config) -> MethodName {
        self.merge.or(config.search.merge).unwrap_or(MethodName::Mob)
    }
}

#[derive(Clone, Copy, Default, clap::Args)]
pub struct ThresholdOptions {
    /// The least score that raises an alert, from 0 to 1, for --model or else the daylight model [default: the model's]
    #[arg(long, value_name = "T", value_parser = fraction)]
    threshold: Option<f64>,
    /// The same for the thermal model
    #[arg(long, value_name = "T", value_parser = fraction)]
    thermal_threshold: Option<f64>,
}

impl ThresholdOptions {
    fn of_thermal(self, config: &Config) -> Option<f64> {
        self.thermal_threshold.or(config.search.thermal_threshold.map(|own| own.0))
    }

    /// Notes the thermal model's threshold in a mission's `settings`, if the user set one.
    pub fn add_to(self, settings: &mut serde_json::Value, config: &Config) {
        if let Some(threshold) = self.of_thermal(config) {
            settings["thermal_threshold"] = threshold.into();
        }
    }
}

#[derive(clap::Args)]
pub struct ColourOptions {
    /// Also raise alerts for small patches of this colour, such as red or #E04020, or `any` for whichever is rare on the ground; may be repeated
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
