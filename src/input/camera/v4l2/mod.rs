//! A V4L2 camera, single or multi-planar, that is opened afresh after any failure.

mod calls;

use std::io::ErrorKind;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use v4l::FourCC;

use super::mjpeg::Splitter;
use super::settings::USUAL_SIZE_PX;
use super::{CameraSettings, Content, Exposure, FrameSource, Layout, Next, PATIENCE, PixelFormat};
use crate::domain::uptime_s;
use calls::Device;

/// Those that sarspot reads, best first. MJPEG is quickest over USB, and is recorded as it comes.
const FORMATS: [&[u8; 4]; 12] = [
    b"MJPG", b"JPEG", b"YUYV", b"UYVY", b"NV12", b"NM12", b"YU12", b"YM12", b"RGB3", b"BGR3",
    b"GREY", b"Y16 ",
];
const START_S: f64 = 8.0;
const STALL_S: f64 = 4.0;
/// A driver stamps the start or the end of the frame's readout.
const TIMING_ERROR_S: f64 = 0.05;

pub struct Camera {
    path: PathBuf,
    size_px: Option<[u32; 2]>,
    format: Option<PixelFormat>,
    delay_s: f64,
    running: Option<Running>,
}

struct Running {
    device: Device,
    layout: Layout,
    stalled_at_s: f64,
}

impl Camera {
    pub fn new(path: PathBuf, settings: &CameraSettings) -> Self {
        let (size_px, format, delay_s) =
            (settings.size_px, settings.format, settings.delay_s.unwrap_or(0.0));
        Camera { path, size_px, format, delay_s, running: None }
    }

    fn start(&self) -> Result<Running> {
        let mut device = Device::open(&self.path).map_err(|error| {
            let remedy = match error.kind() {
                ErrorKind::NotFound => "plug it in, or set `camera.source`",
                ErrorKind::PermissionDenied => "add this user to the group `video`",
                _ => "give a V4L2 capture device, as `v4l2-ctl --list-devices` shows",
            };
            anyhow::anyhow!("{error}; {remedy}")
        })?;
        let (code, format, size_px) = self.choose(&device)?;
        let granted =
            device.set_format(code, size_px).context("another program may be using it")?;
        // A driver answers with whatever it likes best instead.
        ensure!(
            granted.code == code && self.size_px.is_none_or(|wanted| wanted == granted.size_px),
            "it cannot capture {} at {}; set `camera.size` to one of: {}",
            FourCC::from(code),
            size_text(&size_px),
            device
                .sizes(code)
                .iter()
                .chain([&granted.size_px])
                .map(size_text)
                .collect::<Vec<_>>()
                .join(", ")
        );
        let layout = Layout::new(
            format,
            granted.size_px,
            Some(granted.stride_bytes).filter(|&stride| stride > 0),
        )?;
        let layout =
            Layout { is_full_range: granted.is_full_range, is_bt709: granted.is_bt709, ..layout };
        device.start()?;
        tracing::info!(
            "capturing {} at {} from {}",
            FourCC::from(code),
            size_text(&granted.size_px),
            self.path.display()
        );
        Ok(Running { device, layout, stalled_at_s: uptime_s() + START_S })
    }

    /// Without a size, the largest that is no larger than the usual one.
    fn choose(&self, device: &Device) -> Result<(u32, PixelFormat, [u32; 2])> {
        let (offered, area) =
            (device.formats(), |[width, height]: [u32; 2]| u64::from(width) * u64::from(height));
        let with_merit = |name: &&[u8; 4]| {
            let (code, format) =
                (u32::from_le_bytes(**name), str::from_utf8(*name).ok()?.parse().ok()?);
            (offered.contains(&code) && self.format.is_none_or(|wanted| wanted == format))
                .then_some(())?;
            let sizes = device.sizes(code);
            let usual = sizes
                .iter()
                .copied()
                .filter(|&size| area(size) <= area(USUAL_SIZE_PX))
                .max_by_key(|&size| area(size));
            let size_px = self.size_px.or(usual).unwrap_or(USUAL_SIZE_PX);
            let is_offered = sizes.is_empty() || sizes.contains(&size_px);
            let has_colour = !matches!(format, PixelFormat::Grey | PixelFormat::Grey16);
            Some(((is_offered, has_colour, area(size_px)), (code, format, size_px)))
        };
        let names = offered
            .iter()
            .map(|&code| FourCC::from(code).to_string())
            .collect::<Vec<_>>()
            .join(", ");
        let best = FORMATS.iter().rev().filter_map(with_merit).max_by_key(|(merit, _)| *merit);
        best.map(|(_, choice)| choice).with_context(|| {
            format!("it offers only {names}; change `camera.format`, or for a CSI camera set `camera.source` to rpicam or jetson")
        })
    }

    fn capture(&mut self) -> Result<Next> {
        let mut running = self.running.take().map_or_else(|| self.start(), Ok)?;
        let next = match running.device.take(PATIENCE).context("it failed or was unplugged")? {
            None if uptime_s() > running.stalled_at_s => bail!("it has stalled; check its cable"),
            None => Next::NotYet,
            Some(taken) => {
                running.stalled_at_s = uptime_s() + STALL_S;
                let content = match running.layout.format {
                    _ if taken.is_spoilt => Content::Spoilt,
                    // Some drivers count the whole buffer as used.
                    PixelFormat::Mjpeg => Content::Jpeg(
                        Splitter::default()
                            .push(&taken.bytes)
                            .into_iter()
                            .next()
                            .unwrap_or_else(|| taken.bytes.to_vec()),
                    ),
                    _ => Content::Raw(running.layout, taken.bytes),
                };
                let captured_s = uptime_s() - taken.age_s - self.delay_s;
                Next::Frame(Exposure {
                    content,
                    captured_s,
                    timing_error_s: TIMING_ERROR_S.max(self.delay_s),
                })
            }
        };
        self.running = Some(running);
        Ok(next)
    }
}

impl FrameSource for Camera {
    fn next(&mut self) -> Result<Next> {
        self.capture().with_context(|| format!("cannot use the camera {}", self.path.display()))
    }
}

fn size_text([width, height]: &[u32; 2]) -> String {
    format!("{width}x{height}")
}
