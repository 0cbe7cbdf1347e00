//! Recognises a QDQ graph as fused int8 steps, or says why it cannot.
//!
//! Nodes are read in order, and each tensor gets a `Value` that says what it would hold. Float
//! arithmetic stays pending until a `QuantizeLinear` turns it into a step.

use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};
use tract_onnx::pb::{GraphProto, NodeProto};

use super::onnx::{Constants, window_of};
use super::quantized::{
    Conv, MAX_ACTIVATION, Operation, OutputRange, QuantizedNetwork, Residual, Step, fits_32_bits,
};

#[derive(Clone, Copy)]
struct Bytes {
    activation: usize,
    channels_last: bool,
    /// No other node reads it, so the step that makes it may still be changed.
    exclusive: bool,
}

#[derive(Clone, Copy)]
struct Real {
    bytes: Bytes,
    scale: f32,
    zero: u8,
}

#[derive(Clone, Copy)]
enum Value<'a> {
    Bytes(Bytes),
    Real(Real),
    /// The `DequantizeLinear` of a weight or bias.
    Parameter(&'a NodeProto),
    /// A `Conv`, `Add` or `MaxPool` that awaits its `QuantizeLinear`.
    Pending {
        node: &'a NodeProto,
        relu: bool,
    },
}

struct ActivationFacts {
    channels: usize,
    limits: [u8; 2],
    /// The zero point with which convolutions read it; its border can hold only one.
    read_with_zero: Option<u8>,
}

struct Fuser<'a> {
    constants: Constants,
    readers: HashMap<&'a str, usize>,
    values: HashMap<&'a str, Value<'a>>,
    activations: Vec<ActivationFacts>,
    steps: Vec<Step<Conv>>,
}

/// For a graph whose one input is `[batch, rows, columns, input_channels]` bytes.
pub fn fuse(mut graph: GraphProto, input_channels: usize) -> Result<QuantizedNetwork> {
    let constants = Constants::take_from(&mut graph);
    let ([input], [output]) = (&graph.input[..], &graph.output[..]) else {
        bail!("it has more than one input or output");
    };
    let mut fuser = Fuser {
        constants,
        readers: HashMap::from([(output.name.as_str(), 1)]),
        values: HashMap::new(),
        activations: vec![ActivationFacts {
            channels: input_channels,
            limits: [0, 255],
            read_with_zero: None,
        }],
        steps: Vec::new(),
    };
    for name in graph.node.iter().flat_map(|node| &node.input) {
        *fuser.readers.entry(name).or_default() += 1;
    }
    fuser.define(
        &input.name,
        Value::Bytes(Bytes { activation: 0, channels_last: true, exclusive: true }),
    );
    for node in &graph.node {
        let [name] = &node.output[..] else { bail!("{} has several outputs", node.op_type) };
        let value = fuser.read(node).with_context(|| format!("{} `{name}`", node.op_type))?;
        fuser.define(name, value);
    }
    let Some(&Value::Real(last)) = fuser.values.get(output.name.as_str()) else {
        bail!("its output is not dequantized int8");
    };
    ensure!(
        last.bytes.channels_last && last.bytes.activation == fuser.steps.len(),
        "its output is not its last layer, channels last"
    );
    Ok(QuantizedNetwork {
        input_channels,
        input_limits: fuser.activations[0].limits,
        steps: fuser.steps,
        output_scale: last.scale,
        output_zero: last.zero,
    })
}

impl<'a> Fuser<'a> {
    fn define(&mut self, name: &'a str, mut value: Value<'a>) {
        if let Value::Bytes(bytes) | Value::Real(Real { bytes, .. }) = &mut value {
            bytes.exclusive &= self.readers.get(name) == Some(&1);
        }
        self.values.insert(name, value);
    }

    fn input(&self, node: &NodeProto, index: usize) -> Option<Value<'a>> {
        self.values.get(node.input.get(index)?.as_str()).copied()
    }

    /// An operand of float arithmetic, which ONNX does channels first.
    fn real_input(&self, node: &NodeProto, index: usize) -> Result<Real> {
        match self.input(node, index) {
            Some(Value::Real(real)) if !real.bytes.channels_last => Ok(real),
            _ => bail!("its input is not a quantized activation"),
        }
    }

    fn read(&mut self, node: &'a NodeProto) -> Result<Value<'a>> {
        Ok(match (node.op_type.as_str(), self.input(node, 0)) {
            ("DequantizeLinear", None) => Value::Parameter(node),
            ("DequantizeLinear", Some(Value::Bytes(bytes))) => {
                let (scale, zero) = self.constants.activation_scale(node)?;
                Value::Real(Real { bytes, scale, zero })
            }
            ("Conv" | "Add" | "MaxPool", _) => {
                self.real_input(node, 0)?;
                Value::Pending { node, relu: false }
            }
            ("Relu", Some(Value::Pending { node, .. })) => Value::Pending { node, relu: true },
            ("QuantizeLinear", Some(Value::Pending { node: pending, relu })) => {
                let (scale, zero) = self.constants.activation_scale(node)?;
                let range = OutputRange { zero, low: if relu { zero } else { 0 }, high: 255 };
                match pending.op_type.as_str() {
                    "Conv" => self.add_conv(pending, scale, range)?,
                    "Add" => self.add_residual(pending, scale, range)?,
                    _ => self.add_pool(pending, scale, range)?,
                }
                Value::Bytes(Bytes {
                    activation: self.steps.len(),
                    channels_last: false,
                    exclusive: true,
                })
            }
            ("Clip", Some(Value::Bytes(bytes))) if bytes.exclusive => {
                self.clip(bytes.activation, self.constants.clip_limits(node)?)?;
                Value::Bytes(bytes)
            }
            ("Transpose", Some(Value::Bytes(bytes))) => {
                let wanted: &[i64] =
                    if bytes.channels_last { &[0, 3, 1, 2] } else { &[0, 2, 3, 1] };
                ensure!(
                    node.get_attr_slice::<i64>("perm")? == wanted,
                    "it does more than move the channels"
                );
                Value::Bytes(Bytes { channels_last: !bytes.channels_last, ..bytes })
            }
            _ => bail!("the int8 path has no such step"),
        })
    }

    fn push(&mut self, input: usize, operation: Operation<Conv>, channels: usize, limits: [u8; 2]) {
        self.steps.push(Step { input, operation });
        self.activations.push(ActivationFacts { channels, limits, read_with_zero: None });
    }

    fn add_conv(&mut self, node: &NodeProto, output_scale: f32, output: OutputRange) -> Result<()> {
        let input = self.real_input(node, 0)?;
        let Some(Value::Parameter(weights)) = self.input(node, 1) else {
            bail!("its weights are not quantized")
        };
        let weights = self.constants.parameter::<i8>(weights)?;
        let &[channels, input_channels, rows, columns] = &weights.shape[..] else {
            bail!("it is not two-dimensional")
        };
        let sum_scales: Vec<f32> = weights.scales.iter().map(|scale| input.scale * scale).collect();
        let bias = match self.input(node, 2) {
            Some(Value::Parameter(bias)) => {
                let bias = self.constants.parameter::<i32>(bias)?;
                let agrees = bias
                    .scales
                    .iter()
                    .zip(&sum_scales)
                    .all(|(scale, sums)| (scale / sums - 1.0).abs() < 1e-5);
                ensure!(
                    bias.shape == [channels] && agrees,
                    "its bias is not on the scale of its sums"
                );
                bias.values
            }
            _ if node.input.get(2).is_none_or(String::is_empty) => vec![0; channels],
            _ => bail!("its bias is not quantized"),
        };
        let facts = &mut self.activations[input.bytes.activation];
        ensure!(facts.channels == input_channels, "it is grouped");
        ensure!(
            facts.limits[1].max(input.zero) <= MAX_ACTIVATION,
            "its input is not clipped to {MAX_ACTIVATION}"
        );
        ensure!(
            *facts.read_with_zero.get_or_insert(input.zero) == input.zero,
            "its input has two zero points"
        );
        let multipliers: Vec<f32> = sum_scales.iter().map(|scale| scale / output_scale).collect();
        ensure!(
            fits_32_bits(input_channels * rows * columns, &bias, &multipliers),
            "its sums could overflow 32 bits"
        );
        let window = window_of(node, [rows, columns])?;
        let conv = Conv {
            window,
            input_channels,
            input_zero: input.zero,
            weights: weights.values,
            bias,
            multipliers,
            output,
        };
        self.push(
            input.bytes.activation,
            Operation::Conv(conv, None),
            channels,
            [output.low, output.high],
        );
        Ok(())
    }

    fn add_residual(&mut self, node: &NodeProto, scale: f32, output: OutputRange) -> Result<()> {
        let mut terms = [self.real_input(node, 0)?, self.real_input(node, 1)?];
        terms.sort_by_key(|term| term.bytes.activation);
        let [skip, main] = terms;
        let latest = self.steps.len();
        ensure!(
            self.activations[skip.bytes.activation].channels == self.activations[latest].channels,
            "it broadcasts"
        );
        match self.steps.last_mut() {
            Some(Step { operation: Operation::Conv(_, residual @ None), .. })
                if main.bytes.activation == latest && main.bytes.exclusive =>
            {
                *residual = Some(Residual {
                    skip: skip.bytes.activation,
                    skip_zero: skip.zero,
                    skip_gain: skip.scale / scale,
                    main_zero: main.zero,
                    main_gain: main.scale / scale,
                    output,
                });
            }
            _ => bail!("it does not directly follow a convolution of its own"),
        }
        self.activations[latest].limits = [output.low, output.high];
        Ok(())
    }

    fn add_pool(&mut self, node: &NodeProto, scale: f32, output: OutputRange) -> Result<()> {
        let input = self.real_input(node, 0)?;
        let ActivationFacts { channels, limits, .. } = self.activations[input.bytes.activation];
        ensure!(
            (scale, output.zero) == (input.scale, input.zero) && output.low <= limits[0],
            "it changes the scale"
        );
        let size = node
            .get_attr_vec::<usize>("kernel_shape")?
            .try_into()
            .ok()
            .context("it is not two-dimensional")?;
        self.push(
            input.bytes.activation,
            Operation::MaxPool(window_of(node, size)?),
            channels,
            limits,
        );
        Ok(())
    }

    fn clip(&mut self, activation: usize, [low, high]: [u8; 2]) -> Result<()> {
        let limits = &mut self.activations[activation].limits;
        *limits = limits.map(|limit| limit.max(low).min(high));
        if let Some(step) = activation.checked_sub(1) {
            let (Operation::Conv(_, Some(Residual { output, .. }))
            | Operation::Conv(Conv { output, .. }, None)) = &mut self.steps[step].operation
            else {
                bail!("it follows a pool");
            };
            [output.low, output.high] = *limits;
        }
        Ok(())
    }
}
