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

/// Gives this computer's address on each network on which a phone or a controller could reach it.
pub fn network_addresses() -> Vec<std::net::IpAddr> {
    let all =
        if_addrs::get_if_addrs().unwrap_or_default().into_iter().map(|interface| interface.ip());
    all.filter(|host| host.is_ipv4() && !host.is_loopback()).collect()
}

/// What a service manager is told about a long run.
#[cfg_attr(windows, expect(dead_code, reason = "Windows has no service manager to tell"))]
pub enum ServiceNews<'a> {
    Started,
    Alive,
    Status(&'a str),
    Stopping,
}
