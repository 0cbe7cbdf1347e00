//! Lays a convolution's weights out in the order that the kernels read them.

use super::quantized::{Conv, MAX_ACTIVATION, Operation, OutputRange, Residual, Window};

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
        let groups = rows * groups_per_row;
        let channels = conv.bias.len();
        let mut blocks: Vec<Block> = (0..channels.div_ceil(BLOCK_CHANNELS))
            .map(|_| Block {
                groups: vec![Group([[0; GROUP_BYTES]; BLOCK_CHANNELS]); groups],
                runs: Vec::new(),
                bias: [0; BLOCK_CHANNELS],
                multipliers: [0.0; BLOCK_CHANNELS],
            })
            .collect();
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
            block.bias[lane] = conv.bias[channel] - total * i32::from(conv.input_zero);
            block.multipliers[lane] = conv.multipliers[channel];
        }
        for block in &mut blocks {
            block.runs = match narrow_lane_bytes {
                None => vec![groups],
                Some(1) => narrow_runs::<1>(&block.groups),
                Some(_) => narrow_runs::<2>(&block.groups),
            };
        }
        PackedConv {
            window: conv.window,
            input_zero: conv.input_zero,
            channels,
            groups_per_row,
            blocks,
            output: conv.output,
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

/// Widening to 32 bits costs as much as multiplying, so kernels without a dot product put it off
/// until the worst possible input could overflow. One group always fits.
fn narrow_runs<const LANE_BYTES: usize>(groups: &[Group]) -> Vec<usize> {
    const LIMIT: i16 = i16::MAX / MAX_ACTIVATION as i16;
    let mut runs: Vec<usize> = Vec::new();
    // The sums of each lane's positive weights, and of its negative ones.
    let mut sums = [[0_i16; size_of::<Group>()]; 2];
    for group in groups {
        let mut own = [[0; size_of::<Group>()]; 2];
        for (lane, weights) in group.0.as_flattened().chunks_exact(LANE_BYTES).enumerate() {
            own[0][lane] = weights.iter().map(|&weight| i16::from(weight).max(0)).sum();
            own[1][lane] = weights.iter().map(|&weight| -i16::from(weight).min(0)).sum();
        }
        let added = sums.as_flattened_mut().iter_mut().zip(own.as_flattened());
        added.for_each(|(sum, own)| *sum += own);
        match runs.last_mut() {
            Some(run) if sums.as_flattened().iter().copied().fold(0, i16::max) <= LIMIT => {
                *run += 1
            }
            _ => {
                runs.push(1);
                sums = own;
            }
        }
    }
    runs
}
