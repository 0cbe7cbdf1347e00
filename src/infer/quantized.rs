//! A network as a list of fused int8 steps, apart from any file format or instruction set.

/// The largest byte that a convolution may read: two products with any weights then fit 16 bits.
pub const MAX_ACTIVATION: u8 = 127;
/// Adding 1.5 * 2^23 leaves the rounded integer in the low bits, and vectorises everywhere.
pub const ROUNDER: f32 = 12_582_912.0;

/// Whether no sum of a filter of `weights` can leave 32 bits, before or after scaling.
pub fn fits_32_bits(weights: usize, bias: &[i32], multipliers: &[f32]) -> bool {
    weights <= 1 << 15
        && bias.iter().all(|bias| bias.unsigned_abs() <= 1 << 29)
        && multipliers.iter().all(|multiplier| multiplier.abs() <= 1.0)
}

/// How real numbers, already divided by the output's scale, become bytes.
#[derive(Clone, Copy, Debug)]
pub struct OutputRange {
    pub zero: u8,
    pub low: u8,
    pub high: u8,
}

impl OutputRange {
    /// Rounds half to even, as ONNX does.
    #[inline]
    pub fn quantize(self, steps: f32) -> u8 {
        let zero = f32::from(self.zero);
        let (low, high) = (f32::from(self.low) - zero, f32::from(self.high) - zero);
        let raised = if steps > low { steps } else { low };
        let clamped = if raised < high { raised } else { high };
        ((clamped + ROUNDER).to_bits() as u8).wrapping_add(self.zero)
    }
}

/// A sliding window. Pairs are rows, then columns.
#[derive(Clone, Copy, Debug)]
pub struct Window {
    pub size: [usize; 2],
    pub stride: [usize; 2],
    pub pad_before: [usize; 2],
    pub pad_after: [usize; 2],
}

impl Window {
    /// `None` if the window does not fit even once.
    pub fn output_size(&self, input: [usize; 2]) -> Option<[usize; 2]> {
        let along = |axis: usize| {
            let padded = input[axis] + self.pad_before[axis] + self.pad_after[axis];
            Some(padded.checked_sub(self.size[axis])? / self.stride[axis] + 1)
        };
        Some([along(0)?, along(1)?])
    }
}

/// Convolution, bias and requantization. A ReLU is the lower end of `output`.
#[derive(Clone, Debug)]
pub struct Conv {
    pub window: Window,
    pub input_channels: usize,
    pub input_zero: u8,
    /// `[output channel, input channel, row, column]`, as in ONNX.
    pub weights: Vec<i8>,
    pub bias: Vec<i32>,
    /// Per output channel: input scale times weight scale over output scale.
    pub multipliers: Vec<f32>,
    pub output: OutputRange,
}

/// A product with bytes whose zero point is 0.
pub struct Matrix {
    /// `[input, output]`, as in ONNX.
    pub weights: Vec<i8>,
    pub bias: Vec<i32>,
    pub multipliers: Vec<f32>,
}

/// Adds an earlier activation to a convolution's bytes. Gains are scales over the sum's scale.
#[derive(Clone, Copy, Debug)]
pub struct Residual {
    pub skip: usize,
    pub skip_zero: u8,
    pub skip_gain: f32,
    pub main_zero: u8,
    pub main_gain: f32,
    pub output: OutputRange,
}

impl Residual {
    #[inline]
    pub fn add(self, main: u8, skip: u8) -> u8 {
        let main = (f32::from(main) - f32::from(self.main_zero)) * self.main_gain;
        let skip = (f32::from(skip) - f32::from(self.skip_zero)) * self.skip_gain;
        self.output.quantize(main + skip)
    }
}

/// `C` is a convolution as read (`Conv`) or as packed for the kernels.
#[derive(Clone, Debug)]
pub enum Operation<C> {
    Conv(C, Option<Residual>),
    MaxPool(Window),
}

/// Activation 0 is the network's input, and step `i` makes activation `i + 1`.
#[derive(Clone, Debug)]
pub struct Step<C> {
    pub input: usize,
    pub operation: Operation<C>,
}

/// Takes `[batch, rows, columns, channels]` bytes, and gives the last activation as floats.
#[derive(Clone, Debug)]
pub struct QuantizedNetwork {
    pub input_channels: usize,
    /// Input bytes are clamped to this.
    pub input_limits: [u8; 2],
    pub steps: Vec<Step<Conv>>,
    pub output_scale: f32,
    pub output_zero: u8,
}
