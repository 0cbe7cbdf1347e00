//! Turns what the user called the camera into a source of frames.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::folder::Folder;
use super::pipe::{Framing, Pipe, Program};
use super::settings::{CameraSettings, USUAL_SIZE_PX};
use super::{FrameSource, csi, programs};
use crate::input::footage::{Source, list_sources};

/// Enough that the newest frame is fresh, and few enough to cost little.
const PROGRAM_FPS: u32 = 5;
const PIPE_DELAY_S: f64 = 0.15;
const STREAM_DELAY_S: f64 = 0.5;

/// It fails only for what cannot come right by waiting. `is_wanted` picks among a folder's photos.
pub fn open(
    settings: &CameraSettings,
    is_own_output: impl Fn(&Path) -> bool,
    is_wanted: impl Fn(&Source) -> bool,
) -> Result<Box<dyn FrameSource>> {
    let (source, size_px) = (settings.source.as_str(), settings.size_px.unwrap_or(USUAL_SIZE_PX));
    let fps = PROGRAM_FPS.max(settings.fps.unwrap_or(0.0).ceil() as u32);
    let mjpeg = Framing { layout: None, delay_s: delay_s(settings) };
    let as_set = || anyhow::Ok(Framing { layout: settings.raw_layout()?, ..mjpeg });
    Ok(match source.to_lowercase().as_str() {
        "-" => Box::new(Pipe::new(std::io::stdin(), as_set()?)),
        "rpicam" => {
            // It makes its JPEGs on the CPU, so few are asked for that would not be searched.
            let enough = settings
                .fps
                .map_or(fps, |wanted| (wanted.ceil() as u32).saturating_add(1).min(fps));
            let warn = |error: &anyhow::Error| {
                tracing::warn!(
                    "the camera's exposure is not capped, so dim frames may blur: {error:#}"
                )
            };
            let tuning = csi::capped_tuning(settings.longest_exposure_us()).inspect_err(warn).ok();
            let command = programs::rpicam(size_px, enough, tuning.as_deref());
            Box::new(Program::new(command, mjpeg).keeping(tuning))
        }
        "jetson" => {
            let (exposure_us, is_imx219) =
                (settings.longest_exposure_us(), csi::is_jetson_with_imx219());
            Box::new(Program::new(programs::jetson(size_px, fps, exposure_us, is_imx219), mjpeg))
        }
        "command" => {
            let (program, arguments) = settings
                .command
                .split_first()
                .context("the source `command` needs `camera.command` in the config")?;
            let mut command = Command::new(program);
            command.args(arguments);
            Box::new(Program::new(command, as_set()?))
        }
        _ if settings.is_stream() => Box::new(Program::new(programs::stream(source, fps)?, mjpeg)),
        _ if is_device(Path::new(source)) => device(source.into(), settings)?,
        _ => {
            let listing = list_sources(&[source.into()], is_own_output).context(
                "a source is a V4L2 device, `-`, `rpicam`, `jetson`, `command`, a stream's URL or a folder of photos",
            )?;
            let mut photos = listing.sources;
            if let Some(video) = photos.iter().find(|source| source.is_video()) {
                tracing::warn!(
                    "videos such as {:?} are NOT SEARCHED here; use `sarspot scan`",
                    video.name
                );
            }
            photos.retain(|source| !source.is_video());
            ensure!(!photos.is_empty(), "{source} holds no photos");
            let all = photos.len();
            photos.retain(is_wanted);
            if photos.len() < all {
                tracing::info!(
                    "{} of the {all} photos were searched before, and are passed over",
                    all - photos.len()
                );
            }
            Box::new(Folder(photos.into_iter()))
        }
    })
}

/// Gives what the source takes off the time at which each frame comes. A driver knows that time itself.
pub fn delay_s(settings: &CameraSettings) -> f64 {
    settings.delay_s.unwrap_or(match () {
        _ if settings.is_stream() => STREAM_DELAY_S,
        _ if is_path(&settings.source) => 0.0,
        _ => PIPE_DELAY_S,
    })
}

/// Whether a source is a device or a folder.
pub fn is_path(source: &str) -> bool {
    !source.contains("://")
        && !["-", "rpicam", "jetson", "command"].contains(&source.to_lowercase().as_str())
}

/// One that is not plugged in yet counts too.
fn is_device(path: &Path) -> bool {
    path.metadata().map_or(path.starts_with("/dev"), |found| !found.is_dir() && !found.is_file())
}

#[cfg(target_os = "linux")]
fn device(path: PathBuf, settings: &CameraSettings) -> Result<Box<dyn FrameSource>> {
    Ok(Box::new(super::v4l2::Camera::new(path, settings)))
}

#[cfg(not(target_os = "linux"))]
fn device(_: PathBuf, _: &CameraSettings) -> Result<Box<dyn FrameSource>> {
    anyhow::bail!("V4L2 needs Linux; pipe the camera in as MJPEG instead")
}
