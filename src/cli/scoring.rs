//! What `eval` and `calibrate` share: the rules, the labels, and boxes from files or from a model.

use std::cell::LazyCell;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use super::config::Config;
use super::console::progress_bar;
use super::options::{SearchOptions, bad_usage, fraction, rename};
use crate::detect::merge::Method;
use crate::detect::{Effort, Model};
use crate::domain::{Frame, SOME_UNREADABLE};
use crate::eval::{
    BoxFile, Boxes, Classes, Joining, Role, Scheme, SchemeName, TestSet, label_folder, list_photos,
    photo_folder, read_boxes,
};
use crate::input::footage::{Source, map_photos};
use crate::mission::store::is_own_output;
use crate::pipeline::{Search, SearchSettings};

#[derive(clap::Args)]
pub struct ScoringOptions {
    /// Labels, as a file or folder: JSON lines, VOC XML, YOLO or Cartucho text, or COCO JSON
    #[arg(long, value_name = "PATH")]
    truth: PathBuf,
    /// A detector's boxes in any of those forms, or a scan's folder [default: run the model]
    #[arg(long, value_name = "PATH", conflicts_with_all = ["model", "effort", "kernel"])]
    pub detections: Option<PathBuf>,
    /// The photos, for the model, the report's pictures and YOLO's sizes [default: beside the labels]
    #[arg(long, value_name = "DIR")]
    photos: Option<PathBuf>,
    /// The rules of matching
    #[arg(long, value_enum, ignore_case = true, default_value = "sar-apd", help_heading = "Rules")]
    scheme: SchemeName,
    /// The least IoU of a match [default: the scheme's]
    #[arg(long, value_name = "IOU", value_parser = iou, help_heading = "Rules")]
    iou: Option<f64>,
    /// How many people one box may find [default: 1, or any number for sar-apd]
    #[arg(long, value_name = "N", help_heading = "Rules")]
    people_per_box: Option<NonZeroUsize>,
    /// A box must exceed this share of the person's area [default: 0, or 0.25 for sar-apd]
    #[arg(long, value_name = "A", value_parser = fraction, help_heading = "Rules")]
    min_area_ratio: Option<f64>,
    /// Count a box from 10 to 19 as 10 pixels wide, as the VOC devkit and Cartucho/mAP do
    #[arg(long, help_heading = "Rules")]
    inclusive_pixels: bool,
    /// Treat one class as another; may be repeated. `human` is `person` already
    #[arg(long = "class", value_name = "FROM=TO", value_parser = rename, help_heading = "Rules")]
    renames: Vec<(String, String)>,
    /// Leave out photos without labels under YOLO too, where a missing file otherwise means nobody
    #[arg(long, help_heading = "Rules")]
    labelled_only: bool,
    /// Take photos that the labels do not mention to have nobody in them, instead of leaving them out
    #[arg(long, help_heading = "Rules", conflicts_with = "labelled_only")]
    unlabelled_as_empty: bool,
    /// Also write a self-contained HTML report to this file
    #[arg(long, visible_alias = "html", value_name = "FILE")]
    pub report: Option<PathBuf>,
    /// Print JSON instead of tables
    #[arg(long)]
    pub json: bool,
    #[command(flatten, next_help_heading = "Model")]
    pub search: SearchOptions,
}

pub struct Loaded {
    pub set: TestSet,
    /// Set if a model was run.
    pub seconds_per_photo: Option<f64>,
    pub exit: ExitCode,
}

fn iou(text: &str) -> Result<f64, &'static str> {
    fraction(text).ok().filter(|&iou| iou > 0.0).ok_or("give a number above 0 and up to 1")
}

impl ScoringOptions {
    pub fn scheme(&self) -> Scheme {
        if self.scheme == SchemeName::Coco && self.people_per_box.is_some() {
            bad_usage("--people-per-box does not go with --scheme coco");
        }
        let preset = self.scheme.preset();
        Scheme {
            iou: self.iou.or(preset.iou),
            people_per_box: self.people_per_box.map(NonZeroUsize::get).or(preset.people_per_box),
            min_area_ratio: self.min_area_ratio.unwrap_or(preset.min_area_ratio),
            inclusive_pixels: self.inclusive_pixels,
            ..preset
        }
    }

    /// It gives `None` if the boxes come from files.
    pub fn model(&self, config: &Config) -> Result<Option<Model>> {
        let load = || self.search.model.load(config, Effort::Thorough);
        self.detections.is_none().then(load).transpose()
    }

    /// The boxes of `model` are merged by `method`, or left as they are without one.
    pub fn load(
        &self,
        config: &Config,
        model: Option<&Model>,
        method: Option<Method>,
    ) -> Result<Loaded> {
        self.check_report_path()?;
        let labels = label_folder(&self.truth);
        let truth = read_boxes(&labels, Role::Truth)?;
        let photos = LazyCell::new(|| self.photos.clone().unwrap_or_else(|| photo_folder(&labels)));
        let pictures = || list_photos(&photos, is_own_output);
        let (mut seconds_per_photo, mut exit) = (None, ExitCode::SUCCESS);
        let (detections, pictures) = match &self.detections {
            Some(path) => {
                let detections = read_boxes(path, Role::Detections { truth: &truth })?;
                let are_useful =
                    self.report.is_some() || truth.in_fractions() != detections.in_fractions();
                let pictures = if self.photos.is_some() {
                    pictures()?
                } else {
                    are_useful.then(|| pictures().ok()).flatten().unwrap_or_default()
                };
                (detections, pictures)
            }
            None => {
                let pictures = pictures()?;
                let start = Instant::now();
                let files = self.run_model(
                    config,
                    model.context("no model was given")?,
                    &pictures,
                    method,
                )?;
                seconds_per_photo = Some(start.elapsed().as_secs_f64() / files.len() as f64);
                if files.iter().any(|file| file.is_incomplete) {
                    exit = ExitCode::from(SOME_UNREADABLE);
                }
                (Boxes::new(&photos, files), pictures)
            }
        };
        let how = Joining {
            classes: &Classes::new(&self.renames),
            pictures: &pictures,
            labelled_only: self.labelled_only || !self.unlabelled_as_empty && !truth.in_fractions(),
        };
        Ok(Loaded { set: TestSet::join(truth, detections, &how)?, seconds_per_photo, exit })
    }

    /// A slip such as `--report truth.jsonl` must not destroy labels.
    fn check_report_path(&self) -> Result<()> {
        let is_other_file = |path: &&PathBuf| {
            path.is_file() && !crate::input::footage::has_extension(path, &["html", "htm"])
        };
        if let Some(path) = self.report.as_ref().filter(is_other_file) {
            ensure!(
                path.metadata()?.len() == 0,
                "the report would overwrite {}; give a name that ends in .html",
                path.display()
            );
        }
        Ok(())
    }

    pub fn write_report(&self, render: impl FnOnce() -> Result<String>) -> Result<()> {
        let Some(path) = &self.report else { return Ok(()) };
        let html = render()?;
        let written = std::fs::create_dir_all(path.parent().unwrap_or(path))
            .and_then(|()| std::fs::write(path, html));
        written
            .with_context(|| format!("cannot write {}; give another --report", path.display()))?;
        tracing::info!("the report is in {}", path.display());
        Ok(())
    }

    fn run_model(
        &self,
        config: &Config,
        model: &Model,
        photos: &[Source],
        method: Option<Method>,
    ) -> Result<Vec<BoxFile>> {
        let (threads, locator) = (self.search.threads(config), config.flight.locator()?);
        let search = Search::new(model, threads, SearchSettings::merging(method))?;
        let (bar, mut files) = (progress_bar(photos.len(), "files"), Vec::new());
        let boxes_in = |index: usize, frame: Result<Frame>| {
            let name = photos[index].name.clone();
            let mut file = BoxFile { name, is_incomplete: true, ..BoxFile::default() };
            match frame.and_then(|frame| {
                Ok((search.search(&frame, locator.locate(&frame).resolution)?, frame))
            }) {
                Ok((result, frame)) => {
                    file.size =
                        Some([frame.picture.width(), frame.picture.height()].map(f64::from));
                    file.boxes =
                        result.detections.into_iter().map(|detection| (detection, false)).collect();
                    file.is_incomplete = frame
                        .damage
                        .inspect(|damage| tracing::warn!("damaged: {damage}"))
                        .is_some();
                }
                Err(error) => tracing::warn!("not searched: {error:#}"),
            }
            file
        };
        map_photos(photos, threads, boxes_in, |file| {
            files.push(file);
            bar.inc(1);
            Ok(())
        })?;
        bar.finish_and_clear();
        Ok(files)
    }
}
