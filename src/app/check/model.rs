//! Tries the models on drawn scenes whose people are plain to see.

use std::path::Path;

use anyhow::{Result, ensure};

use super::findings::CheckResult;
use crate::app::live::board_faults;
use crate::detect::{DEFAULT_MODEL, Model};
use crate::imaging::{BBox, NIGHT_SCENE, SCENE, night_scene_people, scene_people};
use crate::input::footage::read_picture;
use crate::pipeline::{ModelChoice, Search};

/// Gives how many people it finds, and how many there are. Heat alerts do not count, since they
/// would pass any thermal model.
fn try_on_its_scene(search: &Search) -> Result<[usize; 2]> {
    let (scene, people) = match search.is_thermal {
        true => (NIGHT_SCENE, night_scene_people()?),
        false => (SCENE, scene_people()?),
    };
    let detections = search.search(&read_picture(scene)?, None)?.detections;
    let is_alerted = |person: &&BBox| {
        detections.iter().any(|detection| {
            search.is_alert(detection) && detection.bbox.shared_area(**person) > 0.0
        })
    };
    Ok([people.iter().filter(is_alerted).count(), people.len()])
}

/// `model` is the usual one of the `models`.
pub fn check_model(model: &Model, models: &ModelChoice) -> Result<CheckResult> {
    let (name, engine, usual) = (&model.manifest.name, model.engine(), &models.usual);
    let [found, all] = try_on_its_scene(usual)?;
    let words =
        format!("{name} on {engine} finds {found} of the {all} people in the built-in scene");
    // Another daylight model may be made for another kind of picture.
    let must_find = name == DEFAULT_MODEL || usual.is_thermal;
    ensure!(found > 0 || !must_find, "{words}; lower the threshold, or use another model");
    if found < all {
        return Ok(CheckResult::Doubtful(format!("{words}; check the model and the threshold")));
    }
    let mut at_night = read_picture(NIGHT_SCENE);
    let by_night = models.choose(&mut at_night);
    at_night?;
    if by_night.is_thermal != usual.is_thermal
        && let [found, all] = try_on_its_scene(by_night)?
        && found < all
    {
        return Ok(CheckResult::Doubtful(format!(
            "{words}, but the thermal model only {found} of {all}; lower `thermal_threshold`"
        )));
    }
    Ok(match board_faults(Path::new("/sys")).first() {
        Some(fault) => CheckResult::Doubtful(format!("{words}; {fault}")),
        None => CheckResult::Good(words),
    })
}
