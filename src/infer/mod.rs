//! Runs ONNX networks in tract: on the fused int8 op where the graph allows, else on stock tract.
//!
//! No other folder imports tract, and this one imports no other folder.

mod activation;
mod bands;
mod fuse;
mod fused;
mod input;
#[allow(unsafe_code)]
mod kernel;
mod layers;
mod onnx;
mod op;
mod outline;
mod packing;
mod program;
mod quantized;
#[cfg(test)]
mod tests;
mod transformer;

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use prost::Message;
use tract_onnx::pb::ModelProto;
use tract_onnx::prelude::*;

use fused::Fused;
use input::Input;
pub use input::Normalization;
pub use kernel::Kernel;
pub use outline::Outline;

pub const RGB_CHANNELS: usize = 3;
/// A frame is searched at up to five scales, each with its own size of tile.
const KEPT_PLANS: usize = 5;

/// Batch, rows, columns, channels.
pub type Shape = [usize; 4];

/// A network from RGB bytes, channels last, to floats. Clones share the weights.
#[derive(Clone)]
pub enum Network {
    Fused(Arc<Fused>),
    Stock(Arc<ModelProto>, Input),
}

pub struct Output {
    pub name: String,
    pub shape: Vec<usize>,
    pub values: Vec<f32>,
}

impl Network {
    /// Fuses the graph if it can, and logs the reason if it cannot.
    pub fn load(name: &str, onnx: &[u8], kernel: Kernel) -> Result<Self> {
        match Fused::recognise(parse(onnx)?.graph.context("it holds no graph")?, kernel) {
            Ok(network) => {
                tracing::debug!("{name} runs fused, on the {} kernel", kernel.name);
                Ok(Network::Fused(Arc::new(network)))
            }
            Err(reason) => {
                tracing::warn!(
                    "{name} runs on stock tract, tens of times slower than the int8 path: {reason:#}"
                );
                Ok(Network::Stock(Arc::new(parse(onnx)?), Input::BYTES))
            }
        }
    }

    /// Someone else's graph, fed as it declares.
    pub fn load_foreign(onnx: &[u8], normalization: Normalization) -> Result<Self> {
        let model = parse(onnx)?;
        let graph = model.graph.as_ref().context("it holds no graph")?;
        let known = tract_onnx::onnx().op_register.0;
        if let Some(node) = graph.node.iter().find(|node| !known.contains_key(&node.op_type)) {
            anyhow::bail!(
                "tract does not have its operator {}; export it without that, or if it is quantized, in QDQ form",
                node.op_type
            );
        }
        let input = Input::declared_by(graph, normalization)?;
        Ok(Network::Stock(Arc::new(model), input))
    }

    /// The same network without sarspot's kernels. `onnx` is what it was loaded from.
    pub fn on_stock_tract(&self, onnx: &[u8]) -> Result<Self> {
        Ok(match self {
            Network::Fused(_) => Network::Stock(Arc::new(parse(onnx)?), Input::BYTES),
            Network::Stock(..) => self.clone(),
        })
    }

    /// Of its convolutions and matrices, for one input. Only the int8 path counts them.
    pub fn multiply_adds(&self, [_, rows, columns, _]: Shape) -> u64 {
        match self {
            Network::Fused(program) => program.multiply_adds([rows, columns]),
            Network::Stock(..) => 0,
        }
    }

    /// The kernel's name, or "stock tract".
    pub fn engine(&self) -> &'static str {
        match self {
            Network::Fused(program) => program.kernel().name,
            Network::Stock(..) => "stock tract",
        }
    }

    pub fn session(&self) -> Session {
        Session { network: self.clone(), plans: Vec::new(), pixels: None }
    }

    fn plan(&self, shape: Shape) -> Result<TypedSimpleState> {
        let model = match self {
            Network::Fused(program) => {
                let mut model = TypedModel::default();
                let input = model.add_source("pixels", u8::fact(shape))?;
                let output =
                    model.wire_node("network", op::FusedInt8(program.clone()), &[input])?;
                model.select_output_outlets(&output)?;
                model
            }
            Network::Stock(model, input) => {
                let reader =
                    tract_onnx::onnx().with_ignore_output_shapes(true).with_ignore_value_info(true);
                reader
                    .model_for_proto_model(model)?
                    .with_input_fact(0, input.fact(shape)?.into())?
                    .into_optimized()?
            }
        };
        TypedSimplePlan::new(model)?.spawn()
    }
}

pub fn outline(onnx: &[u8]) -> Result<Outline> {
    Outline::of(parse(onnx)?)
}

/// tract's own reader would copy the whole file first.
fn parse(onnx: &[u8]) -> Result<ModelProto> {
    ModelProto::decode(onnx).context("it is not an ONNX file")
}

/// One thread's use of a network. It keeps its plans, with their buffers, for the latest shapes.
pub struct Session {
    network: Network,
    /// Latest first.
    plans: Vec<Plan>,
    /// Only the latest input is kept, since a tile is larger than all else in its plan.
    pixels: Option<Arc<Tensor>>,
}

struct Plan {
    shape: Shape,
    state: TypedSimpleState,
}

impl Session {
    /// Every output, as finite floats.
    pub fn run(&mut self, shape: Shape, pixels: &[u8]) -> Result<Vec<Output>> {
        self.run_on(shape, |input| {
            input.copy_from_slice(pixels);
            Ok(())
        })
    }

    /// The same, with pixels that `fill` writes straight into the input. It must write every byte.
    pub fn run_on(
        &mut self,
        shape: Shape,
        fill: impl FnOnce(&mut [u8]) -> Result<()>,
    ) -> Result<Vec<Output>> {
        match self.plans.iter().position(|plan| plan.shape == shape) {
            Some(place) => self.plans[..=place].rotate_right(1),
            None => {
                self.plans.truncate(KEPT_PLANS - 1);
                self.plans.insert(0, Plan { shape, state: self.network.plan(shape)? });
            }
        }
        let pixels = match self.pixels.take().filter(|pixels| pixels.shape() == shape) {
            Some(pixels) => pixels,
            None => Arc::new(Tensor::zero::<u8>(&shape)?),
        };
        let pixels = self.pixels.insert(pixels);
        fill(Arc::make_mut(pixels).try_as_plain_ram_mut()?.as_slice_mut()?)?;
        let (input, names) = match &self.network {
            Network::Fused(_) => (&Input::BYTES, &[][..]),
            Network::Stock(model, input) => {
                (input, model.graph.as_ref().map_or(&[][..], |graph| &graph.output))
            }
        };
        let tensors = self.plans[0].state.run(tvec![input.tensor(shape, pixels)?])?;
        ensure!(!tensors.is_empty(), "the network has no output");
        let read = |(index, tensor): (usize, &TValue)| {
            ensure!(
                tensor.datum_type().is_float(),
                "its outputs are not all floats; export it without NMS, and with float outputs"
            );
            let values = tensor.cast_to::<f32>()?.try_as_plain_ram()?.as_slice::<f32>()?.to_vec();
            ensure!(
                values.iter().fold(true, |all, value| all & value.is_finite()),
                "the network's output is not a number"
            );
            let name = names.get(index).map(|output| output.name.clone()).unwrap_or_default();
            Ok(Output { name, shape: tensor.shape().to_vec(), values })
        };
        tensors.iter().enumerate().map(read).collect()
    }
}
