//! Command lines that turn a camera into MJPEG on standard output.
//!
//! MJPEG finds its place again after lost bytes, hides padded rows, and is recorded as it comes.

use std::process::Command;

use anyhow::Result;

use crate::input::footage::{ffmpeg, require_ffmpeg};

/// A Raspberry Pi's CSI camera. The sport mode keeps exposures short, against blur.
///
/// Left alone, a lens with a motor would hunt for focus. Other lenses ignore the two focus options.
pub fn rpicam([width, height]: [u32; 2], fps: u32) -> Command {
    let options = format!(
        "--timeout 0 --nopreview --verbose 0 --flush --codec mjpeg --quality 90 --exposure sport \
         --autofocus-mode manual --lens-position 0 \
         --width {width} --height {height} --framerate {fps} --output -"
    );
    with_options("rpicam-vid", &options)
}

/// A Jetson's CSI camera, through its hardware encoder.
pub fn jetson([width, height]: [u32; 2], fps: u32) -> Command {
    let options = format!(
        "-q nvarguscamerasrc ! video/x-raw(memory:NVMM),width={width},height={height},framerate={fps}/1 \
         ! nvvidconv ! video/x-raw(memory:NVMM),format=I420 ! nvjpegenc quality=90 ! fdsink fd=1"
    );
    with_options("gst-launch-1.0", &options)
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
    command.args(["-an", "-vf", &paced, require_ffmpeg()?, "passthrough", "-pix_fmt", "yuvj420p"]);
    command.args(["-threads", "1", "-q:v", "2", "-flush_packets", "1", "-f", "mjpeg", "-"]);
    Ok(command)
}
