//! Recognises a transformer's graph, node by node in the order that the training package writes
//! them, or says why it cannot.

use std::slice::Iter;

use anyhow::{Context, Result, ensure};
use tract_onnx::pb::{GraphProto, NodeProto};
use tract_onnx::prelude::Datum;

use super::attention::TILE_COLUMNS;
use super::floats::NORM_EPSILON;
use super::linear::{Affine, INPUT_RANGE, Linear, OUTPUT_RANGE};
use super::{Block, Transformer};
use crate::infer::RGB_CHANNELS;
use crate::infer::kernel::Kernel;
use crate::infer::onnx::Constants;
use crate::infer::quantized::{Matrix, fits_32_bits};

/// The largest length that a graph may name. DINOv2's widest layer has 1,536 channels.
const MAX_LENGTH: i64 = 1 << 13;

pub fn is_transformer(graph: &GraphProto) -> bool {
    graph.node.iter().any(|node| node.op_type == "LayerNormalization")
}

struct Reader<'a> {
    constants: Constants,
    nodes: Iter<'a, NodeProto>,
    kernel: Kernel,
    /// The tensor that the next node must take.
    latest: &'a str,
}

impl Transformer {
    pub fn read(mut graph: GraphProto, kernel: Kernel) -> Result<Self> {
        let constants = Constants::take_from(&mut graph);
        let ([input], [output]) = (&graph.input[..], &graph.output[..]) else {
            anyhow::bail!("it has more than one input or output");
        };
        let mut reader =
            Reader { constants, nodes: graph.node.iter(), kernel, latest: &input.name };
        reader.cast_to_floats()?;
        let [side, patch_px, columns, patch_bytes] = reader.reshape()?;
        ensure!(
            [columns, patch_bytes] == [side, patch_px * RGB_CHANNELS],
            "its patches are not square"
        );
        reader.transpose(&[0, 2, 1, 3])?;
        reader.reshape_to([side * side, patch_px * patch_bytes])?;
        let embed = reader.linear(side * side, patch_px * patch_bytes)?;
        let (tokens, width) = (side * side + 1, embed.outputs());
        let pad = reader.next("Pad")?;
        let pads: Vec<i64> = reader.constant(pad, 1, &[4])?;
        let is_plain = pad.input.len() == 2 && pad.attribute.is_empty();
        ensure!(is_plain && pads == [1, 0, 0, 0], "it does not add one token of zeros");
        let places = reader.operand("Add", &[tokens, width])?;

        let mut blocks = Vec::new();
        while reader.nodes.as_slice().get(1).is_some_and(|node| node.op_type != "MatMul") {
            let number = blocks.len() + 1;
            blocks.push(reader.block(tokens, width).with_context(|| format!("block {number}"))?);
        }
        ensure!(!blocks.is_empty(), "it has no block");
        reader.normalise(width)?;
        let pool = reader.next_at("MatMul", 1)?;
        let (shape, pooling) = reader.constants.input(pool, 0)?.context("it pools nothing")?;
        ensure!(shape.len() == 2 && shape[1] == tokens, "it does not pool its tokens");
        reader.reshape_to([1, shape[0] * width])?;
        let head = reader.perceptron(1, shape[0] * width)?;
        reader.reshape_to([1, 1, 1, head[1].outputs()])?;
        ensure!(reader.latest == output.name, "its output is not its head's");
        let side_px = side * patch_px;
        Ok(Transformer { kernel, side_px, patch_px, embed, places, blocks, pooling, head })
    }
}

impl<'a> Reader<'a> {
    /// The next node, which takes the latest tensor as its input at `index`.
    fn next_at(&mut self, op: &str, index: usize) -> Result<&'a NodeProto> {
        let node = self.nodes.next().with_context(|| format!("it ends where a {op} is due"))?;
        ensure!(
            node.op_type == op && node.input.get(index).is_some_and(|name| name == self.latest),
            "{} `{}` is where a {op} of `{}` is due",
            node.op_type,
            node.name,
            self.latest
        );
        self.latest = node.output.first().context("a node has no output")?;
        Ok(node)
    }

    fn next(&mut self, op: &str) -> Result<&'a NodeProto> {
        self.next_at(op, 0)
    }

    fn joined_with(&mut self, op: &str, other: &str) -> Result<()> {
        let node = self.next(op)?;
        ensure!(node.input[1..] == [other], "{op} `{}` does not take `{other}`", node.name);
        Ok(())
    }

    fn constant<T: Datum>(
        &self,
        node: &NodeProto,
        index: usize,
        shape: &[usize],
    ) -> Result<Vec<T>> {
        let constant =
            self.constants.input(node, index)?.filter(|(found_shape, _)| found_shape == shape);
        Ok(constant.with_context(|| format!("`{}` lacks a constant of {shape:?}", node.name))?.1)
    }

    fn operand<T: Datum>(&mut self, op: &str, shape: &[usize]) -> Result<Vec<T>> {
        let node = self.next(op)?;
        self.constant(node, 1, shape)
    }

    fn cast_to_floats(&mut self) -> Result<()> {
        ensure!(self.next("Cast")?.get_attr::<i64>("to")? == 1, "it casts to other than floats");
        Ok(())
    }

    fn reshape<const RANK: usize>(&mut self) -> Result<[usize; RANK]> {
        let lengths: Vec<i64> = self.operand("Reshape", &[RANK])?;
        let is_usual = |length: &i64| (1..=MAX_LENGTH).contains(length);
        ensure!(lengths.iter().all(is_usual), "it reshapes to {lengths:?}");
        Ok(std::array::from_fn(|axis| lengths[axis] as usize))
    }

    fn reshape_to<const RANK: usize>(&mut self, wanted: [usize; RANK]) -> Result<()> {
        ensure!(self.reshape()? == wanted, "it does not reshape to {wanted:?}");
        Ok(())
    }

    fn transpose(&mut self, wanted: &[i64]) -> Result<()> {
        let order = self.next("Transpose")?.get_attr_slice::<i64>("perm")?;
        ensure!(order == wanted, "it does not transpose by {wanted:?}");
        Ok(())
    }

    fn along_last_axis(&mut self, op: &str) -> Result<&'a NodeProto> {
        let node = self.next(op)?;
        ensure!(node.get_attr::<i64>("axis")? == -1, "its {op} is not along the last axis");
        Ok(node)
    }

    fn normalise(&mut self, width: usize) -> Result<()> {
        let node = self.along_last_axis("LayerNormalization")?;
        let is_plain = node.input.len() == 2 && node.get_attr::<f32>("epsilon")? == NORM_EPSILON;
        let gains: Vec<f32> = self.constant(node, 1, &[width])?;
        ensure!(is_plain && gains.iter().all(|&gain| gain == 1.0), "its norm is not a plain one");
        Ok(())
    }

    fn affine(&mut self, channels: usize) -> Result<Affine> {
        let gains = self.operand("Mul", &[channels])?;
        Ok(Affine { gains, offsets: self.operand("Add", &[channels])? })
    }

    fn rounding(&mut self, op: &str, zero: u8) -> Result<()> {
        let node = self.next(op)?;
        ensure!(
            self.constants.activation_scale(node)? == (1.0, zero),
            "its {op} does more than round"
        );
        Ok(())
    }

    fn linear(&mut self, rows: usize, inputs: usize) -> Result<Linear> {
        let into_bytes = self.affine(inputs)?;
        self.rounding("QuantizeLinear", INPUT_RANGE.zero)?;
        let clip = self.next("Clip")?;
        let limits = [INPUT_RANGE.low, INPUT_RANGE.high];
        ensure!(
            self.constants.clip_limits(clip)? == limits,
            "its input is not clipped to {limits:?}"
        );
        let product = self.next("MatMulInteger")?;
        let (shape, weights) =
            self.constants.input::<i8>(product, 1)?.context("it has no weights")?;
        self.constants.release(product, 1);
        let outputs = weights.len() / inputs;
        ensure!(
            product.input.len() == 2 && outputs > 0 && shape == [inputs, outputs],
            "its weights are not a symmetric matrix for {inputs} inputs"
        );
        let bias = self.operand("Add", &[outputs])?;
        self.cast_to_floats()?;
        let multipliers = self.operand("Mul", &[outputs])?;
        ensure!(fits_32_bits(inputs, &bias, &multipliers), "its sums could overflow 32 bits");
        self.rounding("QuantizeLinear", OUTPUT_RANGE.zero)?;
        self.rounding("DequantizeLinear", OUTPUT_RANGE.zero)?;
        let matrix = Matrix { weights, bias, multipliers };
        Ok(Linear::new(self.kernel, rows, into_bytes, &matrix, self.affine(outputs)?))
    }

    fn perceptron(&mut self, rows: usize, inputs: usize) -> Result<[Linear; 2]> {
        let widen = self.linear(rows, inputs)?;
        let form = self.next("Gelu")?.get_attr::<&str>("approximate")?;
        ensure!(form == "tanh", "its GELU is not of the tanh form");
        let narrow = self.linear(rows, widen.outputs())?;
        Ok([widen, narrow])
    }

    /// How many heads it has.
    fn attention(&mut self, tokens: usize, width: usize) -> Result<usize> {
        let [rows, parts, heads, depth] = self.reshape()?;
        ensure!(
            [rows, parts, heads * depth] == [tokens, 3, width]
                && depth.is_multiple_of(TILE_COLUMNS),
            "its heads are not a multiple of {TILE_COLUMNS} deep"
        );
        self.transpose(&[1, 2, 0, 3])?;
        let split = self.next("Split")?;
        let ([_], [queries, keys, values], 0) =
            (&split.input[..], &split.output[..], split.get_attr::<i64>("axis")?)
        else {
            anyhow::bail!("it does not split into queries, keys and values");
        };
        self.latest = keys;
        self.transpose(&[0, 1, 3, 2])?;
        let turned_keys = std::mem::replace(&mut self.latest, queries);
        self.joined_with("MatMul", turned_keys)?;
        self.along_last_axis("Softmax")?;
        self.joined_with("MatMul", values)?;
        self.transpose(&[0, 2, 1, 3])?;
        self.reshape_to([tokens, width])?;
        Ok(heads)
    }

    fn block(&mut self, tokens: usize, width: usize) -> Result<Block> {
        let before = self.latest;
        self.normalise(width)?;
        let into_attention = self.linear(tokens, width)?;
        let heads = self.attention(tokens, width)?;
        let from_attention = self.linear(tokens, width)?;
        self.joined_with("Add", before)?;
        let between = self.latest;
        self.normalise(width)?;
        let [widen, narrow] = self.perceptron(tokens, width)?;
        self.joined_with("Add", between)?;
        let widths = [&into_attention, &from_attention, &narrow].map(Linear::outputs);
        ensure!(widths == [3 * width, width, width], "it changes the tokens' width");
        Ok(Block { heads, into_attention, from_attention, widen, narrow })
    }
}
