//! Command lines that turn a camera into MJPEG on standard output.
//!
//! MJPEG finds its place again after lost bytes, hides padded rows, and is recorded as it comes.

use std::path::Path;
use std::process::Command;

use anyhow::Result;

use crate::input::footage::{ffmpeg, require_ffmpeg};

/// A Raspberry Pi's CSI camera. The sport mode prefers short exposures, and `tuning` caps them.
///
/// Left alone, a lens with a motor would hunt for focus. Other lenses ignore the two focus options.
pub fn rpicam([width, height]: [u32; 2], fps: u32, tuning: Option<&Path>) -> Command {
    // The sensor mode nearest to either of these sizes has the whole width of every Pi camera.
    let is_small = width <= 1640 && height <= 1232;
    let mode = if is_small {
        "1640:1232".to_owned()
    } else {
        format!("{}:{}", width.max(3280), height.max(2464))
    };
    let options = format!(
        "--timeout 0 --nopreview --verbose 0 --flush --codec mjpeg --quality 90 --exposure sport \
         --mode {mode} --autofocus-mode manual --lens-position 0 \
         --width {width} --height {height} --framerate {fps} --output -"
    );
    let mut command = with_options("rpicam-vid", &options);
    if let Some(tuning) = tuning {
        command.arg("--tuning-file").arg(tuning);
    }
    command
}

/// A Jetson's CSI camera, through its hardware encoder.
///
/// Most of an IMX219's modes are crops, so it is read whole, and a wider size loses only rows.
pub fn jetson([width, height]: [u32; 2], fps: u32, exposure_us: u32, is_imx219: bool) -> Command {
    // Argus refuses a range that starts lower, whatever the sensor can do.
    const SHORTEST_NS: u32 = 34_000;
    let (mode, read_height) = match is_imx219 {
        true => ("sensor-mode=0", height.max(width * 3 / 8 * 2)),
        false => ("", height),
    };
    let top = (read_height - height) / 4 * 2;
    let crop = if top > 0 {
        format!("left=0 right={width} top={top} bottom={}", top + height)
    } else {
        String::new()
    };
    let mut command = with_options("gst-launch-1.0", &format!("-q nvarguscamerasrc {mode}"));
    command.arg(format!("exposuretimerange={SHORTEST_NS} {}", 1000 * exposure_us));
    let rest = format!(
        "! video/x-raw(memory:NVMM),width={width},height={read_height},framerate={fps}/1 \
         ! nvvidconv {crop} ! video/x-raw(memory:NVMM),format=I420,width={width},height={height} \
         ! nvjpegenc quality=90 ! fdsink fd=1"
    );
    command.args(rest.split_whitespace());
    command
}

fn with_options(program: &str, options: &str) -> Command {
    let mut command = Command::new(program);
    command.args(options.split_whitespace());
    command
}

/// RTSP goes over TCP, where a frame is not smeared by a lost packet. Threads would each delay a frame.
pub fn stream(url: &str, fps: u32) -> Result<Command> {
    let mut command = ffmpeg("error");
    if url.to_lowercase().starts_with("rtsp") {
        command.args(["-rtsp_transport", "tcp"]);
    }
    let paced = format!("select='isnan(prev_selected_t)+gte(abs(t-prev_selected_t),0.99/{fps})'");
    command.args([
        "-fflags",
        "nobuffer",
        "-flags",
        "low_delay",
        "-analyzeduration",
        "1000000",
        "-i",
        url,
    ]);
    command.args([
        "-an",
        "-vf",
        &paced,
        require_ffmpeg()?.frame_rate_option,
        "passthrough",
        "-pix_fmt",
        "yuvj420p",
    ]);
    command.args(["-threads", "1", "-q:v", "2", "-flush_packets", "1", "-f", "mjpeg", "-"]);
    Ok(command)
}
