//! What an ONNX file says of itself, without running it.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use tract_onnx::pb::{GraphProto, ValueInfoProto, tensor_shape_proto::dimension, type_proto};

/// A length is `None` where the graph leaves it open.
pub type Lengths = Vec<Option<usize>>;

pub struct Outline {
    pub metadata: BTreeMap<String, String>,
    pub operators: BTreeSet<String>,
    pub inputs: Vec<Lengths>,
    pub outputs: BTreeMap<String, Lengths>,
}

impl Outline {
    pub(super) fn of(model: tract_onnx::pb::ModelProto) -> Result<Self> {
        let graph = model.graph.context("it holds no graph")?;
        let named = |output: &ValueInfoProto| (output.name.clone(), lengths_of(output));
        Ok(Outline {
            metadata: model.metadata_props.into_iter().map(|pair| (pair.key, pair.value)).collect(),
            inputs: inputs_of(&graph).map(lengths_of).collect(),
            outputs: graph.output.iter().map(named).collect(),
            operators: graph.node.into_iter().map(|node| node.op_type).collect(),
        })
    }
}

/// Older exporters list the weights among the inputs.
pub(super) fn inputs_of(graph: &GraphProto) -> impl Iterator<Item = &ValueInfoProto> {
    let is_weight = |name: &str| graph.initializer.iter().any(|weight| weight.name == name);
    graph.input.iter().filter(move |input| !is_weight(&input.name))
}

pub(super) fn tensor_of(value: &ValueInfoProto) -> Option<&type_proto::Tensor> {
    let type_proto::Value::TensorType(tensor) = value.r#type.as_ref()?.value.as_ref()?;
    Some(tensor)
}

pub(super) fn lengths_of(value: &ValueInfoProto) -> Lengths {
    let shape = tensor_of(value).and_then(|tensor| tensor.shape.as_ref());
    let lengths = shape.iter().flat_map(|shape| &shape.dim).map(|length| match length.value {
        Some(dimension::Value::DimValue(length @ 1..)) => usize::try_from(length).ok(),
        _ => None,
    });
    lengths.collect()
}
