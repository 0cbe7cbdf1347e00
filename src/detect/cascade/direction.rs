//! Which way a person's head lies, and turning a close-up so that it is at the top.
//!
//! A pretrained network knows people far better upright, and someone who is lost may lie any way.

use crate::infer::RGB_CHANNELS;

type Pixel = [u8; RGB_CHANNELS];

/// So many directions on each side of the likeliest refine it, as in the training package.
const NEIGHBOURS: isize = 2;
const FRACTION_BITS: u32 = 10;
const ONE: i32 = 1 << FRACTION_BITS;

/// `logits` are for evenly spaced directions, clockwise from the top.
///
/// The angle is whole, so that no CPU's rounding shows in a score.
pub fn likeliest_deg(logits: &[f32]) -> i32 {
    let count = logits.len() as isize;
    let logit = |at: isize| f64::from(logits[at.rem_euclid(count) as usize]);
    let Some(best) = (0..count).min_by(|&a, &b| logit(b).total_cmp(&logit(a))) else { return 0 };
    let near = || best - NEIGHBOURS..=best + NEIGHBOURS;
    let odds = |at: isize| (logit(at) - logit(best)).exp();
    let mean = near().map(|at| at as f64 * odds(at)).sum::<f64>() / near().map(odds).sum::<f64>();
    (mean * 360.0 / count as f64).round() as i32
}

/// Brings what lay `head_deg` clockwise from the top of a square to its top. The corners are
/// filled with mirror images.
pub fn turn_upright(pixels: &mut [Pixel], side: usize, head_deg: i32) {
    let (sin, cos) = f64::from(head_deg).to_radians().sin_cos();
    let [sin, cos] = [sin, cos].map(|ratio| (ratio * f64::from(ONE)).round() as i32);
    let (source, last) = (pixels.to_vec(), side as i32 - 1);
    let mirrored = |at: i32| (last - (last - at.abs()).abs()) as usize;
    for (index, pixel) in pixels.iter_mut().enumerate() {
        // These count half pixels from the middle.
        let [x, y] = [index % side, index / side].map(|at| 2 * at as i32 - last);
        let [x, y] =
            [x * cos - y * sin, x * sin + y * cos].map(|turned| (turned + last * ONE) >> 1);
        let [columns, rows] = [x, y].map(|fixed| {
            let (whole, part) = (fixed >> FRACTION_BITS, fixed & (ONE - 1));
            [(mirrored(whole), ONE - part), (mirrored(whole + 1), part)]
        });
        *pixel = std::array::from_fn(|channel| {
            let level = |row: usize, column: usize| i32::from(source[row * side + column][channel]);
            let along =
                |row| columns.iter().map(|&(at, share)| share * level(row, at)).sum::<i32>();
            let sum: i32 = rows.iter().map(|&(row, share)| share * along(row)).sum();
            ((sum + ONE * ONE / 2) >> (2 * FRACTION_BITS)) as u8
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_head_in_any_direction_comes_to_the_top() {
        for head_deg in (0..360).step_by(7).map(f64::from) {
            let logits: Vec<f32> = (0..16)
                .map(|at| 12.0 * (22.5 * f64::from(at) - head_deg).to_radians().cos() as f32)
                .collect();
            let (sin, cos) = head_deg.to_radians().sin_cos();
            let from_middle = |at: usize| [at % 98, at / 98].map(|px| px as f64 - 48.5);
            let is_head = |[x, y]: [f64; 2]| (x - 30.0 * sin).hypot(y + 30.0 * cos) < 5.0;
            let mut pixels: Vec<Pixel> =
                (0..98 * 98).map(|at| [255 * u8::from(is_head(from_middle(at))); 3]).collect();
            turn_upright(&mut pixels, 98, likeliest_deg(&logits));
            let lit = || (0..98 * 98).filter(|&at| pixels[at][0] > 127).map(from_middle);
            let [x, y] = [0, 1]
                .map(|axis| lit().map(|point| point[axis]).sum::<f64>() / lit().count() as f64);
            assert!(x.hypot(y + 30.0) < 1.0, "{head_deg}: {x}, {y}");
        }
    }
}
