//! Loads a model, built in or from disk, and proves that it runs before any photo depends on it.

use std::borrow::Cow;
use std::num::NonZeroUsize;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use sha2::{Digest, Sha256};

use super::design::NetworkSource;
use super::detector::Detector;
use super::effort::Effort;
use super::exported::manifest_for;
use super::manifest::Manifest;
use super::measured::MeasuredRecall;
use super::workers::Workers;
use crate::domain::{Progress, read_settings};
use crate::infer::{Kernel, Network, Shape, outline};
use crate::system::release_pages;

pub const DEFAULT_MODEL: &str = "rgb";
const MANIFEST_FILE: &str = "model.toml";
const MAX_NETWORK_MIB: u64 = 1024;

struct BuiltIn {
    name: &'static str,
    manifest: &'static str,
    /// Each file's name and bytes.
    networks: &'static [(&'static str, &'static [u8])],
}

macro_rules! built_in {
    ($name:literal: $($file:literal),+) => {
        BuiltIn {
            name: $name,
            manifest: include_str!(concat!("../../models/", $name, "/model.toml")),
            networks: &[$(($file, include_bytes!(concat!("../../models/", $name, "/", $file)))),+],
        }
    };
}

static BUILT_IN: [BuiltIn; 2] = [
    built_in!("rgb": "first-pass.onnx", "second-look.onnx", "judge.onnx"),
    built_in!("thermal": "first-pass.onnx", "second-look.onnx"),
];

pub struct Model {
    pub manifest: Manifest,
    /// A built-in model has none, nor has an export that describes itself.
    pub manifest_path: Option<PathBuf>,
    /// In the order of the manifest's files.
    pub networks: Vec<NetworkFile>,
    /// It covers the manifest and the networks, one after the other.
    pub sha256: String,
    pub networks_crc32: u32,
}

pub struct NetworkFile {
    /// For a built-in model, its place in the repository.
    pub path: PathBuf,
    pub onnx: Cow<'static, [u8]>,
    pub network: Network,
    /// The largest input that it is given.
    pub input_shape: Shape,
}

pub fn is_built_in(folder: &Path, name_or_path: &Path) -> bool {
    built_in(folder, name_or_path).is_some()
}

/// A user's own model called `thermal`, in `folder`, comes before the built-in one.
fn built_in(folder: &Path, name_or_path: &Path) -> Option<&'static BuiltIn> {
    let model =
        BUILT_IN.iter().find(|model| name_or_path.as_os_str().eq_ignore_ascii_case(model.name))?;
    (model.name == DEFAULT_MODEL || !folder.join(name_or_path).join(MANIFEST_FILE).exists())
        .then_some(model)
}

impl Model {
    /// It gives `None` unless these very networks were measured.
    pub fn recall(&self) -> Option<&MeasuredRecall> {
        let measured = self.manifest.recall.as_ref()?;
        if measured.networks_crc32 != self.networks_crc32 {
            tracing::warn!(
                "the recall in the manifest of {} was measured with other networks, and is not used; run `sarspot calibrate --save` again",
                self.manifest.name
            );
            return None;
        }
        Some(measured)
    }

    /// A model that drops colour is for thermal pictures.
    pub fn is_thermal(&self) -> bool {
        self.manifest.input.grey
    }

    /// Its name, and its effort if it has a choice of them.
    pub fn title(&self) -> String {
        let Manifest { name, effort, .. } = &self.manifest;
        effort.map_or(name.clone(), |effort| format!("{name} ({})", effort.name()))
    }

    /// What runs the network that does most of the work.
    pub fn engine(&self) -> &'static str {
        self.networks[0].network.engine()
    }

    /// Starts the threads that run the networks. They advance `progress` with each tile, and end
    /// when the detector is dropped.
    pub fn start(&self, threads: NonZeroUsize, progress: &Progress) -> Result<Box<dyn Detector>> {
        let networks = self.networks.iter().map(|file| file.network.clone()).collect();
        let workers = Workers::start(networks, threads, progress.clone())?;
        Ok(self.manifest.design.detector(self.manifest.input, workers))
    }

    /// From a built-in model's name, a manifest or its folder, or an ONNX file.
    /// Only the networks that `effort` needs are loaded.
    pub fn load(name_or_path: &Path, effort: Effort, kernel: Kernel) -> Result<Self> {
        if let Some(model) = built_in(Path::new(""), name_or_path) {
            let folder = Path::new("models").join(model.name);
            let manifest = Manifest::parse(model.manifest, effort)?;
            let onnx = |file: &str| {
                let found = model.networks.iter().find(|(name, _)| *name == file);
                found.map(|&(_, onnx)| onnx.into()).context("a built-in network is missing")
            };
            let networks = manifest.design.files().into_iter().map(onnx).collect::<Result<_>>()?;
            return Self::assemble(manifest, &folder, networks, kernel);
        }
        let shown = name_or_path.display();
        ensure!(
            name_or_path.exists(),
            "there is no model {shown}; give `rgb`, `thermal`, or the path of an ONNX file or a {MANIFEST_FILE}"
        );
        let is_network = name_or_path
            .extension()
            .is_some_and(|extension| extension.eq_ignore_ascii_case("onnx"));
        let path = match (name_or_path.is_dir(), is_network) {
            (true, _) => name_or_path.join(MANIFEST_FILE),
            (_, true) => name_or_path.with_file_name(MANIFEST_FILE),
            _ => name_or_path.to_owned(),
        };
        ensure!(
            path.exists() || is_network,
            "{shown} needs a manifest at {}; docs/models.md describes it",
            path.display()
        );
        if !path.exists() {
            return Self::load_export(name_or_path, effort, kernel);
        }
        let manifest = read_settings(&path)
            .and_then(|text| Manifest::parse(&text, effort))
            .with_context(|| format!("cannot use the manifest {}", path.display()))?;
        let folder = path.parent().unwrap_or(&path);
        let files: Vec<PathBuf> =
            manifest.design.files().iter().map(|file| folder.join(file)).collect();
        if is_network && !files.iter().any(|path| path.file_name() == name_or_path.file_name()) {
            return Self::load_export(name_or_path, effort, kernel);
        }
        let networks = files.iter().map(|path| read_network(path)).collect::<Result<_>>()?;
        let model = Self::assemble(manifest, folder, networks, kernel)?;
        Ok(Model { manifest_path: Some(path), ..model })
    }

    /// Loads a network that no manifest names.
    fn load_export(path: &Path, effort: Effort, kernel: Kernel) -> Result<Self> {
        let (onnx, file) = (read_network(path)?, path.file_name().unwrap_or_default());
        let manifest = outline(&onnx)
            .and_then(|outline| manifest_for(&file.to_string_lossy(), &outline))
            .and_then(|text| Manifest::parse(&text, effort))
            .with_context(|| {
                format!("cannot use {} without a manifest (see docs/models.md)", path.display())
            })?;
        tracing::debug!("its manifest is:\n{}", manifest.text);
        Self::assemble(manifest, path.parent().unwrap_or(path), vec![onnx], kernel)
    }

    fn assemble(
        manifest: Manifest,
        folder: &Path,
        onnx_files: Vec<Cow<'static, [u8]>>,
        kernel: Kernel,
    ) -> Result<Self> {
        let (mut networks, mut crc32) = (Vec::new(), crc32fast::Hasher::new());
        let mut sha256 = Sha256::new().chain_update(&manifest.text);
        for (index, (file, onnx)) in manifest.design.files().into_iter().zip(onnx_files).enumerate()
        {
            let path = folder.join(file);
            let name = path.display().to_string();
            let source = NetworkSource {
                index,
                name: &name,
                onnx: &onnx,
                folder,
                input: manifest.input,
                kernel,
                is_built_in: matches!(onnx, Cow::Borrowed(_)),
            };
            // tract panics on some malformed graphs.
            let (network, input_shape) =
                catch_unwind(AssertUnwindSafe(|| manifest.design.load(&source)))
                    .unwrap_or_else(|_| Err(anyhow!("its graph is malformed")))
                    .with_context(|| {
                        format!(
                            "cannot run {name} (docs/models.md says what it must take and give)"
                        )
                    })?;
            sha256.update(&onnx);
            crc32.update(&onnx);
            if let Cow::Borrowed(built_in) = onnx {
                release_pages(built_in);
            }
            networks.push(NetworkFile { path, onnx, network, input_shape });
        }
        let (sha256, networks_crc32) = (hex::encode(sha256.finalize()), crc32.finalize());
        Ok(Model { manifest, manifest_path: None, networks, sha256, networks_crc32 })
    }
}

fn read_network(path: &Path) -> Result<Cow<'static, [u8]>> {
    let read = || {
        ensure!(
            path.metadata()?.len() <= MAX_NETWORK_MIB << 20,
            "it is over the limit of {MAX_NETWORK_MIB} MiB"
        );
        Ok(std::fs::read(path)?.into())
    };
    read().with_context(|| format!("cannot read the network {}", path.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_built_in_model_was_measured_at_both_efforts() {
        for (model, effort) in
            BUILT_IN.iter().flat_map(|model| [(model, Effort::Quick), (model, Effort::Thorough)])
        {
            let loaded = Model::load(model.name.as_ref(), effort, Kernel::fastest()).unwrap();
            assert!(loaded.recall().is_some(), "{}: run `make calibrate-models`", model.name);
        }
    }
}
