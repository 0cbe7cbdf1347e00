//! One frame in, merged detections out. Everything that looks for people goes through here.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use parking_lot::Mutex;

use super::locator::Resolution;
use super::overlay::Overlay;
use super::recall::recall_of;
use crate::detect::merge::{Method, merge};
use crate::detect::{
    Cleared, Colour, ColourFinder, ColourFinds, Detector, HEAT_THRESHOLD, Model, Pace, Work,
    find_heat, without_duplicates,
};
use crate::domain::{Detection, Frame, Label, Progress, timed};
use crate::imaging::{BBox, Palette};

const ZOOMS: [f64; 2] = [0.1, 2.0];
/// Enlarging adds no detail, so it stretches the model's range only this far.
const ENLARGED_REACH: f64 = 1.5;
/// A controller enlarges its thermal camera's picture to fill the screen, and most have this many rows.
const THERMAL_ROWS: f64 = 512.0;
/// A box with less of another's score may not stretch it, though they come from different zooms.
const FAINT_SHARE: f64 = 0.1;

pub struct Search {
    pub model_name: String,
    pub is_thermal: bool,
    /// This is the share of people that it finds at its best.
    pub recall: f64,
    /// It was started with these.
    pub colour_names: Vec<String>,
    colours: ColourFinder,
    /// Each has a finder of its own, so that it cannot crowd out another colour's finds.
    added_colours: Vec<ColourFinder>,
    /// It is set if the frames come one after another from a controller's screen.
    overlay: Option<Mutex<Overlay>>,
    detector: Box<dyn Detector>,
    progress: Progress,
    /// Only calibration does without.
    method: Option<Method>,
    alert_threshold: f64,
    /// A warm spot's score counts as a person's of this many times as much.
    heat_weight: f64,
    list_threshold: f64,
    /// The finest and coarsest that the model expects.
    pub cm_per_px: [f64; 2],
}

pub struct SearchResult {
    /// Once merged, highest peak first.
    pub detections: Vec<Detection>,
    pub colours: ColourFinds,
    /// These are the warm spots on which the model raised no alert.
    pub heat: Vec<Detection>,
    /// Where the ground is coarser than this, people were too small to find.
    pub coarsest_cm_per_px: f64,
    pub work: Work,
    pub merging: Duration,
}

/// Gives the coarsest ground, in centimetres a pixel, on which a model can still find people.
pub fn reach_of(model: &Model) -> f64 {
    ENLARGED_REACH * model.manifest.input.ground_cm_per_px[1]
}

pub fn all_cores() -> NonZeroUsize {
    std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN)
}

/// Gives how many times larger than its sensor a thermal picture was saved.
fn thermal_enlargement(Frame { picture, capture, .. }: &Frame) -> f64 {
    let (side_px, shorter_px) =
        (picture.width().max(picture.height()), picture.width().min(picture.height()));
    let usual_px = if [side_px, shorter_px] == [1280, 1024] { 640 } else { side_px };
    f64::from(side_px) / f64::from(capture.sensor_side_px.unwrap_or(usual_px).min(side_px))
}

/// What the user has chosen for one model.
#[derive(Clone, Copy, Default)]
pub struct SearchSettings<'a> {
    /// Only calibration does without.
    pub merge: Option<Method>,
    /// Without this, the model's own applies.
    pub threshold: Option<f64>,
    /// This is the user's own figure at that threshold.
    pub recall: Option<f64>,
    pub colours: &'a [Colour],
}

impl SearchSettings<'_> {
    pub fn merging(merge: Option<Method>) -> Self {
        SearchSettings { merge, ..SearchSettings::default() }
    }
}

impl Search {
    pub fn new(model: &Model, threads: NonZeroUsize, settings: SearchSettings) -> Result<Self> {
        Self::start(model, threads, settings, Progress::default())
    }

    /// Starts another model that takes turns with this one, on frames of the same source.
    pub fn beside(
        &self,
        model: &Model,
        threads: NonZeroUsize,
        settings: SearchSettings,
    ) -> Result<Self> {
        let search = Self::start(model, threads, settings, self.progress.clone())?;
        Ok(Search { overlay: self.overlay.as_ref().map(|_| Mutex::default()), ..search })
    }

    fn start(
        model: &Model,
        threads: NonZeroUsize,
        SearchSettings { merge: method, threshold: alert_threshold, recall, colours }: SearchSettings,
        progress: Progress,
    ) -> Result<Self> {
        let thresholds = model.manifest.thresholds;
        let alert_threshold = alert_threshold.unwrap_or(thresholds.alert);
        let (list_threshold, cm_per_px) =
            (thresholds.list.min(alert_threshold), model.manifest.input.ground_cm_per_px);
        Ok(Search {
            model_name: model.manifest.name.clone(),
            is_thermal: model.is_thermal(),
            recall: recall_of(model, alert_threshold, recall),
            colour_names: colours.iter().map(Colour::to_string).collect(),
            colours: ColourFinder::new(colours),
            added_colours: Vec::new(),
            overlay: None,
            detector: model.start(threads, &progress)?,
            progress,
            method,
            alert_threshold,
            heat_weight: thresholds.alert.max(0.01) / HEAT_THRESHOLD,
            list_threshold,
            cm_per_px,
        })
    }

    /// Any detection of this detector is an alert, at any resolution.
    #[cfg(test)]
    pub fn with(detector: impl Detector + 'static) -> Self {
        Search {
            model_name: "test".into(),
            is_thermal: false,
            recall: 1.0,
            colour_names: Vec::new(),
            colours: ColourFinder::new(&[]),
            added_colours: Vec::new(),
            overlay: None,
            detector: Box::new(detector),
            progress: Progress::default(),
            method: None,
            alert_threshold: 0.0,
            heat_weight: 1.0,
            list_threshold: 0.0,
            cm_per_px: [0.1, 100.0],
        }
    }

    pub fn expect_overlay(&mut self) {
        self.overlay = Some(Mutex::default());
    }

    /// These take the place of any that were added before, and never of those that it started with.
    pub fn add_colours(&mut self, colours: &[Colour]) {
        self.added_colours = colours.chunks(1).map(ColourFinder::new).collect();
    }

    /// This advances with each tile, so a slow frame is not taken for a hang.
    pub fn progress(&self) -> &Progress {
        &self.progress
    }

    pub fn alert_threshold(&self) -> f64 {
        self.alert_threshold
    }

    /// Gives the highest threshold at which it raises an alert.
    pub fn alerts_up_to(&self, detection: &Detection) -> f64 {
        match detection.label {
            Label::Colour => f64::INFINITY,
            Label::Overlay => f64::NEG_INFINITY,
            Label::Heat => self.heat_weight * detection.peak,
            Label::Class(_) | Label::Test => detection.peak,
        }
    }

    pub fn is_alert(&self, detection: &Detection) -> bool {
        self.alerts_up_to(detection) >= self.alert_threshold
    }

    pub fn search(&self, frame: &Frame, resolution: Option<Resolution>) -> Result<SearchResult> {
        self.search_at(Pace::Usual, &mut Cleared::default(), frame, resolution)
    }

    pub fn search_at(
        &self,
        pace: Pace,
        cleared: &mut Cleared,
        frame: &Frame,
        resolution: Option<Resolution>,
    ) -> Result<SearchResult> {
        let undone =
            self.is_thermal.then(|| Palette::of(&frame.picture).undone(&frame.picture)).flatten();
        let picture = undone.map_or_else(|| frame.picture.clone(), |grey| Arc::new(grey.into()));
        // The model's range is in the sensor's own pixels.
        let enlargement = match (self.is_thermal, &self.overlay) {
            (false, _) => 1.0,
            (true, None) => thermal_enlargement(frame),
            (true, Some(_)) => (frame.size_px().min_element() / THERMAL_ROWS).max(1.0),
        };
        let of_sensor = resolution
            .map(|usual| Resolution { cm_per_px: usual.cm_per_px * enlargement, ..usual });
        let (zooms, mut boxes, mut work) = (self.zooms(of_sensor), Vec::new(), Work::default());
        for &zoom in &zooms {
            boxes.extend(self.detector.detect(
                &picture,
                zoom / enlargement,
                self.list_threshold,
                pace,
                cleared,
                &mut work,
            )?);
        }
        if zooms.len() > 1 {
            boxes = without_duplicates(boxes, f64::INFINITY, FAINT_SHARE);
        }
        let (mut detections, merging) = timed(|| match self.method {
            Some(method) => merge(boxes, method).into_iter().map(|each| each.detection).collect(),
            None => boxes,
        });
        tracing::debug!(?zooms, ?pace, ?work, ?merging, "searched");
        let reach = zooms.iter().copied().fold(0.0, f64::max).min(ENLARGED_REACH);
        let mut overlay = self.overlay.as_ref().map(Mutex::lock);
        overlay.iter_mut().for_each(|overlay| overlay.push(frame));
        let is_overlay = |bbox, takes_text| {
            overlay.as_ref().is_some_and(|overlay| overlay.holds(frame, bbox, takes_text))
        };
        for detection in detections.iter_mut().filter(|detection| {
            self.is_alert(detection) && is_overlay(detection.bbox, self.is_thermal)
        }) {
            detection.label = Label::Overlay;
        }
        let cm_per_px = resolution.map(|resolution| resolution.cm_per_px);
        let finds =
            [&self.colours].into_iter().chain(&self.added_colours).filter(|_| !self.is_thermal);
        let finds = finds
            .map(|finder| finder.find(&frame.picture, cm_per_px, |bbox| is_overlay(bbox, true)));
        let people: Vec<BBox> = detections
            .iter()
            .filter(|detection| self.is_alert(detection))
            .map(|detection| detection.bbox)
            .collect();
        let sure_cm_per_px = resolution
            .filter(|resolution| resolution.is_trusted)
            .map(|resolution| resolution.cm_per_px);
        let find_warm = || {
            find_heat(&picture, zooms[0] / enlargement, sure_cm_per_px, &people, |bbox| {
                is_overlay(bbox, true)
            })
        };
        let heat = self.is_thermal.then(find_warm).unwrap_or_default();
        Ok(SearchResult {
            heat,
            detections,
            colours: finds.reduce(ColourFinds::with).unwrap_or_default(),
            coarsest_cm_per_px: reach * self.cm_per_px[1] / enlargement,
            work,
            merging,
        })
    }

    /// A frame outside the model's range is brought to the middle of it. If the height is in doubt,
    /// it is searched as it is too: on a hillside, rescaling alone could hide everyone.
    fn zooms(&self, resolution: Option<Resolution>) -> Vec<f64> {
        let [finest, coarsest] = self.cm_per_px;
        let Some(Resolution { cm_per_px, is_trusted }) =
            resolution.filter(|resolution| !(finest..=coarsest).contains(&resolution.cm_per_px))
        else {
            return vec![1.0];
        };
        let zoom = (cm_per_px / (finest * coarsest).sqrt()).clamp(ZOOMS[0], ZOOMS[1]);
        if is_trusted { vec![zoom] } else { vec![1.0, zoom] }
    }
}
