//! Opens text files however they were saved, and streams frames out of JSON lines.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::FrameRecord;

/// About three million boxes.
const MAX_FRAME_MIB: usize = 256;
const MAX_SETTINGS_BYTES: u64 = 1 << 20;

/// UTF-8 from a file that is UTF-8, or UTF-16 with a byte-order mark. `-` is standard input.
pub fn open_text(path: &Path) -> Result<impl Read + use<>> {
    let file: Box<dyn Read> = if path == Path::new("-") {
        Box::new(io::stdin())
    } else {
        Box::new(File::open(path).with_context(|| format!("cannot open {}", path.display()))?)
    };
    Ok(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file))
}

/// The whole of a small file that a person may have typed, such as a config.
pub fn read_settings(path: &Path) -> Result<String> {
    let text = io::read_to_string(open_text(path)?.take(MAX_SETTINGS_BYTES + 1))?;
    ensure!(
        text.len() as u64 <= MAX_SETTINGS_BYTES,
        "it is over the limit of 1 MiB; check that it is the right file"
    );
    Ok(text)
}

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
