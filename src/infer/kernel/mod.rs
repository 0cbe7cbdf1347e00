//! The int8 convolution inner loops, one file per instruction set, and the choice among them.
//!
//! Every kernel gives the same bytes. Inputs are 0..=127, so they are valid as signed or unsigned.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512_vnni;
#[cfg(target_arch = "x86_64")]
mod avx_vnni;
#[cfg(target_arch = "aarch64")]
mod neon;
#[cfg(all(target_arch = "arm", target_os = "linux", target_abi = "eabihf"))]
mod neon_32;
#[cfg(target_arch = "aarch64")]
mod neon_dot;
mod portable;
mod walk;

use super::packing::{Block, LOAD_BYTES, PackedConv};
pub use walk::Walk;

/// Few enough that their windows stay in the L1 cache while each block of weights passes over them,
/// and a multiple of every kernel's tile.
const STRIP_PIXELS: usize = 96;

/// A convolution, ready to run at one size.
#[derive(Clone, Copy)]
pub struct Layer<'a> {
    pub conv: &'a PackedConv,
    pub walk: &'a Walk,
    /// As in `Strip`.
    pub next_blocks: &'a [Block],
}

/// A batch of output pixels of one convolution.
///
/// It is in bounds if it has a tap for each of a block's groups, any window plus any tap plus 16
/// is within `input`, and any target plus all the blocks' channels is within `output`.
struct Strip<'a> {
    conv: &'a PackedConv,
    /// A later layer's, if the network's weights are too many to stay in the cache.
    #[cfg_attr(not(target_arch = "x86_64"), expect(dead_code))]
    next_blocks: &'a [Block],
    input: &'a [u8],
    taps: &'a [usize],
    windows: &'a [usize],
    output: &'a mut [u8],
    targets: &'a [usize],
}

/// Calls `$tile::<P>(strip, block, first_pixel)` over a strip, with the largest `P` that still fits.
#[allow(unused_macros)]
macro_rules! cover_strip {
    ($tile:ident $(::<$($more:tt),+>)?, $strip:expr, $block:expr, [$($pixels:literal),+]) => {{
        macro_rules! tile {
            ($count:literal) => { $tile::<$count $($(, $more)+)?> };
        }
        let mut first = 0;
        $(while $strip.windows.get(first..first + $pixels).is_some() {
            tile!($pixels)($strip, $block, first);
            first += $pixels;
        })+
    }};
}
#[allow(unused_imports)]
use cover_strip;

/// A kernel that this CPU can run: only `available` makes one.
#[derive(Clone, Copy, Debug)]
pub struct Kernel {
    pub name: &'static str,
    /// If it sums in 16 bits, how many bytes of each group go into one lane.
    pub narrow_lane_bytes: Option<usize>,
    convolve: unsafe fn(&mut Strip),
}

impl Kernel {
    const PORTABLE: Kernel = Kernel::new("portable", None, portable::convolve);

    const fn new(
        name: &'static str,
        narrow_lane_bytes: Option<usize>,
        convolve: unsafe fn(&mut Strip),
    ) -> Self {
        Kernel { name, narrow_lane_bytes, convolve }
    }

    /// Slowest first.
    pub fn available() -> Vec<Kernel> {
        #[allow(unused_mut)]
        let mut kernels = vec![Self::PORTABLE];
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") {
            kernels.push(Kernel::new("avx2", Some(2), avx2::convolve));
            if is_x86_feature_detected!("avxvnni") {
                kernels.push(Kernel::new("avx-vnni", None, avx_vnni::convolve));
            }
            if is_x86_feature_detected!("avx512bw") && is_x86_feature_detected!("avx512vnni") {
                kernels.push(Kernel::new("avx512-vnni", None, avx512_vnni::convolve));
            }
        }
        #[cfg(target_arch = "aarch64")]
        {
            kernels.push(Kernel::new("neon", Some(1), neon::convolve));
            if std::arch::is_aarch64_feature_detected!("dotprod") {
                kernels.push(Kernel::new("neon-sdot", None, neon_dot::convolve));
            }
        }
        #[cfg(all(target_arch = "arm", target_os = "linux", target_abi = "eabihf"))]
        if neon_32::is_available() {
            kernels.push(Kernel::new("neon", Some(1), neon_32::convolve));
        }
        kernels
    }

    pub fn fastest() -> Kernel {
        Self::available().pop().unwrap_or(Self::PORTABLE)
    }

    /// The first `pixels` of the walk, which starts where `input` and `output` do.
    pub fn convolve(
        self,
        Layer { conv, walk, next_blocks }: Layer,
        pixels: usize,
        input: &[u8],
        output: &mut [u8],
    ) {
        let (taps, windows, targets) =
            (&walk.taps[..], &walk.windows[..pixels], &walk.targets[..pixels]);
        let furthest = |rising: &[usize]| rising.last().copied().unwrap_or(0);
        assert!(
            conv.blocks.iter().all(|block| block.groups.len() == taps.len())
                && furthest(windows) + furthest(taps) + LOAD_BYTES <= input.len()
                && furthest(targets) + conv.padded_channels() <= output.len(),
            "a walk reaches outside its buffers"
        );
        for (windows, targets) in windows.chunks(STRIP_PIXELS).zip(targets.chunks(STRIP_PIXELS)) {
            // SAFETY: `available` found the instruction set, and the bounds were just checked.
            unsafe {
                (self.convolve)(&mut Strip {
                    conv,
                    next_blocks,
                    input,
                    taps,
                    windows,
                    output,
                    targets,
                })
            }
        }
    }
}
