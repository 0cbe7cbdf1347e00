//! Runs a quantized network, channels last, in buffers that last from one run to the next.

use anyhow::{Context, Result, ensure};

use super::kernel::{Kernel, Strip};
use super::packing::{GROUP_BYTES, PackedConv};
use super::quantized::{Operation, QuantizedNetwork, Residual, Step, Window};

/// Few enough that their windows stay in the L1 cache while each block of weights passes over them,
/// and a multiple of every kernel's tile.
const STRIP_PIXELS: usize = 96;

/// What an activation's buffer looks like at any picture size.
#[derive(Clone, Copy, Debug)]
struct Layout {
    channels: usize,
    pixel_bytes: usize,
    /// Pixels of padding kept on every side, so that no kernel needs a case for edges.
    border: usize,
    border_value: u8,
}

#[derive(Debug)]
pub struct Program {
    kernel: Kernel,
    steps: Vec<Step<PackedConv>>,
    layouts: Vec<Layout>,
    input_limits: [u8; 2],
    output_scale: f32,
    output_zero: u8,
}

#[derive(Clone, Debug)]
struct Activation {
    layout: Layout,
    size: [usize; 2],
    bytes: Vec<u8>,
}

/// One thread's activations.
#[derive(Clone, Debug, Default)]
pub struct Scratch(Vec<Activation>);

impl Activation {
    fn new(layout: Layout, size: [usize; 2]) -> Self {
        let pixels = (size[0] + 2 * layout.border) * (size[1] + 2 * layout.border);
        // The last window's last group may reach past the last pixel.
        let bytes = vec![layout.border_value; pixels * layout.pixel_bytes + GROUP_BYTES];
        Activation { layout, size, bytes }
    }

    fn row_bytes(&self) -> usize {
        (self.size[1] + 2 * self.layout.border) * self.layout.pixel_bytes
    }

    fn offset(&self, row: usize, column: usize) -> usize {
        (row + self.layout.border) * self.row_bytes()
            + (column + self.layout.border) * self.layout.pixel_bytes
    }

    fn pixel(&self, row: usize, column: usize) -> &[u8] {
        &self.bytes[self.offset(row, column)..][..self.layout.channels]
    }

    fn positions(&self) -> impl Iterator<Item = (usize, usize)> + use<> {
        let [rows, columns] = self.size;
        (0..rows).flat_map(move |row| (0..columns).map(move |column| (row, column)))
    }
}

impl Program {
    pub fn new(network: &QuantizedNetwork, kernel: Kernel) -> Self {
        let layout =
            |channels, pixel_bytes| Layout { channels, pixel_bytes, border: 0, border_value: 0 };
        let mut layouts = vec![layout(network.input_channels, network.input_channels)];
        let mut steps = Vec::new();
        for step in &network.steps {
            let input = &mut layouts[step.input];
            let (operation, output) = match &step.operation {
                Operation::Conv(conv, residual) => {
                    let pads = conv.window.pad_before.into_iter().chain(conv.window.pad_after);
                    input.border = pads.fold(input.border, usize::max);
                    let packed = PackedConv::new(conv, input.pixel_bytes);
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
        Program { kernel, steps, layouts, input_limits, output_scale, output_zero }
    }

    pub fn kernel(&self) -> Kernel {
        self.kernel
    }

    /// The rows and columns of every activation.
    fn sizes(&self, input: [usize; 2]) -> Result<Vec<[usize; 2]>> {
        let mut sizes = vec![input];
        for step in &self.steps {
            let (window, residual) = match &step.operation {
                Operation::Conv(conv, residual) => (&conv.window, *residual),
                Operation::MaxPool(window) => (window, None),
            };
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

    /// Runs one picture of `size` rows and columns, and appends the result to `output`.
    pub fn run(
        &self,
        scratch: &mut Scratch,
        picture: &[u8],
        size: [usize; 2],
        output: &mut Vec<f32>,
    ) -> Result<()> {
        let activations = &mut scratch.0;
        if activations.first().is_none_or(|input| input.size != size) {
            let sizes = self.sizes(size)?;
            *activations = self
                .layouts
                .iter()
                .zip(sizes)
                .map(|(&layout, size)| Activation::new(layout, size))
                .collect();
        }
        let [low, high] = self.input_limits;
        let input = &mut activations[0];
        for (row, bytes) in picture.chunks(size[1] * input.layout.channels).enumerate() {
            let start = input.offset(row, 0);
            for (stored, &byte) in input.bytes[start..].iter_mut().zip(bytes) {
                *stored = byte.max(low).min(high);
            }
        }
        for (index, step) in self.steps.iter().enumerate() {
            let (earlier, later) = activations.split_at_mut(index + 1);
            let (input, result) = (&earlier[step.input], &mut later[0]);
            match &step.operation {
                Operation::Conv(conv, residual) => {
                    let residual = residual.map(|add| (add, &earlier[add.skip]));
                    convolve(self.kernel, conv, residual, input, result);
                }
                Operation::MaxPool(window) => max_pool(window, input, result),
            }
        }
        let last = &activations[self.steps.len()];
        let real = |&byte: &u8| (f32::from(byte) - f32::from(self.output_zero)) * self.output_scale;
        last.positions()
            .for_each(|(row, column)| output.extend(last.pixel(row, column).iter().map(real)));
        Ok(())
    }
}

fn convolve(
    kernel: Kernel,
    conv: &PackedConv,
    residual: Option<(Residual, &Activation)>,
    input: &Activation,
    output: &mut Activation,
) {
    let Window { stride, pad_before, .. } = conv.window;
    let taps = conv.taps(input.row_bytes());
    let pad_bytes = pad_before[0] * input.row_bytes() + pad_before[1] * input.layout.pixel_bytes;
    let (window_step, target_step) =
        (stride[1] * input.layout.pixel_bytes, output.layout.pixel_bytes);
    let [rows, columns] = output.size;
    let (mut windows, mut targets) = ([0; STRIP_PIXELS], [0; STRIP_PIXELS]);
    for first in (0..rows * columns).step_by(STRIP_PIXELS) {
        let count = STRIP_PIXELS.min(rows * columns - first);
        let mut filled = 0;
        while filled < count {
            let (row, column) = ((first + filled) / columns, (first + filled) % columns);
            let window = input.offset(row * stride[0], column * stride[1]) - pad_bytes;
            let target = output.offset(row, column);
            let in_row = (columns - column).min(count - filled);
            for pixel in 0..in_row {
                windows[filled + pixel] = window + pixel * window_step;
                targets[filled + pixel] = target + pixel * target_step;
            }
            filled += in_row;
        }
        let (windows, targets) = (&windows[..count], &targets[..count]);
        kernel.convolve(&mut Strip {
            conv,
            input: &input.bytes,
            taps: &taps,
            windows,
            output: &mut output.bytes,
            targets,
        });
        if let Some((add, skip)) = residual {
            for (pixel, &target) in (first..).zip(targets) {
                for (own, &skipped) in output.bytes[target..]
                    .iter_mut()
                    .zip(skip.pixel(pixel / columns, pixel % columns))
                {
                    *own = add.add(*own, skipped);
                }
            }
        }
    }
}

fn max_pool(window: &Window, input: &Activation, output: &mut Activation) {
    let span = |axis: usize, index: usize| {
        let start = index * window.stride[axis];
        let end = start + window.size[axis] - window.pad_before[axis];
        start.saturating_sub(window.pad_before[axis])..end.min(input.size[axis])
    };
    for (row, column) in output.positions() {
        let target = output.offset(row, column);
        let largest = &mut output.bytes[target..][..input.layout.channels];
        largest.fill(0);
        for input_row in span(0, row) {
            for input_column in span(1, column) {
                for (largest, &byte) in largest.iter_mut().zip(input.pixel(input_row, input_column))
                {
                    *largest = byte.max(*largest);
                }
            }
        }
    }
}
