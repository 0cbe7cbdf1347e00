//! Linux and macOS.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Child;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::{env, fs, io};

use memmap2::MmapMut;
use rustix::process::{Pid, Signal, kill_process};
use sd_notify::NotifyState;
use signal_hook::consts::{SIGINT, SIGTERM};

use super::ServiceNews;

const IS_MAC: bool = cfg!(target_os = "macos");

pub const HOW_TO_GET_FFMPEG: &str =
    "install them with `sudo apt install ffmpeg`, or `brew install ffmpeg` on a Mac";
/// This is ffmpeg's name for the way to read a capture stick.
pub const CAPTURE_FORMAT: &str = if IS_MAC { "avfoundation" } else { "v4l2" };

/// Gives ffmpeg's name for the device that the user named.
pub fn capture_input(name: &str) -> String {
    name.to_owned()
}

/// Has Ctrl-C or SIGTERM set the flag, and no longer end the program.
pub fn set_when_stopped(stop: Arc<AtomicBool>) -> io::Result<()> {
    [SIGTERM, SIGINT]
        .into_iter()
        .try_for_each(|signal| signal_hook::flag::register(signal, stop.clone()).map(drop))
}

/// Gives false if the program could not be asked, and so can only be killed.
pub fn ask_to_end(process: &Child) -> bool {
    kill_process(Pid::from_child(process), Signal::INT).is_ok()
}

pub fn path_from_bytes(bytes: &[u8]) -> PathBuf {
    OsStr::from_bytes(bytes).into()
}

/// Gives a folder's absolute path, in a form that a C library can open files below.
pub fn path_for_library(folder: &Path) -> io::Result<PathBuf> {
    std::path::absolute(folder)
}

/// Gives an absolute path without `.` or `..`, so that each folder in it has its name.
pub fn real_path(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize()
}

/// Lets a pipe hold as much as Linux allows any user, which is 16 times the usual. Without a path, it is standard output.
pub fn widen_pipe(_path: Option<&Path>) {
    #[cfg(target_os = "linux")]
    {
        use rustix::pipe::fcntl_setpipe_size;
        const MOST_BYTES: usize = 1 << 20;
        // A named pipe that is opened both ways waits for nobody.
        let _ = match _path.map(|path| fs::File::options().read(true).write(true).open(path)) {
            Some(opened) => opened.map(|pipe| fcntl_setpipe_size(pipe, MOST_BYTES)),
            None => Ok(fcntl_setpipe_size(io::stdout(), MOST_BYTES)),
        };
    }
}

/// Lets go of the pages of one of the program's own constants. They are read again if it is used.
#[cfg_attr(target_os = "linux", expect(unsafe_code))]
pub fn release_pages(_constant: &'static [u8]) {
    #[cfg(target_os = "linux")]
    {
        use rustix::mm::{Advice, madvise};
        let page_bytes = rustix::param::page_size();
        let aligned = _constant.get(_constant.as_ptr().align_offset(page_bytes)..).unwrap_or(&[]);
        let whole_bytes = aligned.len() / page_bytes * page_bytes;
        // SAFETY: These whole pages are mapped from the program's file, which still holds the same bytes.
        _ = unsafe {
            madvise(aligned.as_ptr().cast_mut().cast(), whole_bytes, Advice::LinuxDontNeed)
        };
    }
}

/// Gives the board's name, or else the processor's.
pub fn hardware_name() -> Option<String> {
    let board = fs::read_to_string("/proc/device-tree/model");
    board.map(|name| name.trim_end_matches('\0').to_owned()).ok().or_else(|| {
        let facts = fs::read_to_string("/proc/cpuinfo").ok()?;
        let line = facts.lines().find(|line| line.starts_with("model name"))?;
        Some(line.split_once(':')?.1.trim().to_owned())
    })
}

pub fn prefer_huge_pages(_pages: &MmapMut) {
    #[cfg(target_os = "linux")]
    let _ = _pages.advise(memmap2::Advice::HugePage);
}

/// A script in a terminal has that terminal even if its output goes elsewhere. A service has no display.
pub fn is_started_from_desktop() -> bool {
    let has_display = ["DISPLAY", "WAYLAND_DISPLAY"].iter().any(|name| env::var_os(name).is_some());
    has_display && fs::File::open("/dev/tty").is_err()
}

/// Lists where cards and other disks are mounted.
pub fn drives() -> Vec<PathBuf> {
    let user = env::var_os("USER").unwrap_or_default();
    let of_user = ["/media", "/run/media"].map(|folder| Path::new(folder).join(&user));
    let parents = of_user.into_iter().chain(["/mnt", "/Volumes"].map(PathBuf::from));
    let mounts = parents.flat_map(fs::read_dir).flatten().flatten().map(|entry| entry.path());
    mounts.filter(|path| path.is_dir()).chain(["/".into()]).collect()
}

/// Outside a systemd service, it does nothing.
pub fn tell_service_manager(news: ServiceNews) -> io::Result<()> {
    sd_notify::notify(&[match news {
        ServiceNews::Started => NotifyState::Ready,
        ServiceNews::Alive => NotifyState::Watchdog,
        ServiceNews::Status(words) => NotifyState::Status(words),
        ServiceNews::Stopping => NotifyState::Stopping,
    }])
}
