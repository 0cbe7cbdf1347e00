//! All that differs between Unix and Windows, apart from the V4L2 camera and the CPU's features.
//!
//! Both files offer the same functions. This folder imports no other.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;

/// What a service manager is told about a long run.
#[cfg_attr(windows, expect(dead_code, reason = "Windows has no service manager to tell"))]
pub enum ServiceNews<'a> {
    Started,
    Alive,
    Status(&'a str),
    Stopping,
}
