//! The two kinds of network that run on the int8 kernels.

use anyhow::Result;
use tract_onnx::pb::GraphProto;

use super::bands::BAND_BYTES;
use super::fuse::fuse;
use super::kernel::Kernel;
use super::program::{self, Program};
use super::transformer::{self, Transformer, is_transformer};
use super::{RGB_CHANNELS, Shape};

#[derive(Debug)]
pub enum Fused {
    Convolutions(Program),
    Transformer(Box<Transformer>),
}

/// One thread's memory.
#[derive(Clone, Debug, Default)]
pub struct Scratch {
    /// With the rows and columns that it was made for.
    convolutions: Option<([usize; 2], program::Scratch)>,
    transformer: transformer::Scratch,
}

impl Fused {
    /// The error says why the graph is of neither kind.
    pub fn recognise(graph: GraphProto, kernel: Kernel) -> Result<Self> {
        Ok(if is_transformer(&graph) {
            Fused::Transformer(Box::new(Transformer::read(graph, kernel)?))
        } else {
            Fused::Convolutions(Program::new(&fuse(graph, RGB_CHANNELS)?, kernel))
        })
    }

    pub fn kernel(&self) -> Kernel {
        match self {
            Fused::Convolutions(program) => program.kernel(),
            Fused::Transformer(transformer) => transformer.kernel(),
        }
    }

    pub fn multiply_adds(&self, size: [usize; 2]) -> u64 {
        match self {
            Fused::Convolutions(program) => program.multiply_adds(size),
            Fused::Transformer(transformer) => transformer.multiply_adds(),
        }
    }

    pub fn output_shape(&self, input: Shape) -> Result<Shape> {
        match self {
            Fused::Convolutions(program) => program.output_shape(input),
            Fused::Transformer(transformer) => transformer.output_shape(input),
        }
    }

    /// For one picture of `size` rows and columns.
    pub fn run(
        &self,
        scratch: &mut Scratch,
        size: [usize; 2],
        picture: &[u8],
        output: &mut [f32],
    ) -> Result<()> {
        match self {
            Fused::Convolutions(program) => {
                let scratch = match &mut scratch.convolutions {
                    Some((made_for, scratch)) if *made_for == size => scratch,
                    other => &mut other.insert((size, program.scratch(size, BAND_BYTES)?)).1,
                };
                program.run(scratch, picture, output);
            }
            Fused::Transformer(transformer) => {
                transformer.run(&mut scratch.transformer, picture, output)
            }
        }
        Ok(())
    }
}
