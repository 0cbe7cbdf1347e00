//! Opens text files however they were saved.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;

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

/// Call it before reading, so that a file that is far too large is refused at once.
pub fn check_size(path: &Path, most_mib: u64) -> Result<()> {
    ensure!(
        path.metadata()?.len() <= most_mib << 20,
        "it is over the limit of {most_mib} MiB; check that it is the right file"
    );
    Ok(())
}

/// The file is the old one or the new one, wherever this stops.
pub fn write_whole(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let unfinished = path.with_extension("part");
    let mut file = File::create(&unfinished)?;
    file.write_all(bytes)?;
    file.sync_all().and_then(|()| std::fs::rename(unfinished, path))?;
    // Without this, a pulled battery may bring the old one back. Windows cannot open a folder so.
    _ = File::open(path.with_file_name(".")).and_then(|folder| folder.sync_all());
    Ok(())
}
