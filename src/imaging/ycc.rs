//! A JPEG's planes of brightness and colour, turned into the very RGB that libjpeg would give.

use multiversion::multiversion;

/// Pixels are gathered this many at a time, so that their conversion vectorises.
const BATCH_PIXELS: usize = 256;

/// Y, then Cb, then Cr. Two pixels side by side share their colour, and so do `rows_per_colour`
/// rows. The first plane is padded to whole numbers of those.
#[derive(Clone, Copy)]
pub struct Ycc<'a> {
    pairs: usize,
    /// Of `rows_per_colour`.
    rows_log2: u32,
    planes: [&'a [u8]; 3],
}

#[derive(Clone, Copy)]
pub struct Row<'a> {
    luma: &'a [[u8; 2]],
    blue: &'a [u8],
    red: &'a [u8],
}

impl<'a> Ycc<'a> {
    #[inline]
    pub fn new([width, height]: [u32; 2], rows_per_colour: usize, bytes: &'a [u8]) -> Self {
        let (pairs, rows_log2) = (width.div_ceil(2) as usize, rows_per_colour.trailing_zeros());
        let colour_bytes = pairs * ((height as usize + rows_per_colour - 1) >> rows_log2);
        let (luma, colour) = bytes.split_at(2 * rows_per_colour * colour_bytes);
        Ycc { pairs, rows_log2, planes: [luma, colour, &colour[colour_bytes..]] }
    }

    #[inline]
    pub fn row(self, y: usize) -> Row<'a> {
        let [luma, blue, red] = self.planes;
        let colour = (y >> self.rows_log2) * self.pairs;
        Row {
            luma: &luma.as_chunks().0[y * self.pairs..][..self.pairs],
            blue: &blue[colour..][..self.pairs],
            red: &red[colour..][..self.pairs],
        }
    }
}

/// What a colour adds to the brightness, for red, green and blue. It is JFIF's conversion in
/// libjpeg's fixed point, arranged so that two of the three fit 16-bit lanes.
#[inline(always)]
fn tints(blue: u8, red: u8) -> [i16; 3] {
    let (blue, red) = (i16::from(blue) - 128, i16::from(red) - 128);
    let share = |of: i16, in_65536: i32| (((i32::from(2 * of) * in_65536) >> 16) as i16 + 1) >> 1;
    let green = (i32::from(blue) * -22_554 + i32::from(red) * 18_734 + 32_768) >> 16;
    [share(red, 26_345) + red, green as i16 - red, share(blue, -14_942) + 2 * blue]
}

#[inline(always)]
#[expect(clippy::manual_clamp, reason = "clamp's branches do not vectorise")]
fn level(luma: u8, tint: i16) -> u16 {
    (i16::from(luma) + tint).max(0).min(255) as u16
}

impl Row<'_> {
    /// Fills `output` with the pixels at `first`, and at every `step` on.
    pub fn convert(self, first: usize, step: usize, output: &mut [[u8; 3]]) {
        let (mut planes, luma) = ([[0; BATCH_PIXELS]; 3], self.luma.as_flattened());
        for (start, batch) in
            (first..).step_by(step * BATCH_PIXELS).zip(output.chunks_mut(BATCH_PIXELS))
        {
            let [batch_luma, blue, red] = &mut planes;
            if step == 1 && start.is_multiple_of(2) {
                let doubled = |wide: &mut [u8], colour: &[u8]| {
                    wide.as_chunks_mut()
                        .0
                        .iter_mut()
                        .zip(colour)
                        .for_each(|(pair, &byte)| *pair = [byte; 2]);
                };
                doubled(blue, &self.blue[start / 2..]);
                doubled(red, &self.red[start / 2..]);
                batch_luma[..batch.len()].copy_from_slice(&luma[start..][..batch.len()]);
            } else {
                for at in 0..batch.len() {
                    let x = start + at * step;
                    (batch_luma[at], blue[at], red[at]) =
                        (luma[x], self.blue[x / 2], self.red[x / 2]);
                }
            }
            convert(&planes, batch);
        }
    }

    /// Adds the red, green and blue of each pair of pixels, from the pair `first` on, to its sums.
    pub fn add_pairs(self, first: usize, [reds, greens, blues]: &mut [Vec<u16>; 3]) {
        add_pairs(
            &self.luma[first..],
            &self.blue[first..],
            &self.red[first..],
            reds,
            greens,
            blues,
        );
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn convert([luma, blue, red]: &[[u8; BATCH_PIXELS]; 3], output: &mut [[u8; 3]]) {
    for (((pixel, &luma), &blue), &red) in output.iter_mut().zip(luma).zip(blue).zip(red) {
        for (byte, tint) in pixel.iter_mut().zip(tints(blue, red)) {
            *byte = level(luma, tint) as u8;
        }
    }
}

/// Each slice is an argument, so that the compiler knows that none overlaps another.
#[multiversion(targets("x86_64+avx512bw+avx512vl", "x86_64+avx2"))]
fn add_pairs(
    luma: &[[u8; 2]],
    blue: &[u8],
    red: &[u8],
    reds: &mut [u16],
    greens: &mut [u16],
    blues: &mut [u16],
) {
    let sums = reds.iter_mut().zip(greens).zip(blues);
    for (((reds, greens), blues), ((&luma, &blue), &red)) in
        sums.zip(luma.iter().zip(blue).zip(red))
    {
        // One load and two masks, where two bytes apart would need shuffles.
        let both = u16::from_le_bytes(luma);
        for (sum, tint) in [reds, greens, blues].into_iter().zip(tints(blue, red)) {
            *sum += level(both as u8, tint) + level((both >> 8) as u8, tint);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// As jdcolor.c builds its tables.
    #[test]
    fn every_colour_has_libjpegs_tints() {
        let fixed = |factor: f64| (factor * 65_536.0).round() as i32;
        for (blue, red) in (0..=255).flat_map(|blue| (0..=255).map(move |red| (blue, red))) {
            let (cb, cr) = (i32::from(blue) - 128, i32::from(red) - 128);
            let sums =
                [fixed(1.402) * cr, -fixed(0.34414) * cb - fixed(0.71414) * cr, fixed(1.772) * cb];
            assert_eq!(tints(blue, red), sums.map(|sum| ((sum + 32_768) >> 16) as i16));
        }
    }
}
