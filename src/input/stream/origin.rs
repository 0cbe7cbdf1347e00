//! Where a live video comes from, as the user writes it.

use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::str::FromStr;

use crate::input::footage::{ffmpeg, input};
use crate::system::{CAPTURE_FORMAT, capture_input};

const RTMP_PORT: u16 = 1935;
const FETCHED_SCHEMES: [&str; 7] = ["rtsp", "rtsps", "udp", "tcp", "srt", "http", "https"];

#[derive(Clone, Debug, PartialEq)]
pub enum Origin {
    /// A controller sends RTMP here. The path, such as `live/drone`, ends with the stream's key.
    Pushed {
        address: SocketAddr,
        /// This has only its first part, such as `live`, until a key is made up for it.
        path: String,
    },
    Fetched(String),
    /// The name is empty if the user has yet to choose a device.
    Capture(String),
    File(PathBuf),
}

/// Leaves out empty parts, since apps split an address into a server and a key in different places.
pub fn tidy_path(path: &str) -> String {
    let parts = path.split('/').filter_map(|part| part.split('?').next().map(str::trim));
    parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("/")
}

impl FromStr for Origin {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (kind, rest) = text.trim().split_once(':').unwrap_or((text.trim(), ""));
        Ok(match (kind.to_lowercase().as_str(), rest.strip_prefix("//")) {
            ("rtmp", Some(rest)) => {
                let (host, path) = rest.split_once('/').unwrap_or((rest, ""));
                let (host, path) =
                    (host.to_lowercase().replace("localhost", "127.0.0.1"), tidy_path(path));
                let alone = |_| {
                    host.trim_matches(['[', ']'])
                        .parse()
                        .map(|host: IpAddr| (host, RTMP_PORT).into())
                };
                let address = (host.parse().or_else(alone).ok()).ok_or(
                    "give an address of this computer in numbers, like rtmp://0.0.0.0:1935/live",
                )?;
                // Anyone could guess a key that stands in for one in a manual.
                let path = path.strip_suffix("/KEY").unwrap_or(if path.is_empty() {
                    "live"
                } else {
                    &path
                });
                Origin::Pushed { address, path: path.to_owned() }
            }
            (scheme, Some(rest)) if FETCHED_SCHEMES.contains(&scheme) => {
                Origin::Fetched(format!("{scheme}://{rest}"))
            }
            // One letter is a drive on Windows.
            (scheme, Some(_)) if scheme.len() > 1 => {
                return Err(
                    "an address must start with rtmp, rtsp, rtsps, udp, tcp, srt, http or https",
                );
            }
            ("capture", _) => Origin::Capture(rest.trim().to_owned()),
            _ if text.starts_with("/dev/") && !text.starts_with("/dev/shm/") => {
                Origin::Capture(text.to_owned())
            }
            _ => Origin::File(text.into()),
        })
    }
}

impl Origin {
    /// Gives the path that still needs a key, if the user gave none.
    pub fn path_without_key(&mut self) -> Option<&mut String> {
        match self {
            Origin::Pushed { path, .. } if !path.contains('/') => Some(path),
            _ => None,
        }
    }

    /// These are guesses at the time from an exposure until its frame is here.
    pub fn usual_delay_s(&self) -> f64 {
        match self {
            Origin::Pushed { .. } => 1.0,
            Origin::Fetched(_) | Origin::Capture(_) => 0.5,
            Origin::File(_) => 0.0,
        }
    }

    /// Left alone, ffmpeg studies a stream for five seconds before it gives the first frame.
    pub(super) fn add_input(
        &self,
        command: &mut Command,
        size_px: Option<[u32; 2]>,
        fed_format: &str,
    ) {
        let options = |text: &'static str| text.split(' ');
        match self {
            Origin::Pushed { .. } => command
                .args(options("-fpsprobesize 0 -probesize 32 -analyzeduration 1"))
                .args(["-f", fed_format, "-i", "pipe:0"])
                .stdin(Stdio::piped()),
            // Over TCP, no frame is smeared by a lost packet.
            Origin::Fetched(url) if url.starts_with("rtsp") => command
                .args(options("-rtsp_transport tcp -allowed_media_types video -fpsprobesize 0 -i"))
                .arg(url),
            Origin::Fetched(url) => command.args(options("-analyzeduration 2000000 -i")).arg(url),
            Origin::Capture(name) => {
                if let Some([width, height]) = size_px {
                    command.args(["-video_size", &format!("{width}x{height}")]);
                }
                command.args([
                    "-rtbufsize",
                    "64M",
                    "-f",
                    CAPTURE_FORMAT,
                    "-i",
                    &capture_input(name),
                ])
            }
            Origin::File(path) => command.arg("-re").args(input(path)),
        };
    }
}

/// Gives ffmpeg's own list of this computer's capture devices.
pub fn list_capture_devices() -> anyhow::Result<String> {
    let listed = ffmpeg("error").args(["-sources", CAPTURE_FORMAT]).output()?.stdout;
    Ok(String::from_utf8_lossy(&listed).trim().to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_way_of_typing_a_source_gives_the_same_one_or_a_refusal() {
        let pushed =
            Origin::Pushed { address: ([127, 0, 0, 1], 1935).into(), path: "live/Key".into() };
        for text in ["rtmp://127.0.0.1:1935/live/Key", " RTMP://LocalHost/live//Key/ "] {
            assert_eq!(text.parse(), Ok(pushed.clone()));
        }
        assert_eq!(
            "RTSP://a:b@cam/Main".parse(),
            Ok(Origin::Fetched("rtsp://a:b@cam/Main".into()))
        );
        assert_eq!("Capture: USB Video".parse(), Ok(Origin::Capture("USB Video".into())));
        assert_eq!(r"E:\DCIM\a.mp4".parse(), Ok(Origin::File(r"E:\DCIM\a.mp4".into())));
        for text in ["rtmp://laptop/live/key", "concat://a|b"] {
            assert!(text.parse::<Origin>().is_err(), "{text}");
        }
    }
}
