//! Finds the photos and videos on a card, and gives each a name of its own.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::camera_names::NamedCamera;
use super::files::{has_extension, name_below, walk};
use crate::geo::Band;
use crate::input::area::AREA_EXTENSIONS;

pub const PHOTO_EXTENSIONS: &[&str] =
    &["jpg", "jpeg", "jpe", "jfif", "mpo", "png", "tif", "tiff", "webp"];
pub const VIDEO_EXTENSIONS: &[&str] = &[
    "mp4", "mov", "mkv", "webm", "avi", "m4v", "mts", "ts", "h264", "264", "h265", "hevc", "mjpeg",
    "mjpg",
];
/// Footage that someone may believe was searched, so passing over it is said aloud.
const UNSUPPORTED_EXTENSIONS: &[&str] = &[
    "dng", "arw", "cr2", "cr3", "nef", "orf", "raf", "rw2", "raw", "iiq", "heic", "heif", "avif",
    "jxl", "jp2", "bmp", "gif", "ppm", "pgm", "mpg", "mpeg", "wmv", "flv",
];

const READABLE: &str = "sarspot reads JPEG, PNG, TIFF, WebP, MP4, MOV, MKV, H.264 and MJPEG";

#[derive(Clone, Debug)]
pub struct Source {
    /// Its path below the input folder, with `/` between the parts.
    pub name: String,
    pub path: PathBuf,
    /// Set for a file or folder that could not be listed, and so may hide photos.
    pub error: Option<String>,
}

impl Source {
    pub fn named_band(&self) -> Option<Band> {
        NamedCamera::of(&self.path)?.band()
    }

    pub fn is_video(&self) -> bool {
        has_extension(&self.path, VIDEO_EXTENSIONS)
    }
}

fn is_footage(path: &Path) -> bool {
    has_extension(path, PHOTO_EXTENSIONS) || has_extension(path, VIDEO_EXTENSIONS)
}

#[derive(Debug, Default)]
pub struct Listing {
    /// In the order of the inputs, then by name.
    pub sources: Vec<Source>,
    /// Raw files and other footage that sarspot cannot read.
    pub unsupported: Vec<PathBuf>,
}

/// Fails unless every input holds a photo or video. `is_own_output` marks folders to leave out.
pub fn list_sources(inputs: &[PathBuf], is_own_output: impl Fn(&Path) -> bool) -> Result<Listing> {
    let mut listing = Listing::default();
    for input in inputs {
        let is_folder =
            input.metadata().with_context(|| format!("cannot open {}", input.display()))?.is_dir();
        let (photos, unsupported) = (listing.sources.len(), listing.unsupported.len());
        if is_folder {
            listing.add_folder(input, &is_own_output);
            if listing.sources.len() == photos {
                let passed_over = listing
                    .unsupported
                    .get(unsupported)
                    .map(|path| format!(", and cannot read {}", path.display()));
                bail!(
                    "{} holds no photos or videos, so nothing was searched; {READABLE}{}",
                    input.display(),
                    passed_over.unwrap_or_default()
                );
            }
        } else if has_extension(input, AREA_EXTENSIONS) {
            bail!(
                "{} is not footage; give a search area with --area, and a track with --log",
                input.display()
            );
        } else {
            listing.add_file(input, input.parent().unwrap_or(input));
        }
    }
    if listing.sources.is_empty() {
        bail!("no input is a photo or video, so nothing was searched; {READABLE}");
    }
    let mut seen = HashSet::new();
    let mut is_new =
        |path: &PathBuf| seen.insert(path.canonicalize().unwrap_or_else(|_| path.clone()));
    listing.sources.retain(|source| is_new(&source.path));
    listing.unsupported.retain(is_new);
    listing.tell_namesakes_apart();
    Ok(listing)
}

impl Listing {
    /// Puts each camera's files together, so that each picture is compared with its own camera's next.
    pub fn sort_by_camera(&mut self) {
        for folder in self.sources.chunk_by_mut(|a, b| a.path.parent() == b.path.parent()) {
            folder.sort_by_cached_key(|source| NamedCamera::of(&source.path));
        }
    }

    /// Names the unsupported files, but for raw ones whose JPEG is beside them.
    pub fn unsearched_names(&self) -> Vec<String> {
        let searched: HashSet<PathBuf> =
            self.sources.iter().map(|own| own.path.with_extension("")).collect();
        let alone =
            self.unsupported.iter().filter(|path| !searched.contains(&path.with_extension("")));
        alone.map(|path| name_below(path, path.parent().unwrap_or(path))).collect()
    }

    fn add_folder(&mut self, root: &Path, is_own_output: impl Fn(&Path) -> bool) {
        for entry in walk(root, is_own_output) {
            match entry {
                Ok(entry) if entry.file_type().is_file() => self.add_file(entry.path(), root),
                Ok(_) => {}
                Err(error) => {
                    let path = error.path().unwrap_or(root);
                    if let Some(cause) =
                        error.io_error().filter(|_| path.is_dir() || is_footage(path))
                    {
                        self.sources.push(Source {
                            name: name_below(path, root),
                            path: path.to_owned(),
                            error: Some(cause.to_string()),
                        });
                    }
                }
            }
        }
    }

    fn add_file(&mut self, path: &Path, root: &Path) {
        if has_extension(path, UNSUPPORTED_EXTENSIONS) {
            self.unsupported.push(path.to_owned());
        } else if is_footage(path) || path.extension().is_none() && looks_like_a_photo(path) {
            self.sources.push(Source {
                name: name_below(path, root),
                path: path.to_owned(),
                error: None,
            });
        } else {
            tracing::debug!("{} is not a photo", path.display());
        }
    }

    /// Two cards may both have a `DCIM/DJI_0001.JPG`. Then every photo goes by its whole path.
    fn tell_namesakes_apart(&mut self) {
        let names: HashSet<&str> = self.sources.iter().map(|photo| photo.name.as_str()).collect();
        if names.len() < self.sources.len() {
            for photo in &mut self.sources {
                photo.name = name_below(&photo.path, Path::new(""));
            }
        }
    }
}

fn looks_like_a_photo(path: &Path) -> bool {
    let reader = image::ImageReader::open(path).and_then(image::ImageReader::with_guessed_format);
    reader.is_ok_and(|reader| reader.format().is_some_and(|format| format.reading_enabled()))
}
