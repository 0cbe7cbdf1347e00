//! Runs a quantized network, in buffers that last from one run to the next.

use anyhow::{Context, Result, ensure};

use super::activation::{Activation, Layout};
use super::bands::{Rows, bands};
use super::kernel::{Kernel, Layer, Walk};
use super::layers::{add_skip, convolve, max_pool};
use super::packing::{Block, Group, PackedConv};
use super::quantized::{Operation, QuantizedNetwork, Step};

/// Any more weights are out of the L2 cache again by the next run.
const WARM_WEIGHT_BYTES: usize = 512 << 10;

#[derive(Debug)]
pub struct Program {
    kernel: Kernel,
    steps: Vec<Step<PackedConv>>,
    layouts: Vec<Layout>,
    input_limits: [u8; 2],
    output_scale: f32,
    output_zero: u8,
    has_cold_weights: bool,
}

/// One thread's memory, for one size of input.
#[derive(Clone, Debug)]
pub struct Scratch {
    activations: Vec<Activation>,
    bands: Vec<Vec<Rows>>,
    /// For each step; a pool's is empty.
    walks: Vec<Walk>,
    pool_row: Vec<u8>,
}

impl Program {
    pub fn new(network: &QuantizedNetwork, kernel: Kernel) -> Self {
        let layout =
            |channels, pixel_bytes| Layout { channels, pixel_bytes, border: 0, border_value: 0 };
        let mut layouts = vec![layout(network.input_channels, network.input_channels)];
        let mut steps: Vec<Step<PackedConv>> = Vec::new();
        for step in &network.steps {
            let input = &mut layouts[step.input];
            let (operation, output) = match &step.operation {
                Operation::Conv(conv, residual) => {
                    let pads = conv.window.pad_before.into_iter().chain(conv.window.pad_after);
                    input.border = pads.fold(input.border, usize::max);
                    let packed = PackedConv::new(conv, input.pixel_bytes, kernel.narrow_lane_bytes);
                    input.border_value = packed.input_zero;
                    let output = layout(packed.channels, packed.padded_channels());
                    (Operation::Conv(packed, *residual), output)
                }
                Operation::MaxPool(window) => {
                    (Operation::MaxPool(*window), layout(input.channels, input.pixel_bytes))
                }
            };
            layouts.push(output);
            steps.push(Step { input: step.input, operation });
        }
        let QuantizedNetwork { input_limits, output_scale, output_zero, .. } = *network;
        let blocks = steps.iter().flat_map(|step| step.operation.blocks());
        let weight_bytes: usize = blocks.map(|block| block.groups.len() * size_of::<Group>()).sum();
        let has_cold_weights = weight_bytes > WARM_WEIGHT_BYTES;
        Program {
            kernel,
            steps,
            layouts,
            input_limits,
            output_scale,
            output_zero,
            has_cold_weights,
        }
    }

    pub fn kernel(&self) -> Kernel {
        self.kernel
    }

    /// The rows and columns of every activation.
    fn sizes(&self, input: [usize; 2]) -> Result<Vec<[usize; 2]>> {
        let mut sizes = vec![input];
        for step in &self.steps {
            let (window, residual) = (step.operation.window(), step.operation.residual());
            let size = window
                .output_size(sizes[step.input])
                .context("the input is smaller than the network's windows")?;
            ensure!(
                residual.is_none_or(|add| sizes[add.skip] == size),
                "the network adds maps of different sizes"
            );
            sizes.push(size);
        }
        Ok(sizes)
    }

    pub fn multiply_adds(&self, input: [usize; 2]) -> u64 {
        let sizes = self.sizes(input).unwrap_or_default();
        let of_step = |(step, [rows, columns]): (&Step<PackedConv>, &[usize; 2])| {
            let Operation::Conv(PackedConv { window, channels, .. }, _) = &step.operation else {
                return 0;
            };
            let filter = window.size[0] * window.size[1] * self.layouts[step.input].channels;
            (rows * columns) as u64 * (filter * channels) as u64
        };
        self.steps.iter().zip(sizes.iter().skip(1)).map(of_step).sum()
    }

    pub fn output_shape(&self, [batch, rows, columns, channels]: [usize; 4]) -> Result<[usize; 4]> {
        ensure!(
            channels == self.layouts[0].channels,
            "the network takes {} channels, not {channels}",
            self.layouts[0].channels
        );
        let [rows, columns] = self.sizes([rows, columns])?[self.steps.len()];
        Ok([batch, rows, columns, self.layouts[self.steps.len()].channels])
    }

    /// For pictures of `size` rows and columns.
    pub fn scratch(&self, size: [usize; 2], band_bytes: usize) -> Result<Scratch> {
        let sizes = self.sizes(size)?;
        let bands = bands(&self.steps, &self.layouts, &sizes, band_bytes);
        let activation = |index: usize| {
            let most_rows = bands.iter().map(|band| band[index].held.len()).fold(0, usize::max);
            Activation::new(self.layouts[index], sizes[index], most_rows)
        };
        let activations: Vec<Activation> = (0..sizes.len()).map(activation).collect();
        let walk = |(step, output): (&Step<PackedConv>, &Activation)| match &step.operation {
            Operation::Conv(conv, _) => Walk::new(conv, &activations[step.input], output),
            Operation::MaxPool(_) => Walk::default(),
        };
        let walks = self.steps.iter().zip(&activations[1..]).map(walk).collect();
        Ok(Scratch { activations, bands, walks, pool_row: Vec::new() })
    }

    /// `picture` and `output` have the sizes that `scratch` was made for.
    pub fn run(&self, scratch: &mut Scratch, picture: &[u8], output: &mut [f32]) {
        let Scratch { activations, bands, walks, pool_row } = scratch;
        activations.iter_mut().for_each(Activation::rewind);
        for band in bands.iter() {
            for (activation, rows) in activations.iter_mut().zip(band) {
                activation.hold(rows.held.clone());
            }
            self.take_in(picture, &mut activations[0], &band[0]);
            for (index, (step, walk)) in self.steps.iter().zip(&*walks).enumerate() {
                let (earlier, later) = activations.split_at_mut(index + 1);
                let (input, result) = (&earlier[step.input], &mut later[0]);
                let rows = || band[index + 1].fresh.clone();
                match &step.operation {
                    Operation::Conv(conv, _) => {
                        let layer = Layer { conv, walk, next_blocks: self.blocks_after(index) };
                        convolve(self.kernel, layer, input, result, rows());
                    }
                    Operation::MaxPool(window) => max_pool(window, input, result, rows(), pool_row),
                }
                if let Some(add) = step.operation.residual() {
                    add_skip(add, &earlier[add.skip], result, rows());
                }
            }
            self.give_out(&activations[self.steps.len()], &band[self.steps.len()], output);
        }
    }

    /// The weights worth fetching while the step at `index` runs.
    fn blocks_after(&self, index: usize) -> &[Block] {
        let next = self.steps.get(index + 1).filter(|_| self.has_cold_weights);
        next.map_or(&[], |step| step.operation.blocks())
    }

    fn take_in(&self, picture: &[u8], input: &mut Activation, rows: &Rows) {
        let [low, high] = self.input_limits;
        for row in rows.fresh.clone() {
            let stored = input.row_mut(row);
            let bytes = &picture[row * stored.len()..];
            for (stored, &byte) in stored.iter_mut().zip(bytes) {
                *stored = byte.max(low).min(high);
            }
        }
    }

    fn give_out(&self, last: &Activation, rows: &Rows, output: &mut [f32]) {
        let Layout { channels, pixel_bytes, .. } = last.layout;
        for row in rows.fresh.clone() {
            let reals = output[row * last.size[1] * channels..].chunks_mut(channels);
            for (reals, pixel) in reals.zip(last.row(row).chunks(pixel_bytes)) {
                for (real, &byte) in reals.iter_mut().zip(pixel) {
                    *real = (f32::from(byte) - f32::from(self.output_zero)) * self.output_scale;
                }
            }
        }
    }
}
