//! Turns a video frame's planes into a JPEG's, so that only the pixels that are looked at become RGB.

use multiversion::multiversion;

const FRACTION_BITS: u32 = 14;

/// How a video's Y, Cb and Cr are to be read. A JPEG has the full range, and the colours of BT.601.
#[derive(Clone, Copy, Debug)]
pub struct VideoLevels {
    pub is_full_range: bool,
    pub is_bt709: bool,
}

impl VideoLevels {
    /// `bytes` are 4:2:0 planes, of an even width and height.
    pub fn to_jpegs(self, width: usize, bytes: &mut [u8]) {
        if self.is_full_range && !self.is_bt709 {
            return;
        }
        let [black, luma_gain, colour_gain] =
            if self.is_full_range { [0.0, 1.0, 1.0] } else { [16.0, 255.0 / 219.0, 255.0 / 224.0] };
        // These rows give BT.601's Y, Cb and Cr their shares of the video's Cb and Cr.
        let mix = match self.is_bt709 {
            true => [[0.101_58, 0.196_08], [0.989_85, -0.110_65], [-0.072_45, 0.983_40]],
            false => [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]],
        };
        let fixed = |factor: f64| (factor * f64::from(1 << FRACTION_BITS)).round() as i32;
        let offsets = [-black * luma_gain, 128.0, 128.0];
        let rows = [0, 1, 2].map(|row| {
            [
                fixed(colour_gain * mix[row][0]),
                fixed(colour_gain * mix[row][1]),
                fixed(offsets[row] + 0.5),
            ]
        });
        let (luma, colour) = bytes.split_at_mut(bytes.len() / 3 * 2);
        let (blues, reds) = colour.split_at_mut(colour.len() / 2);
        let colours = blues.chunks_mut(width / 2).zip(reds.chunks_mut(width / 2));
        for (two_rows, (blue, red)) in luma.chunks_mut(2 * width).zip(colours) {
            let (upper, lower) = two_rows.as_chunks_mut().0.split_at_mut(width / 2);
            convert(fixed(luma_gain), rows, upper, lower, blue, red);
        }
    }
}

/// Each slice is an argument, so that the compiler knows that none overlaps another.
#[multiversion(targets("x86_64+avx2"))]
#[expect(clippy::manual_clamp, reason = "clamp's branches do not vectorise")]
fn convert(
    gain: i32,
    rows: [[i32; 3]; 3],
    upper: &mut [[u8; 2]],
    lower: &mut [[u8; 2]],
    blue: &mut [u8],
    red: &mut [u8],
) {
    let level = |sum: i32| (sum >> FRACTION_BITS).max(0).min(255) as u16;
    let length = upper.len().min(lower.len()).min(blue.len()).min(red.len());
    for at in 0..length {
        let (cb, cr) = (i32::from(blue[at]) - 128, i32::from(red[at]) - 128);
        let mixed = |row: usize| rows[row][0] * cb + rows[row][1] * cr + rows[row][2];
        let pair = |bytes: [u8; 2]| {
            let (both, lift) = (i32::from(u16::from_le_bytes(bytes)), mixed(0));
            (level(gain * (both & 255) + lift) | level(gain * (both >> 8) + lift) << 8)
                .to_le_bytes()
        };
        (upper[at], lower[at]) = (pair(upper[at]), pair(lower[at]));
        (blue[at], red[at]) = (level(mixed(1)) as u8, level(mixed(2)) as u8);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::imaging::Picture;

    #[test]
    fn any_colour_comes_back_from_each_range_and_standard() {
        let mut rng = fastrand::Rng::with_seed(0);
        for _ in 0..5000 {
            let (levels, colour) = (
                VideoLevels { is_full_range: rng.bool(), is_bt709: rng.bool() },
                [(); 3].map(|()| rng.u8(..)),
            );
            let ([red, green, blue], [kr, kb]) = (
                colour.map(f64::from),
                if levels.is_bt709 { [0.2126, 0.0722] } else { [0.299, 0.114] },
            );
            let [black, span, swing] =
                if levels.is_full_range { [0.0, 255.0, 255.0] } else { [16.0, 219.0, 224.0] };
            let luma = kr * red + (1.0 - kr - kb) * green + kb * blue;
            let chroma = |primary: f64, share: f64| {
                128.0 + swing / 255.0 * (primary - luma) / (2.0 - 2.0 * share)
            };
            let [y, cb, cr] = [black + luma * span / 255.0, chroma(blue, kb), chroma(red, kr)]
                .map(|level| level.round() as u8);
            let mut bytes = vec![y, y, y, y, cb, cr];
            levels.to_jpegs(2, &mut bytes);
            let back = Picture::from_planes([2, 2], 2, bytes.into()).pixel(1, 1);
            assert!(
                (0..3).all(|at| back[at].abs_diff(colour[at]) <= 3),
                "{levels:?}: {colour:?} gave {back:?}"
            );
        }
    }
}
