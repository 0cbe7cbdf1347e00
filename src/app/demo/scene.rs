//! Where the people are in the built-in scene.

use anyhow::Result;

use crate::imaging::BBox;
use crate::mission::json_lines::FrameRecord;

pub fn scene_people() -> Result<Vec<BBox>> {
    let truth: FrameRecord =
        serde_json::from_str(include_str!("../../../models/demo/truth.jsonl"))?;
    Ok(truth.boxes().iter().map(|person| person.bbox).collect())
}
