//! The photo at each scale that the first pass searches.

use std::sync::Arc;

use anyhow::Result;

use super::settings::Stages;
use crate::detect::common_keys::Input;
use crate::detect::cutter::Cutter;
use crate::detect::levels::Levels;
use crate::detect::region::{Region, ScaledPicture};
use crate::imaging::Picture;
use crate::infer::RGB_CHANNELS;

/// A scale that is shrunk this much is small enough to keep, so coarser ones need not read the photo again.
const KEPT_SHRINK: u32 = 4;

pub struct Scale {
    pub view: ScaledPicture,
    /// So many of the photo's pixels lie along one of the view's.
    pub photo_px: f64,
}

/// The finest comes first.
pub fn pyramid(
    stages: &Stages,
    input: Input,
    photo: &Arc<Picture>,
    scale: f64,
    is_doubled: bool,
) -> Result<Vec<Scale>> {
    // Enlarging adds no detail.
    let is_doubled = is_doubled && 2.0 * scale <= 1.0;
    let halvings = stages.halvings + u32::from(is_doubled);
    let scale = if is_doubled { 2.0 * scale } else { scale };
    let mut view = ScaledPicture::at(photo, scale, input.bits, 16 >> halvings)?;
    // A thermal camera has spread its range already.
    view.levels = (!input.grey).then(|| Levels::for_frame(photo)).flatten();
    let mut photo_px = f64::from(view.shrink * photo.width()) / f64::from(view.picture.width());
    let mut scales = Vec::new();
    for still_to_come in (0..=halvings).rev() {
        if view.size().contains(&0) {
            break;
        }
        if view.shrink == KEPT_SHRINK && still_to_come > 0 {
            view = ScaledPicture { picture: Arc::new(copy_of(&view)), shrink: 1, ..view };
        }
        scales.push(Scale { view: view.clone(), photo_px });
        (view.shrink, photo_px) = (2 * view.shrink, 2.0 * photo_px);
    }
    Ok(scales)
}

fn copy_of(view: &ScaledPicture) -> Picture {
    let [width, height] = view.size().map(|length| length as usize);
    let mut pixels = vec![0; width * height * RGB_CHANNELS];
    let whole_bytes = ScaledPicture { bits: u8::BITS, ..view.clone() };
    Cutter::default().cut(&whole_bytes, Region { left: 0, top: 0, width, height }, &mut pixels);
    Picture::from_rgb(view.size(), pixels.into())
}
