//! `sarspot labels`

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use serde_json::json;

use super::options::rename;
use crate::eval::{Classes, label_folder, labelled_photos, list_photos, photo_folder, read_labels};
use crate::input::footage::photo_size;
use crate::mission::store::is_own_output;

#[derive(clap::Args)]
pub struct Args {
    /// Labels, as a file or folder: JSON lines, VOC XML, YOLO or Cartucho text, or COCO JSON
    #[arg(value_name = "PATH")]
    labels: PathBuf,
    /// The photos [default: beside the labels]
    #[arg(long, value_name = "DIR")]
    photos: Option<PathBuf>,
    /// Treat one class as another; may be repeated. `human` is `person` already
    #[arg(long = "class", value_name = "FROM=TO", value_parser = rename)]
    renames: Vec<(String, String)>,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let place = label_folder(&args.labels);
    let labels = read_labels(&place)?;
    let folder = args.photos.clone().unwrap_or_else(|| photo_folder(&place));
    let pictures = list_photos(&folder, is_own_output)?;
    let mut stdout = io::stdout().lock();
    for photo in labelled_photos(labels, &pictures, &Classes::new(&args.renames))? {
        let path = std::path::absolute(photo.path.context("a photo has no path")?)?;
        let size = photo_size(&path).with_context(|| {
            format!("cannot read {}; copy it again, or remove it and its labels", path.display())
        });
        let [width, height] = size?.map(|length| length as u32);
        let boxes = photo.labels.iter().map(|label| {
            json!({ "label": label.class, "box": label.truth.bbox, "difficult": label.truth.difficult })
        });
        let (frame, detections) = (path.to_string_lossy(), boxes.collect::<Vec<_>>());
        let line =
            json!({ "frame": frame, "width": width, "height": height, "detections": detections });
        writeln!(stdout, "{line}")?;
    }
    Ok(ExitCode::SUCCESS)
}
