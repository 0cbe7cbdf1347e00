//! Where the people are in the built-in scene.

use anyhow::Result;

use crate::imaging::BBox;
use crate::mission::json_lines::FrameRecord;

pub fn scene_people() -> Result<Vec<BBox>> {
    people_in(include_str!("../../../models/demo/truth.jsonl"))
}

pub fn night_scene_people() -> Result<Vec<BBox>> {
    people_in(include_str!("../../../models/night-demo/truth.jsonl"))
}

fn people_in(truth: &str) -> Result<Vec<BBox>> {
    let truth: FrameRecord = serde_json::from_str(truth)?;
    Ok(truth.boxes().iter().map(|person| person.bbox).collect())
}
