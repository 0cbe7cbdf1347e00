//! Where live frames come from: flags, or the `[camera]` table.

use serde::Deserialize;

use super::ranges::{CameraFps, DelayMs, SpeedMPerS};
use super::values::as_flag;
use crate::input::camera::{CameraSettings, FrameSize, PixelFormat};

#[derive(Clone, Debug, Default, Deserialize, clap::Args)]
#[serde(default, deny_unknown_fields)]
#[command(next_help_heading = "Camera")]
pub struct CameraConfig {
    /// A V4L2 device, rpicam, jetson, a stream's URL, - for a pipe, or a folder [default: /dev/video0]
    #[arg(long)]
    pub source: Option<String>,
    #[arg(skip)]
    command: Vec<String>,
    /// The most frames to search in a second [default: all that the CPU can; 1 for a folder]
    #[arg(long, value_name = "F")]
    #[serde(deserialize_with = "as_flag")]
    fps: Option<CameraFps>,
    /// The frames' size [default: up to 1920x1080]
    #[arg(long, value_name = "WxH")]
    #[serde(deserialize_with = "as_flag")]
    size: Option<FrameSize>,
    /// mjpeg, yuyv, uyvy, nv12, yu12, rgb, bgr, grey or grey16 [default: a device's best; mjpeg on a pipe]
    #[arg(long)]
    #[serde(deserialize_with = "as_flag")]
    format: Option<PixelFormat>,
    /// The bytes from one row to the next, for a raw pipe with padded rows
    #[arg(long, value_name = "BYTES")]
    stride: Option<u32>,
    /// From the exposure until the frame is here [default: measured in flight]
    #[arg(long, value_name = "MS")]
    #[serde(deserialize_with = "as_flag")]
    delay_ms: Option<DelayMs>,
    /// The search speed in metres a second, by which a CSI camera's exposure is capped [default: 10]
    #[arg(long = "speed", value_name = "M/S")]
    #[serde(deserialize_with = "as_flag")]
    speed_m_per_s: Option<SpeedMPerS>,
}

impl CameraConfig {
    /// These, with `file`'s for whatever they leave open.
    pub fn or(&self, file: &CameraConfig) -> CameraSettings {
        CameraSettings {
            source: self.source.clone().or(file.source.clone()).unwrap_or("/dev/video0".into()),
            command: file.command.clone(),
            fps: self.fps.or(file.fps).map(|fps| fps.0),
            size_px: self.size.or(file.size).map(|size| size.0),
            format: self.format.or(file.format),
            stride_bytes: self.stride.or(file.stride),
            delay_s: self.delay_ms.or(file.delay_ms).map(|delay| delay.0 / 1e3),
            speed_m_per_s: self.speed_m_per_s.or(file.speed_m_per_s).map(|speed| speed.0),
        }
    }
}
