//! Streams frames out of JSON lines.

use std::cell::Cell;
use std::io::{self, BufReader, Read};
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::FrameRecord;
use crate::domain::open_text;

/// About three million boxes.
const MAX_FRAME_MIB: usize = 256;

/// Hands over each frame as it is read. Any error names the file.
pub fn read_frames(path: &Path, mut take: impl FnMut(FrameRecord) -> Result<()>) -> Result<()> {
    let frame_bytes = Cell::new(0);
    let mut text = BufReader::new(Limited { text: open_text(path)?, frame_bytes: &frame_bytes });
    let mut read_all = || -> Result<()> {
        for frame in serde_json::Deserializer::from_reader(&mut text).into_iter::<FrameRecord>() {
            frame_bytes.set(0);
            let frame = frame.map_err(explain).context(r#"each line must be like {"frame":"a.jpg","detections":[{"label":"person","box":[left,top,right,bottom],"score":0.9}]}"#)?;
            ensure!(
                frame.detections.is_some() || frame.error.is_some(),
                "frame {:?} has no `detections`; give [] for a photo with nobody in it",
                frame.frame
            );
            take(frame)?;
        }
        Ok(())
    };
    read_all().with_context(|| path.display().to_string())
}

/// Python writes a NaN into JSON without complaint, and the parser's own words for that are obscure.
pub fn explain(error: serde_json::Error) -> anyhow::Error {
    let words = error.to_string();
    let may_be_nan = ["expected value", "expected ident", "invalid number"]
        .iter()
        .any(|start| words.starts_with(start));
    anyhow::anyhow!("{words}{}", if may_be_nan { " (JSON has no NaN or Infinity)" } else { "" })
}

struct Limited<'a, R> {
    text: R,
    frame_bytes: &'a Cell<usize>,
}

impl<R: Read> Read for Limited<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.frame_bytes.get() > MAX_FRAME_MIB << 20 {
            return Err(io::Error::other(format!(
                "one frame is over the limit of {MAX_FRAME_MIB} MiB"
            )));
        }
        let count = self.text.read(buffer)?;
        self.frame_bytes.update(|bytes| bytes + count);
        Ok(count)
    }
}
