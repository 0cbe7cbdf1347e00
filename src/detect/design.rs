//! What every kind of model must be able to do, so that nothing asks which kind it has.

use std::fmt::Debug;
use std::path::Path;

use anyhow::Result;

use super::common_keys::{Input, Range};
use super::detector::Detector;
use super::workers::Workers;
use crate::infer::{Kernel, Network, Shape};

/// The settings of one kind of model, as its manifest gives them.
pub trait Design: Debug + Send + Sync {
    /// Names the networks' files, in the order in which the workers hold them.
    fn files(&self) -> Vec<&str>;

    fn ranges(&self) -> Vec<Range>;

    /// Loads and tries a network, and gives it with the largest input that it will get.
    fn load(&self, source: &NetworkSource) -> Result<(Network, Shape)>;

    fn detector(&self, input: Input, workers: Workers) -> Box<dyn Detector>;
}

pub struct NetworkSource<'a> {
    /// This is its place among the design's files.
    pub index: usize,
    pub name: &'a str,
    pub onnx: &'a [u8],
    /// This is the manifest's folder.
    pub folder: &'a Path,
    pub input: Input,
    pub kernel: Kernel,
    /// The tests have tried it, so every start need not.
    pub is_built_in: bool,
}

impl NetworkSource<'_> {
    /// Loads a network that sarspot's training wrote.
    pub fn network(&self) -> Result<Network> {
        Network::load(self.name, self.onnx, self.kernel)
    }
}
