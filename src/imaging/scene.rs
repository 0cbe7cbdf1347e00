//! The built-in scenes, and where their people are.

use anyhow::Result;
use serde::Deserialize;

use super::bbox::BBox;

/// Five people on scrub, drawn by the training package's generator.
pub const SCENE: &[u8] = include_bytes!("../../models/demo/synthetic-scene.jpg");
/// It draws these four people too, as a thermal camera would see them.
pub const NIGHT_SCENE: &[u8] = include_bytes!("../../models/night-demo/synthetic-scene.jpg");

pub fn scene_people() -> Result<Vec<BBox>> {
    people_in(include_str!("../../models/demo/truth.jsonl"))
}

pub fn night_scene_people() -> Result<Vec<BBox>> {
    people_in(include_str!("../../models/night-demo/truth.jsonl"))
}

fn people_in(truth: &str) -> Result<Vec<BBox>> {
    #[derive(Deserialize)]
    struct Truth {
        detections: Vec<Person>,
    }
    #[derive(Deserialize)]
    struct Person {
        r#box: BBox,
    }
    let Truth { detections } = serde_json::from_str(truth)?;
    Ok(detections.into_iter().map(|person| person.r#box).collect())
}
