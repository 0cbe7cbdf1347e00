//! A mission's own copies of elevation models and logs, so that it never asks for them again.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};

use super::folder::{LOGS_FOLDER, TERRAIN_FOLDER};
use crate::geo::{LatLon, Terrain};
use crate::input::copernicus;
use crate::input::footage::{files_below, has_extension};
use crate::input::pose::{read_terrain, terrain_files};

/// GDAL may keep the heights' unit in a file with this ending.
const SIDECAR_EXTENSION: &str = "aux.xml";
const UNFINISHED_EXTENSION: &str = "part";

/// A tile's name says where it lies, so each file keeps its name, in a folder that is named for its contents.
pub struct KeptFile {
    from: PathBuf,
    /// This is where the copy goes, below the folder that keeps it.
    pub path: PathBuf,
}

impl KeptFile {
    pub fn log(file: &Path) -> Result<Self> {
        Self::of(file, LOGS_FOLDER)
    }

    fn of(file: &Path, folder: &str) -> Result<Self> {
        let digest = || -> io::Result<String> {
            let (mut file, mut digest, mut piece) = (File::open(file)?, Sha256::new(), Vec::new());
            while file.by_ref().take(1 << 20).read_to_end(&mut piece)? > 0 {
                digest.update(&piece);
                piece.clear();
            }
            Ok(hex::encode(&digest.finalize()[..4]))
        };
        let digest = digest().with_context(|| format!("cannot read {}", file.display()))?;
        let path = Path::new(folder).join(digest).join(file.file_name().unwrap_or_default());
        Ok(KeptFile { from: file.to_owned(), path })
    }

    pub fn keep_in(&self, folder: &Path) -> Result<()> {
        let kept = folder.join(&self.path);
        let copied = || -> io::Result<()> {
            fs::create_dir_all(kept.with_file_name(""))?;
            let [sidecar, kept_sidecar] =
                [&self.from, &kept].map(|path| path.with_added_extension(SIDECAR_EXTENSION));
            if sidecar.exists() {
                fs::copy(sidecar, kept_sidecar)?;
            }
            let unfinished = kept.with_added_extension(UNFINISHED_EXTENSION);
            let mut copy = File::create(&unfinished)?;
            io::copy(&mut File::open(&self.from)?, &mut copy)?;
            copy.sync_all().and_then(|()| fs::rename(unfinished, &kept))
        };
        let copied = if kept.exists() { Ok(()) } else { copied() };
        copied.with_context(|| format!("cannot keep a copy of {}", self.from.display()))
    }
}

/// The elevation models of a mission, with any that are being given to it.
#[derive(Default)]
pub struct TerrainFiles(Vec<KeptFile>);

impl TerrainFiles {
    /// Of two that are as fine, the earlier here counts, so `given` come before the copies in `folders`,
    /// and the newest copy before the rest.
    pub fn of<'a>(given: &[PathBuf], folders: impl Iterator<Item = &'a Path>) -> Result<Self> {
        let given =
            terrain_files(given)?.into_iter().map(|file| KeptFile::of(&file, TERRAIN_FOLDER));
        let (mut files, mut copies) = (given.collect::<Result<Vec<_>>>()?, Vec::new());
        for folder in folders {
            for from in files_below(&folder.join(TERRAIN_FOLDER)).unwrap_or_default() {
                if !has_extension(&from, &["xml", UNFINISHED_EXTENSION]) {
                    copies.push(KeptFile { path: from.strip_prefix(folder)?.to_owned(), from });
                }
            }
        }
        let modified = |file: &KeptFile| file.from.metadata().and_then(|file| file.modified()).ok();
        copies.sort_by_cached_key(|file| std::cmp::Reverse(modified(file)));
        files.extend(copies);
        let mut seen = HashSet::new();
        files.retain(|file| seen.insert(file.path.clone()));
        Ok(TerrainFiles(files))
    }

    pub fn paths(&self) -> Vec<PathBuf> {
        self.0.iter().map(|file| file.from.clone()).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Gives the words that must go with any map that is drawn from these.
    pub fn credit(&self) -> Option<&'static str> {
        self.0.iter().any(|file| copernicus::is_its_tile(&file.from)).then_some(copernicus::CREDIT)
    }

    pub fn read(&self) -> Result<Option<Arc<Terrain>>> {
        (!self.is_empty()).then(|| read_terrain(&self.paths()).map(Arc::new)).transpose()
    }

    pub(super) fn keep_in(&self, mission: &Path) -> Result<()> {
        self.0.iter().rev().try_for_each(|file| file.keep_in(mission))
    }

    /// Gives a text that differs whenever pins from these, with this launch point, would.
    pub fn name_with(&self, launch: Option<LatLon>) -> String {
        let digests = self.0.iter().filter_map(|file| file.path.iter().nth(1)?.to_str());
        let mut parts: Vec<String> = digests.map(str::to_owned).collect();
        parts.sort();
        let launch = launch.filter(|_| !self.is_empty());
        parts.extend(launch.map(|launch| format!("{},{}", launch.lat, launch.lon)));
        parts.join(" ")
    }
}
