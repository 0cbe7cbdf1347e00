//! Which of the lenses that a photo records fits its picture.

use exif::Tag;
use glam::DVec2;
use image::metadata::Orientation;

use super::Metadata;
use crate::geo::{Distortion, FittedCamera, Lens};

/// A calibration that differs more from the nominal lens is for another size of picture.
const CALIBRATION_TOLERANCE: f64 = 0.15;

fn is_near(length: f64, other: f64) -> bool {
    (length / other - 1.0).abs() < CALIBRATION_TOLERANCE
}

impl Metadata {
    /// `fitted` are the aircraft's colour and thermal cameras, if this is from the thermal one.
    pub(super) fn lens(
        &self,
        size_px: [f64; 2],
        is_thermal: bool,
        fitted: Option<(FittedCamera, FittedCamera)>,
    ) -> Option<Lens> {
        let [colour, thermal] = <[_; 2]>::from(fitted.unzip()).map(|camera| camera?.lens());
        // A thermal photo may carry the figures of the colour camera beside it.
        let is_own = |lens: &Lens| colour.is_none_or(|colour| !is_near(lens.focal, colour.focal));
        let recorded = self
            .recorded_lens(size_px, is_thermal)
            .filter(|lens| is_own(lens) && !self.is_cropped(size_px));
        Some(recorded.or(thermal)?.zoomed(self.number(Tag::DigitalZoomRatio)))
    }

    /// A camera itself may trim the shorter side, as for 16:9, and that leaves the lens as it is.
    fn is_cropped(&self, [width, height]: [f64; 2]) -> bool {
        let recorded_px = self.number(Tag::PixelXDimension).zip(self.number(Tag::PixelYDimension));
        recorded_px.is_some_and(|(across, down)| {
            let [long, short] =
                [width.max(height) / across.max(down), width.min(height) / across.min(down)];
            long != 1.0 && (long / short - 1.0).abs() > 0.02
        })
    }

    fn recorded_lens(&self, size_px @ [width, height]: [f64; 2], is_thermal: bool) -> Option<Lens> {
        let in_pixels =
            |focal_px: f64| Lens::checked(focal_px / width.max(height), Lens::USUAL_ERROR);
        let nominal = self
            .number(Tag::FocalLengthIn35mmFilm)
            .and_then(|focal_mm| Lens::of_35mm_equivalent(focal_mm, size_px, Lens::USUAL_ERROR));
        let agrees = |lens: &Lens| nominal.is_none_or(|nominal| is_near(lens.focal, nominal.focal));
        let is_calibrated_size = match self.xmp.calibrated_side_px() {
            Some(side_px) => is_near(side_px, width.max(height)),
            None => !is_thermal,
        };
        let calibrated_px = self.xmp.focal_px().filter(|_| is_calibrated_size || nominal.is_some());
        let exact = [calibrated_px, self.focal_plane_px(size_px)]
            .into_iter()
            .flatten()
            .filter_map(in_pixels)
            .find(agrees);
        // A smaller copy keeps the figures of the size that was calibrated.
        let sides_px = [self.number(Tag::PixelXDimension), Some(width.max(height))];
        let uncorrected = sides_px
            .into_iter()
            .flatten()
            .filter_map(|side_px| self.xmp.uncorrected_lens(side_px))
            .find(agrees);
        let plain =
            exact.or(nominal).map(|lens| Lens { distortion: self.xmp.distortion(), ..lens });
        let mut lens = uncorrected.or(plain)?;
        // Only the radial part is the same whichever way up the picture is.
        if self.orientation().is_some_and(|turn| turn != Orientation::NoTransforms) {
            lens.distortion = lens.distortion.map(|distortion| Distortion {
                centre: DVec2::ZERO,
                tangential: [0.0; 2],
                ..distortion
            });
        }
        Some(lens)
    }

    /// EXIF gives the sensor's pixels a unit for the size that it records, which a copy may not have.
    fn focal_plane_px(&self, [width, height]: [f64; 2]) -> Option<f64> {
        let unit_mm = match self.number(Tag::FocalPlaneResolutionUnit).unwrap_or(2.0) as u8 {
            2 => 25.4,
            3 => 10.0,
            4 => 1.0,
            _ => return None,
        };
        let recorded_px = self.number(Tag::PixelXDimension).zip(self.number(Tag::PixelYDimension));
        let resized =
            recorded_px.map_or(1.0, |(across, down)| width.max(height) / across.max(down));
        Some(
            self.number(Tag::FocalLength)? * self.number(Tag::FocalPlaneXResolution)? / unit_mm
                * resized,
        )
    }
}
