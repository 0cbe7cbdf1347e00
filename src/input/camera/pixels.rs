//! Uncompressed frames, as cameras lay them out.

use std::str::FromStr;

use anyhow::{Context, Result, bail, ensure};
use yuv::{
    YuvBiPlanarImage, YuvConversionMode, YuvPackedImage, YuvPlanarImage, YuvRange,
    YuvStandardMatrix,
};

use crate::imaging::{Buffer, Picture, check_size, stretched_bytes};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PixelFormat {
    Mjpeg,
    Yuyv,
    Uyvy,
    Nv12,
    Yu12,
    Rgb,
    Bgr,
    Grey,
    /// Little-endian, as thermal cameras give it.
    Grey16,
}

impl FromStr for PixelFormat {
    type Err = String;

    /// Also by V4L2's, ffmpeg's and GStreamer's names.
    fn from_str(text: &str) -> Result<Self, String> {
        Ok(match text.trim().to_lowercase().as_str() {
            "mjpeg" | "mjpg" | "jpeg" => PixelFormat::Mjpeg,
            "yuyv" | "yuy2" | "yuyv422" => PixelFormat::Yuyv,
            "uyvy" | "uyvy422" => PixelFormat::Uyvy,
            "nv12" | "nm12" => PixelFormat::Nv12,
            "yu12" | "ym12" | "i420" | "yuv420" | "yuv420p" => PixelFormat::Yu12,
            "rgb" | "rgb3" | "rgb24" => PixelFormat::Rgb,
            "bgr" | "bgr3" | "bgr24" => PixelFormat::Bgr,
            "grey" | "gray" | "gray8" => PixelFormat::Grey,
            "grey16" | "gray16" | "gray16le" | "gray16_le" | "y16" => PixelFormat::Grey16,
            _ => return Err("give mjpeg, yuyv, uyvy, nv12, yu12, rgb, bgr, grey or grey16".into()),
        })
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Layout {
    pub format: PixelFormat,
    pub width: u32,
    pub height: u32,
    /// From one row's start to the next's, in the first plane.
    pub stride_bytes: u32,
    pub is_full_range: bool,
    /// Otherwise BT.601.
    pub is_bt709: bool,
}

impl Layout {
    pub fn new(
        format: PixelFormat,
        [width, height]: [u32; 2],
        stride_bytes: Option<u32>,
    ) -> Result<Self> {
        check_size(width.into(), height.into())?;
        let row_bytes = match format {
            PixelFormat::Mjpeg => 0,
            PixelFormat::Grey | PixelFormat::Nv12 | PixelFormat::Yu12 => width,
            PixelFormat::Yuyv | PixelFormat::Uyvy | PixelFormat::Grey16 => 2 * width,
            PixelFormat::Rgb | PixelFormat::Bgr => 3 * width,
        };
        let stride_bytes = stride_bytes.unwrap_or(row_bytes);
        ensure!(
            format == PixelFormat::Mjpeg || (row_bytes..=row_bytes + 4096).contains(&stride_bytes),
            "a row of {width} pixels takes {row_bytes} bytes, so its stride cannot be {stride_bytes}; correct `camera.stride`"
        );
        let shares_colour = matches!(
            format,
            PixelFormat::Nv12 | PixelFormat::Yu12 | PixelFormat::Yuyv | PixelFormat::Uyvy
        );
        ensure!(
            !shares_colour || (width | height | stride_bytes).is_multiple_of(2),
            "YUV needs an even width, height and stride; correct `camera.size`"
        );
        Ok(Layout { format, width, height, stride_bytes, is_full_range: false, is_bt709: false })
    }

    pub fn frame_bytes(&self) -> usize {
        let first_plane = self.stride_bytes as usize * self.height as usize;
        if matches!(self.format, PixelFormat::Nv12 | PixelFormat::Yu12) {
            first_plane / 2 * 3
        } else {
            first_plane
        }
    }

    pub fn picture(&self, bytes: &[u8]) -> Result<Picture> {
        let Layout { width, height, stride_bytes: stride, .. } = *self;
        let bytes =
            bytes.get(..self.frame_bytes()).context("the frame is cut short; check the cable")?;
        let (y_plane, colour) = bytes.split_at(stride as usize * height as usize);
        let range = if self.is_full_range { YuvRange::Full } else { YuvRange::Limited };
        let matrix =
            if self.is_bt709 { YuvStandardMatrix::Bt709 } else { YuvStandardMatrix::Bt601 };
        let packed = YuvPackedImage { yuy: bytes, yuy_stride: stride, width, height };
        let (mut picture, row) = (Buffer::stale(3 * width as usize * height as usize), 3 * width);
        match self.format {
            PixelFormat::Mjpeg => bail!("a JPEG has no layout"),
            PixelFormat::Yuyv => yuv::yuyv422_to_rgb(&packed, &mut picture, row, range, matrix)?,
            PixelFormat::Uyvy => yuv::uyvy422_to_rgb(&packed, &mut picture, row, range, matrix)?,
            PixelFormat::Nv12 => {
                let planes = YuvBiPlanarImage {
                    y_plane,
                    y_stride: stride,
                    uv_plane: colour,
                    uv_stride: stride,
                    width,
                    height,
                };
                yuv::yuv_nv12_to_rgb(
                    &planes,
                    &mut picture,
                    row,
                    range,
                    matrix,
                    YuvConversionMode::Balanced,
                )?
            }
            PixelFormat::Yu12 => {
                let ((u_plane, v_plane), half) = (colour.split_at(colour.len() / 2), stride / 2);
                let planes = YuvPlanarImage {
                    y_plane,
                    y_stride: stride,
                    u_plane,
                    u_stride: half,
                    v_plane,
                    v_stride: half,
                    width,
                    height,
                };
                yuv::yuv420_to_rgb(&planes, &mut picture, row, range, matrix)?
            }
            PixelFormat::Rgb => self.copy(bytes, &mut picture, |pixel: [u8; 3]| pixel),
            PixelFormat::Bgr => {
                self.copy(bytes, &mut picture, |[blue, green, red]| [red, green, blue])
            }
            PixelFormat::Grey => self.copy(bytes, &mut picture, |[level]| [level; 3]),
            PixelFormat::Grey16 => {
                return Ok(stretched_bytes([width, height], stride as usize, bytes).into());
            }
        }
        Ok(Picture::from_rgb([width, height], picture))
    }

    fn copy<const N: usize>(
        &self,
        bytes: &[u8],
        picture: &mut [u8],
        to_rgb: impl Fn([u8; N]) -> [u8; 3],
    ) {
        let rows = picture.as_chunks_mut().0.chunks_mut(self.width as usize);
        for (row, line) in rows.zip(bytes.chunks(self.stride_bytes as usize)) {
            row.iter_mut().zip(line.as_chunks().0).for_each(|(pixel, &raw)| *pixel = to_rgb(raw));
        }
    }
}
