//! Windows. unix.rs says what each function is for.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Child;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use memmap2::MmapMut;
use windows_sys::Win32::System::Console::GetConsoleProcessList;

use super::ServiceNews;

/// This leaves room for a file's name within the 260 characters of an ordinary path.
const LONGEST_PLAIN_PATH: usize = 200;

pub const HOW_TO_GET_FFMPEG: &str = "run `winget install Gyan.FFmpeg` and start sarspot again, or copy \
    ffmpeg.exe and ffprobe.exe from ffmpeg.org's Windows download into the folder of sarspot.exe";
pub const CAPTURE_FORMAT: &str = "dshow";

pub fn capture_input(name: &str) -> String {
    format!("video={name}")
}

pub fn set_when_stopped(stop: Arc<AtomicBool>) -> io::Result<()> {
    ctrlc::set_handler(move || stop.store(true, Ordering::Relaxed)).map_err(io::Error::other)
}

/// Ctrl-C can only be sent to every program on the console.
pub fn ask_to_end(_: &Child) -> bool {
    false
}

pub fn path_from_bytes(bytes: &[u8]) -> PathBuf {
    String::from_utf8_lossy(bytes).into_owned().into()
}

/// The standard library lifts the limit on a path's length with a prefix, which C libraries need too.
pub fn path_for_library(folder: &Path) -> io::Result<PathBuf> {
    let whole = std::path::absolute(folder)?;
    let long =
        whole.to_str().filter(|text| text.len() > LONGEST_PLAIN_PATH && !text.starts_with(r"\\?\"));
    let prefixed = long.map(|text| match text.strip_prefix(r"\\") {
        Some(share) => format!(r"\\?\UNC\{share}"),
        None => format!(r"\\?\{text}"),
    });
    Ok(prefixed.map_or(whole, PathBuf::from))
}

/// Some drives cannot give a canonical path.
pub fn real_path(path: &Path) -> io::Result<PathBuf> {
    std::path::absolute(path)
}

pub fn widen_pipe(_: Option<&Path>) {}

pub fn release_pages(_: &'static [u8]) {}

pub fn hardware_name() -> Option<String> {
    std::env::var("PROCESSOR_IDENTIFIER").ok()
}

pub fn prefer_huge_pages(_: &MmapMut) {}

/// Explorer gives a program a console of its own, while a shell shares its console.
#[expect(unsafe_code, reason = "the standard library cannot ask the console device who uses it")]
pub fn is_started_from_desktop() -> bool {
    let mut processes = [0; 2];
    // SAFETY: The call writes at most as many ids as it is told that there is room for.
    unsafe { GetConsoleProcessList(processes.as_mut_ptr(), processes.len() as u32) == 1 }
}

pub fn drives() -> Vec<PathBuf> {
    let roots = ('A'..='Z').map(|letter| PathBuf::from(format!("{letter}:\\")));
    roots.filter(|root| root.is_dir()).collect()
}

pub fn tell_service_manager(_: ServiceNews) -> io::Result<()> {
    Ok(())
}
