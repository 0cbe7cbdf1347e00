//! Finds the photos and videos on a card, and gives each a name of its own.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::camera_names::NamedCamera;
use super::covered_photos::Filmed;
use super::files::{has_extension, name_below, walk};
use super::other_files::{may_be_footage, original_of, twin_key};
use crate::geo::Band;
use crate::input::area::AREA_EXTENSIONS;

pub const PHOTO_EXTENSIONS: &[&str] =
    &["jpg", "jpeg", "jpe", "jfif", "mpo", "png", "tif", "tiff", "webp"];
pub const VIDEO_EXTENSIONS: &[&str] = &[
    "mp4", "mov", "mkv", "webm", "avi", "m4v", "mts", "ts", "h264", "264", "h265", "hevc", "mjpeg",
    "mjpg",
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
    /// This is footage that sarspot cannot read, and that is no copy of a source.
    pub unsupported: Vec<Source>,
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
                    .map(|file| format!(", and cannot read {}", file.path.display()));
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
        |file: &Source| seen.insert(file.path.canonicalize().unwrap_or_else(|_| file.path.clone()));
    listing.sources.retain(&mut is_new);
    let originals: HashSet<_> =
        listing.sources.iter().map(|source| twin_key(&source.path, source.is_video())).collect();
    let is_copy =
        |file: &Source| original_of(&file.path).is_some_and(|key| originals.contains(&key));
    listing.unsupported.retain(|file| !is_copy(file) && is_new(file));
    listing.tell_namesakes_apart();
    Ok(listing)
}

impl Listing {
    /// Puts each camera's files together, so that each picture is compared with its own camera's next.
    ///
    /// A picture that `watch` kept is left out if the video of its moment is listed too.
    pub fn sort_by_camera(&mut self) {
        self.leave_out_filmed_photos();
        for folder in self.sources.chunk_by_mut(|a, b| a.path.parent() == b.path.parent()) {
            folder.sort_by_cached_key(|source| NamedCamera::of(&source.path));
        }
    }

    fn leave_out_filmed_photos(&mut self) {
        let paths = self.sources.iter().map(|source| source.path.as_path());
        let (videos, photos): (Vec<_>, Vec<_>) =
            paths.partition(|path| has_extension(path, VIDEO_EXTENSIONS));
        let filmed = Filmed::in_videos(&videos, &photos);
        let covered: HashSet<PathBuf> =
            photos.into_iter().filter(|photo| filmed.covers(photo)).map(Path::to_owned).collect();
        self.sources.retain(|source| !covered.contains(&source.path));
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
        let file = Source { name: name_below(path, root), path: path.to_owned(), error: None };
        if is_footage(path) || path.extension().is_none() && looks_like_a_photo(path) {
            self.sources.push(file);
        } else if may_be_footage(path) {
            self.unsupported.push(file);
        } else {
            tracing::debug!("{} is not a photo", path.display());
        }
    }

    /// Two cards may both have a `DCIM/DJI_0001.JPG`. Then every photo goes by its whole path.
    fn tell_namesakes_apart(&mut self) {
        for files in [&mut self.sources, &mut self.unsupported] {
            let names: HashSet<&str> = files.iter().map(|file| file.name.as_str()).collect();
            if names.len() < files.len() {
                files.iter_mut().for_each(|file| file.name = name_below(&file.path, Path::new("")));
            }
        }
    }
}

fn looks_like_a_photo(path: &Path) -> bool {
    let reader = image::ImageReader::open(path).and_then(image::ImageReader::with_guessed_format);
    reader.is_ok_and(|reader| reader.format().is_some_and(|format| format.reading_enabled()))
}
