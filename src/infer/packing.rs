//! Lays a convolution's weights out in the order that the kernels read them.

use std::array::from_fn;

use super::quantized::{Conv, MAX_ACTIVATION, Matrix, Operation, OutputRange, Residual, Window};

pub const BLOCK_CHANNELS: usize = 16;
pub const GROUP_BYTES: usize = 4;
/// A kernel may load this much at a tap, and ignore what it does not need.
pub const LOAD_BYTES: usize = 16;

/// The weights that 16 output channels give to four neighbouring input bytes: one cache line.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(64))]
pub struct Group(pub [[i8; GROUP_BYTES]; BLOCK_CHANNELS]);

/// Sixteen output channels; those past the convolution's last are all zero.
#[derive(Debug)]
pub struct Block {
    pub groups: Vec<Group>,
    /// How many groups in turn a narrow lane can sum, whatever the input. They add up to all.
    pub runs: Vec<usize>,
    /// With the input's zero point folded in.
    pub bias: [i32; BLOCK_CHANNELS],
    pub multipliers: [f32; BLOCK_CHANNELS],
}

#[derive(Debug)]
pub struct PackedConv {
    pub window: Window,
    pub input_zero: u8,
    pub channels: usize,
    pub blocks: Vec<Block>,
    /// For each row of the window.
    pub groups_per_row: usize,
    pub output: OutputRange,
}

impl PackedConv {
    /// For an input with `pixel_bytes` from one pixel to the next.
    ///
    /// A row of the window is contiguous in a channels-last input, so it is read as one run of
    /// bytes, rounded up to whole groups with zero weights. A kernel that sums in 16 bits says how
    /// many bytes of each group go into one such lane.
    pub fn new(conv: &Conv, pixel_bytes: usize, narrow_lane_bytes: Option<usize>) -> Self {
        let [rows, columns] = conv.window.size;
        let groups_per_row = (columns * pixel_bytes).div_ceil(GROUP_BYTES);
        let mut blocks = blocks_for(&conv.bias, &conv.multipliers, rows * groups_per_row);
        let row_bytes = groups_per_row * GROUP_BYTES;
        let place = |index: usize| {
            let (input_channel, tap) = (index / (rows * columns), index % (rows * columns));
            tap / columns * row_bytes + tap % columns * pixel_bytes + input_channel
        };
        let places: Vec<usize> = (0..conv.input_channels * rows * columns).map(place).collect();
        let mut in_order = vec![0; rows * row_bytes];
        for (channel, filter) in conv.weights.chunks(places.len()).enumerate() {
            let (block, lane) = (&mut blocks[channel / BLOCK_CHANNELS], channel % BLOCK_CHANNELS);
            places.iter().zip(filter).for_each(|(&byte, &weight)| in_order[byte] = weight);
            for (group, weights) in block.groups.iter_mut().zip(in_order.as_chunks().0) {
                group.0[lane] = *weights;
            }
            let total: i32 = filter.iter().copied().map(i32::from).sum();
            block.bias[lane] -= total * i32::from(conv.input_zero);
        }
        PackedConv {
            window: conv.window,
            input_zero: conv.input_zero,
            channels: conv.bias.len(),
            groups_per_row,
            blocks: with_runs(blocks, narrow_lane_bytes),
            output: conv.output,
        }
    }

    /// As a 1x1 convolution. A transformer has tens of millions of weights, so they are moved only once.
    pub fn of_matrix(
        matrix: &Matrix,
        output: OutputRange,
        narrow_lane_bytes: Option<usize>,
    ) -> Self {
        let channels = matrix.bias.len();
        let fours = matrix.weights.chunks(GROUP_BYTES * channels);
        let groups_per_row = fours.len();
        let mut blocks = blocks_for(&matrix.bias, &matrix.multipliers, groups_per_row);
        let zeros = vec![0; channels];
        let mut interleaved = vec![[0; GROUP_BYTES]; blocks.len() * BLOCK_CHANNELS];
        for (index, four) in fours.enumerate() {
            let mut rows = four.chunks(channels);
            let [a, b, c, d] =
                [(); GROUP_BYTES].map(|()| &rows.next().unwrap_or(&zeros)[..channels]);
            for (at, weights) in interleaved[..channels].iter_mut().enumerate() {
                *weights = [a[at], b[at], c[at], d[at]];
            }
            for (block, &weights) in blocks.iter_mut().zip(interleaved.as_chunks().0) {
                block.groups[index] = Group(weights);
            }
        }
        PackedConv {
            window: Window { size: [1; 2], stride: [1; 2], pad_before: [0; 2], pad_after: [0; 2] },
            input_zero: 0,
            channels,
            groups_per_row,
            blocks: with_runs(blocks, narrow_lane_bytes),
            output,
        }
    }

    /// The groups come in sets of this many, whose input bytes lie side by side.
    #[cfg_attr(target_arch = "arm", expect(dead_code))]
    pub fn adjacent_groups(&self) -> usize {
        [4, 3].into_iter().find(|&count| self.groups_per_row.is_multiple_of(count)).unwrap_or(1)
    }

    pub fn padded_channels(&self) -> usize {
        self.blocks.len() * BLOCK_CHANNELS
    }
}

impl Operation<PackedConv> {
    pub fn window(&self) -> Window {
        match self {
            Operation::Conv(conv, _) => conv.window,
            Operation::MaxPool(window) => *window,
        }
    }

    pub fn blocks(&self) -> &[Block] {
        match self {
            Operation::Conv(conv, _) => &conv.blocks,
            Operation::MaxPool(_) => &[],
        }
    }

    pub fn residual(&self) -> Option<Residual> {
        match self {
            Operation::Conv(_, residual) => *residual,
            Operation::MaxPool(_) => None,
        }
    }
}

/// Their weights are still zero.
fn blocks_for(bias: &[i32], multipliers: &[f32], groups: usize) -> Vec<Block> {
    let block = |(bias, multipliers): (&[i32], &[f32])| Block {
        groups: vec![Group([[0; GROUP_BYTES]; BLOCK_CHANNELS]); groups],
        runs: Vec::new(),
        bias: from_fn(|lane| bias.get(lane).copied().unwrap_or(0)),
        multipliers: from_fn(|lane| multipliers.get(lane).copied().unwrap_or(0.0)),
    };
    bias.chunks(BLOCK_CHANNELS).zip(multipliers.chunks(BLOCK_CHANNELS)).map(block).collect()
}

fn with_runs(mut blocks: Vec<Block>, narrow_lane_bytes: Option<usize>) -> Vec<Block> {
    for block in &mut blocks {
        block.runs = match narrow_lane_bytes {
            None => vec![block.groups.len()],
            Some(1) => narrow_runs::<1>(&block.groups),
            Some(_) => narrow_runs::<2>(&block.groups),
        };
    }
    blocks
}

/// Widening to 32 bits costs as much as multiplying, so kernels without a dot product put it off
/// until the worst possible input could overflow. One group always fits.
fn narrow_runs<const LANE_BYTES: usize>(groups: &[Group]) -> Vec<usize> {
    const LIMIT: i16 = i16::MAX / MAX_ACTIVATION as i16;
    let mut runs: Vec<usize> = Vec::new();
    // The sums of each lane's positive weights, and of its negative ones.
    let mut sums = [[0_i16; size_of::<Group>()]; 2];
    for group in groups {
        let mut of_group = [[0; size_of::<Group>()]; 2];
        for (lane, weights) in group.0.as_flattened().chunks_exact(LANE_BYTES).enumerate() {
            of_group[0][lane] = weights.iter().map(|&weight| i16::from(weight).max(0)).sum();
            of_group[1][lane] = weights.iter().map(|&weight| -i16::from(weight).min(0)).sum();
        }
        let added = sums.as_flattened_mut().iter_mut().zip(of_group.as_flattened());
        added.for_each(|(sum, more)| *sum += more);
        match runs.last_mut() {
            Some(run) if sums.as_flattened().iter().copied().fold(0, i16::max) <= LIMIT => {
                *run += 1
            }
            _ => {
                runs.push(1);
                sums = of_group;
            }
        }
    }
    runs
}
