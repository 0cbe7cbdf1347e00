//! Tells footage that sarspot cannot read from the other files that a card holds.

use std::io::Read;
use std::path::{Path, PathBuf};

use super::files::has_extension;
use crate::domain::open_text;

/// A camera may save each of these beside a JPEG of the same picture.
const RAW_EXTENSIONS: &[&str] = &[
    "dng", "arw", "cr2", "cr3", "nef", "orf", "raf", "rw2", "raw", "iiq", "gpr", "3fr", "pef",
    "srw",
];
/// A camera saves each of these as a small copy of a video.
const PROXY_EXTENSIONS: &[&str] = &["lrf", "lrv"];
const FOOTAGE_EXTENSIONS: &[&str] = &[
    "heic", "heif", "avif", "jxl", "jp2", "bmp", "gif", "ppm", "pgm", "mpg", "mpeg", "wmv", "flv",
    "m2ts", "3gp", "mxf", "braw", "osv", "insv", "insp", "360", "seq",
];
/// These are thumbnails, sound, logs, indexes, maps and papers.
const HARMLESS_EXTENSIONS: &[&str] = &[
    "thm",
    "scr",
    "aac",
    "wav",
    "mp3",
    "m4a",
    "srt",
    "txt",
    "csv",
    "jsonl",
    "log",
    "bin",
    "dat",
    "tlog",
    "ulg",
    "rtk",
    "nav",
    "obs",
    "mrk",
    "pbk",
    "db",
    "db-journal",
    "idx",
    "gis",
    "ind",
    "bnp",
    "inp",
    "int",
    "ctg",
    "sav",
    "trinf",
    "avc1",
    "ini",
    "part",
    "hgt",
    "kmz",
    "mbtiles",
    "pdf",
    "docx",
    "xlsx",
];
/// Cameras keep small indexes in files without an extension.
const LEAST_UNNAMED_BYTES: u64 = 1 << 20;

/// A kind that is not known counts as footage, unless the file is text or is empty.
pub fn may_be_footage(path: &Path) -> bool {
    let is_of = |kinds| has_extension(path, kinds);
    if [RAW_EXTENSIONS, PROXY_EXTENSIONS, FOOTAGE_EXTENSIONS].into_iter().any(is_of) {
        return true;
    }
    let is_index = || {
        path.extension().is_none()
            && path.metadata().is_ok_and(|file| file.len() < LEAST_UNNAMED_BYTES)
    };
    !is_of(HARMLESS_EXTENSIONS) && !is_index() && !is_text(path)
}

fn is_text(path: &Path) -> bool {
    let mut start = Vec::new();
    let read = open_text(path).and_then(|text| Ok(text.take(512).read_to_end(&mut start)?));
    read.is_ok() && start.iter().all(|byte| !byte.is_ascii_control() || byte.is_ascii_whitespace())
}

/// Gives what a raw file or a proxy has in common with the photo or the video that it is a copy of.
pub fn twin_key(path: &Path, is_video: bool) -> (bool, PathBuf) {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
    // GoPro's GL010007.LRV is the proxy of GH010007.MP4 or GX010007.MP4.
    let of_gopro = ["gl", "gh", "gx"].into_iter().find_map(|prefix| stem.strip_prefix(prefix));
    (is_video, path.with_file_name(of_gopro.filter(|_| is_video).unwrap_or(&stem)))
}

/// Gives the key of the file whose search makes this one's needless, if it is of such a kind.
pub fn original_of(path: &Path) -> Option<(bool, PathBuf)> {
    let is_proxy = has_extension(path, PROXY_EXTENSIONS);
    (is_proxy || has_extension(path, RAW_EXTENSIONS)).then(|| twin_key(path, is_proxy))
}
