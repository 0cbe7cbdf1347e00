//! Reads constants and attributes out of an ONNX graph.

use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};
use tract_onnx::data_resolver::FopenDataResolver;
use tract_onnx::pb::{GraphProto, NodeProto, TensorProto};
use tract_onnx::prelude::Datum;

use super::quantized::Window;

/// The largest window, stride or padding on the int8 path.
const MAX_WINDOW_PX: usize = 64;

pub struct Constants(HashMap<String, TensorProto>);

/// Symmetrically quantized weights or biases, with a scale for each output channel.
pub struct Parameter<T> {
    pub shape: Vec<usize>,
    pub values: Vec<T>,
    pub scales: Vec<f32>,
}

impl Constants {
    pub fn take_from(graph: &mut GraphProto) -> Self {
        Constants(graph.initializer.drain(..).map(|tensor| (tensor.name.clone(), tensor)).collect())
    }

    /// Frees a node's input once it has been read, so that its packed form can use the memory.
    pub fn release(&mut self, node: &NodeProto, index: usize) {
        node.input.get(index).and_then(|name| self.0.remove(name));
    }

    /// The shape and values of a node's input, or `None` where the node leaves it out.
    pub fn input<T: Datum>(
        &self,
        node: &NodeProto,
        index: usize,
    ) -> Result<Option<(Vec<usize>, Vec<T>)>> {
        let Some(name) = node.input.get(index).filter(|name| !name.is_empty()) else {
            return Ok(None);
        };
        let stored =
            self.0.get(name.as_str()).with_context(|| format!("`{name}` is not a constant"))?;
        let tensor = tract_onnx::tensor::load_tensor(&FopenDataResolver, stored, None)?;
        ensure!(tensor.datum_type() == T::datum_type(), "`{name}` is not {}", T::name());
        Ok(Some((tensor.shape().to_vec(), tensor.try_as_plain_ram()?.as_slice::<T>()?.to_vec())))
    }

    fn scalar<T: Datum + Copy>(&self, node: &NodeProto, index: usize) -> Result<Option<T>> {
        match self.input::<T>(node, index)? {
            None => Ok(None),
            Some((_, values)) if values.len() == 1 => Ok(Some(values[0])),
            Some(_) => bail!("`{}` is not one number", node.input[index]),
        }
    }

    /// The scale and zero point of an activation's `QuantizeLinear` or `DequantizeLinear`.
    pub fn activation_scale(&self, node: &NodeProto) -> Result<(f32, u8)> {
        let scale =
            self.scalar(node, 1)?.filter(is_usable_scale).context("its scale is not positive")?;
        Ok((scale, self.scalar(node, 2)?.unwrap_or(0)))
    }

    pub fn clip_limits(&self, node: &NodeProto) -> Result<[u8; 2]> {
        Ok([self.scalar(node, 1)?.unwrap_or(0), self.scalar(node, 2)?.unwrap_or(255)])
    }

    /// What a `DequantizeLinear` of a constant stands for.
    pub fn parameter<T: Datum + Copy>(&self, node: &NodeProto) -> Result<Parameter<T>> {
        let (shape, values) = self.input::<T>(node, 0)?.context("a parameter has no values")?;
        let (_, mut scales) = self.input::<f32>(node, 1)?.context("a parameter has no scale")?;
        let zeros = self.input::<T>(node, 2)?.unwrap_or_default().1;
        ensure!(
            zeros.iter().all(|zero| *zero == T::default()),
            "a parameter's zero point is not 0"
        );
        let channels = shape
            .first()
            .copied()
            .filter(|_| !values.is_empty())
            .context("a parameter is empty")?;
        if let [scale] = scales[..] {
            scales = vec![scale; channels];
        } else {
            let per_channel =
                node.get_attr_opt::<i64>("axis")? == Some(0) && scales.len() == channels;
            ensure!(per_channel, "a parameter's scales are not per output channel");
        }
        ensure!(scales.iter().all(is_usable_scale), "a parameter's scale is not positive");
        Ok(Parameter { shape, values, scales })
    }
}

fn is_usable_scale(scale: &f32) -> bool {
    scale.is_normal() && *scale > 0.0
}

/// The window of a `Conv` or `MaxPool` that is `size` rows and columns.
pub fn window_of(node: &NodeProto, size: [usize; 2]) -> Result<Window> {
    let list = |name: &str, default: &[usize]| -> Result<Vec<usize>> {
        let values = node.get_attr_opt_vec(name)?.unwrap_or_else(|| default.to_vec());
        ensure!(values.len() == default.len(), "its `{name}` is not two-dimensional");
        Ok(values)
    };
    ensure!(list("dilations", &[1, 1])? == [1, 1], "it is dilated");
    ensure!(
        node.get_attr_opt::<&str>("auto_pad")?.is_none_or(|mode| mode == "NOTSET"),
        "it pads automatically"
    );
    ensure!(node.get_attr_opt::<i64>("ceil_mode")?.unwrap_or(0) == 0, "it rounds its size up");
    let (stride, pads) = (list("strides", &[1, 1])?, list("pads", &[0; 4])?);
    let ordinary = size.iter().chain(&stride).all(|length| (1..=MAX_WINDOW_PX).contains(length))
        && pads.iter().zip(size.iter().cycle()).all(|(pad, size)| pad < size);
    ensure!(ordinary, "its window, stride or padding is out of range");
    Ok(Window {
        size,
        stride: [stride[0], stride[1]],
        pad_before: [pads[0], pads[1]],
        pad_after: [pads[2], pads[3]],
    })
}
