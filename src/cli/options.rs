//! Options and value checks that several commands share.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::config::{Config, Fraction, Threads};
use crate::detect::merge::MethodName;
use crate::detect::{Colour, DEFAULT_MODEL, Effort, Model};
use crate::infer::Kernel;
use crate::mission::store::{RunSettings, RunSetup};
use crate::pipeline::{ModelChoice, Search, SearchSettings, StartThermal, all_cores};

const THERMAL_MODEL: &str = "thermal";

#[derive(clap::Args)]
pub struct ModelOptions {
    /// `rgb`, `thermal`, an ONNX export of Ultralytics or RF-DETR, or a model.toml or its folder [default: chosen for each picture; rgb where there are none]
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

pub struct StartedSearch {
    /// This is the model that the user chose, or else the daylight one.
    pub model: Model,
    pub models: ModelChoice,
    /// A run keeps this, with its settings for video and positions.
    pub setup: RunSetup,
}

impl SearchOptions {
    pub fn config(&self) -> Result<Config> {
        Config::load_or_default(self.config.as_deref())
    }

    pub fn config_path(&self) -> Option<&Path> {
        self.config.as_deref()
    }

    /// This is the one place where a search is put together. `usual` is the command's own effort.
    ///
    /// Each model scores in its own way, so a threshold or a recall is for one model alone.
    pub fn start(
        &self,
        config: &Config,
        usual: Effort,
        thresholds: ThresholdOptions,
        colours: &ColourOptions,
    ) -> Result<StartedSearch> {
        let (model, threads, file) =
            (self.model.load(config, usual)?, self.threads(config), &config.search);
        let number = |fraction: Option<Fraction>| fraction.map(|fraction| fraction.0);
        let thermal_threshold = thresholds.thermal_threshold.or(number(file.thermal_threshold));
        let thermal_recall = number(file.thermal_recall);
        let is_thermal = model.manifest.input.grey;
        let if_thermal = |setting: Option<f64>| setting.filter(|_| is_thermal);
        let threshold = (if_thermal(thresholds.thermal_threshold).or(thresholds.threshold))
            .or(if_thermal(thermal_threshold))
            .or(number(file.threshold));
        ensure!(
            colours.colour.is_empty() || !is_thermal,
            "--colour has no effect with a thermal model; leave one of them out"
        );
        let colours = if colours.colour.is_empty() { &file.colour } else { &colours.colour };
        let (merge, recall) =
            (Some(self.merge(config).method()), if_thermal(thermal_recall).or(number(file.recall)));
        let search =
            Search::new(&model, threads, SearchSettings { merge, threshold, recall, colours })?;

        let load = self.model.loader(config, usual);
        let start_thermal: StartThermal = Box::new(move |daylight| {
            let model = load(THERMAL_MODEL.as_ref())?;
            let settings = SearchSettings {
                merge,
                threshold: thermal_threshold,
                recall: thermal_recall,
                colours: &[],
            };
            let search = daylight.beside(&model, threads, settings)?;
            tracing::info!(
                "heat pictures are searched with model {}, at its own threshold of {}, which --thermal-threshold sets",
                model.title(),
                search.alert_threshold()
            );
            Ok(search)
        });
        let settings = RunSettings {
            threshold: search.alert_threshold(),
            merge,
            effort: model.manifest.effort.map(Effort::name),
            thermal_threshold,
            colours: search.colour_names.clone(),
            ..RunSettings::default()
        };
        let setup = RunSetup {
            model: model.manifest.name.clone(),
            model_sha256: model.sha256.clone(),
            settings,
        };
        let models =
            ModelChoice::new(search, (!self.model.is_chosen(config)).then_some(start_thermal));
        Ok(StartedSearch { model, models, setup })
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

#[derive(Default, clap::Args)]
pub struct ColourOptions {
    /// Also raise alerts for small patches of this colour, such as red or #E04020, or `any` for whichever is rare on the ground; may be repeated
    #[arg(long, alias = "color", value_name = "NAME|#RRGGBB")]
    colour: Vec<Colour>,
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
