//! sarspot's own JSON lines.

use std::path::Path;

use anyhow::{Context, Result};

use super::{BoxFile, Boxes, Role, parse_json_flag};
use crate::domain::Detection;
use crate::mission::json_lines::{BoxRecord, FrameRecord, read_frames};

pub fn read(path: &Path, role: Role) -> Result<Boxes> {
    let mut files = Vec::new();
    read_frames(path, |frame| {
        files.push(box_file(frame, role)?);
        Ok(())
    })?;
    Ok(Boxes::new(path, files))
}

fn box_file(frame: FrameRecord, role: Role) -> Result<BoxFile> {
    let label = |record: &BoxRecord| {
        Ok((
            Detection::new(record.label.clone(), record.bbox, 1.0),
            parse_json_flag(record.other.get("difficult"))?,
        ))
    };
    let boxes = match role {
        Role::Truth => frame
            .boxes()
            .iter()
            .map(label)
            .collect::<Result<_>>()
            .with_context(|| format!("frame {:?}", frame.frame))?,
        Role::Detections { .. } => {
            frame.scored()?.into_iter().map(|detection| (detection, false)).collect()
        }
    };
    let length =
        |key: &str| frame.other.get(key)?.as_f64().filter(|length| (1.0..1e9).contains(length));
    let size = length("width").zip(length("height")).map(Into::into);
    Ok(BoxFile {
        name: frame.frame,
        size,
        boxes,
        in_fractions: false,
        is_incomplete: frame.error.is_some(),
    })
}
