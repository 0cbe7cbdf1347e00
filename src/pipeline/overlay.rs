//! Tells a controller's on-screen text and icons from things on the ground.
//!
//! They keep their very pixels while the ground moves behind them. Someone who comes into view is
//! in no earlier picture, so nothing here can delay their alert.

use std::cell::RefCell;
use std::sync::Arc;

use crate::domain::Frame;
use crate::imaging::{BBox, Edges, Features, Motion, Picture, is_in_text_border, overview};

/// The ground has moved once it has shifted by this share of the picture's longer side.
const LEAST_SHIFT: f64 = 0.01;
const KEPT_SHARE: f32 = 0.6;
/// A changing number keeps less of itself, but the text beside it stays.
const KEPT_SHARE_OF_LINE: f32 = 0.3;
/// Drawn things step by this many levels across two pixels, and warm bodies seldom do.
const DRAWN_STEP: f32 = 110.0;
/// A line of text shifts when a number gains a digit, so its place is remembered for this many frames.
const REMEMBERED_FRAMES: u64 = 8;

#[derive(Default)]
pub struct Overlay {
    /// The ground has not moved far since this picture.
    recent: Option<(Arc<Picture>, Features)>,
    /// This is the latest picture that is known to show other ground.
    elsewhere: Option<Arc<Picture>>,
    is_first: bool,
    frames: u64,
    /// Text was found to stay in each of these places, in the frame of that number.
    lines: RefCell<Vec<(BBox, u64)>>,
}

impl Overlay {
    /// Takes each frame, before any question about it.
    pub fn push(&mut self, frame: &Frame) {
        self.frames += 1;
        self.lines.get_mut().retain(|(_, number)| self.frames - number <= REMEMBERED_FRAMES);
        let Ok(small) = overview(&frame.picture) else { return };
        let (size_px, features) = (frame.size_px(), Features::of(&small, frame.size_px()));
        let recent = self.recent.take().filter(|(_, earlier)| earlier.size_px == size_px);
        self.is_first = recent.is_none();
        self.elsewhere.take_if(|_| self.is_first);
        let motion = recent.as_ref().and_then(|(_, earlier)| Motion::between(earlier, &features));
        match motion
            .filter(|motion| motion.is_widespread)
            .map(|motion| motion.largest_shift_px(size_px))
        {
            Some(shift_px) if shift_px < LEAST_SHIFT * size_px.max_element() => {
                return self.recent = recent;
            }
            Some(_) => self.elsewhere = recent.map(|(picture, _)| picture),
            None => {}
        }
        self.recent = Some((frame.picture.clone(), features));
    }

    /// `takes_text` is for the thermal model and the colour search. The daylight model passes over
    /// text by itself, so it is overruled only where a whole shape has stayed.
    ///
    /// The first frame has nothing to be compared with, so everything in it waits for the second.
    pub fn holds(&self, frame: &Frame, bbox: BBox, takes_text: bool) -> bool {
        let ([width, height], picture) = (bbox.size(), &*frame.picture);
        let other = self.elsewhere.as_deref().unwrap_or(picture);
        let around = |size_px| Edges::within(BBox::around(bbox.centre(), size_px), picture, other);
        let edges = around([width + 6.0, height + 6.0]);
        let may_be_text = takes_text && edges.steepest_step >= DRAWN_STEP;
        if self.elsewhere.is_none() {
            return self.is_first || may_be_text && is_in_text_border(bbox, frame.size_px().into());
        }
        if !may_be_text {
            return edges.kept_share >= KEPT_SHARE;
        }
        let (line, mut lines) =
            (BBox::around(bbox.centre(), [width + 4.0 * height, height]), self.lines.borrow_mut());
        let has_stayed =
            edges.kept_share >= KEPT_SHARE || around(line.size()).kept_share >= KEPT_SHARE_OF_LINE;
        lines.extend(has_stayed.then_some((line, self.frames)));
        lines.iter().any(|(line, _)| line.shared_area(bbox) > bbox.area() / 3.0)
    }
}

#[cfg(test)]
mod tests {
    use image::{Rgb, RgbImage, imageops};

    use super::*;
    use crate::geo::Capture;

    /// The ground has moved by `shift_px`. A ring is drawn at each end of the screen, and a straight
    /// road runs along the motion.
    fn frame(ground: &RgbImage, shift_px: u32) -> Frame {
        let mut picture = imageops::crop_imm(ground, shift_px, 300, 960, 540).to_image();
        for (x, y, pixel) in picture.enumerate_pixels_mut() {
            let from = |middle: f64| (f64::from(x) - middle).hypot(f64::from(y) - 200.0);
            if [60.0, 480.0].into_iter().any(|middle| (9.0..14.0).contains(&from(middle)))
                || (400..420).contains(&y)
            {
                *pixel = Rgb([255; 3]);
            }
        }
        Frame {
            picture: Arc::new(picture.into()),
            capture: Capture::without_pose(""),
            damage: None,
            temperatures: None,
        }
    }

    #[test]
    fn what_stays_on_the_screen_is_held_even_in_a_later_hover_and_ground_or_a_road_is_not() {
        let ground = image::load_from_memory(crate::imaging::SCENE).unwrap().into_rgb8();
        let mut overlay = Overlay::default();
        let mut held_at = |shift_px: u32, takes_text: bool| {
            let frame = frame(&ground, shift_px);
            overlay.push(&frame);
            let holds =
                |spot: [f64; 2]| overlay.holds(&frame, BBox::around(spot, [30.0; 2]), takes_text);
            let mut others = (3..28)
                .flat_map(|x| [100.0, 300.0, 410.0].map(|y| [30.0 * f64::from(x) + 70.0, y]));
            [
                holds([60.0, 200.0]),
                holds([480.0, 200.0]),
                others.any(|spot| spot[0] < 800.0 && holds(spot)),
            ]
        };
        assert_eq!(held_at(0, false), [true; 3]);
        assert_eq!([held_at(0, false), held_at(0, true)], [[false; 3], [true, false, false]]);
        for shift_px in [40, 80, 80, 80] {
            assert_eq!(
                [held_at(shift_px, false), held_at(shift_px, true)],
                [[true, true, false]; 2]
            );
        }
    }
}
