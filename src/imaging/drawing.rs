//! Marks alerts on a picture.

use image::{Rgb, RgbImage};

use super::bbox::BBox;

const BRIGHT: Rgb<u8> = Rgb([255, 230, 0]);
const DARK: Rgb<u8> = Rgb([0, 0, 0]);
/// 0 to 9, three dots by five: each octal digit is a row, from the top.
const DIGITS: [u16; 10] =
    [0o75557, 0o26227, 0o71747, 0o71717, 0o55711, 0o74717, 0o74757, 0o71111, 0o75757, 0o75717];

/// A frame that stands clear of the person, with the alert's number above it.
pub fn mark(picture: &mut RgbImage, bbox: BBox, alert_id: usize) {
    let dot = i64::from(picture.width().max(picture.height()) / 600).max(2);
    let [left, top, right, bottom] = <[f64; 4]>::from(bbox).map(|edge| edge as i64);
    let [left, top, right, bottom] =
        [left - 3 * dot, top - 3 * dot, right + 2 * dot, bottom + 2 * dot];
    for (colour, grown) in [(DARK, 1), (BRIGHT, 0)] {
        for [x0, y0, x1, y1] in [
            [left, top, right, top],
            [left, bottom, right, bottom],
            [left, top, left, bottom],
            [right, top, right, bottom],
        ] {
            fill(picture, [x0 - grown, y0 - grown, x1 + dot + grown, y1 + dot + grown], colour);
        }
    }
    let label_top = if top >= 7 * dot { top - 7 * dot } else { bottom + dot };
    for (place, digit) in (0..).zip(alert_id.to_string().bytes()) {
        let start = left.max(0) + 4 * dot * place;
        fill(picture, [start, label_top, start + 5 * dot, label_top + 7 * dot], BRIGHT);
        for bit in (0..15).filter(|bit| DIGITS[usize::from(digit - b'0')] >> (14 - bit) & 1 == 1) {
            let (x, y) = (start + (1 + bit % 3) * dot, label_top + (1 + bit / 3) * dot);
            fill(picture, [x, y, x + dot, y + dot], DARK);
        }
    }
}

fn fill(picture: &mut RgbImage, [left, top, right, bottom]: [i64; 4], colour: Rgb<u8>) {
    for y in top.max(0)..bottom.min(picture.height().into()) {
        for x in left.max(0)..right.min(picture.width().into()) {
            picture.put_pixel(x as u32, y as u32, colour);
        }
    }
}
