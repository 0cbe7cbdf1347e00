//! A transport that is opened again whenever it fails.

use std::io::{self, ErrorKind};

use super::transport::{self, Transport};
use super::url::LinkUrl;

pub type Opener = Box<dyn FnMut() -> io::Result<Box<dyn Transport>> + Send>;

pub struct Connection {
    name: String,
    open: Opener,
    transport: Option<Box<dyn Transport>>,
    trouble: Option<String>,
}

impl Connection {
    pub fn to(url: &LinkUrl) -> Self {
        let address = url.clone();
        Self::new(url.to_string(), Box::new(move || transport::open(&address)))
    }

    pub fn new(name: String, open: Opener) -> Self {
        Connection { name, open, transport: None, trouble: None }
    }

    /// Why the link is down, if it was when last used.
    pub fn trouble(&self) -> Option<&str> {
        self.trouble.as_deref()
    }

    pub fn is_open(&self) -> bool {
        self.transport.is_some()
    }

    /// Gives false if the packet did not go.
    pub fn send(&mut self, packet: &[u8]) -> bool {
        self.attempt(|transport| transport.send(packet)).is_some()
    }

    /// `None` while the link is down. Otherwise it waits a moment, and gives the length read.
    pub fn receive(&mut self, buffer: &mut [u8]) -> Option<usize> {
        self.attempt(|transport| transport.receive(buffer))
    }

    fn attempt<T>(&mut self, work: impl FnOnce(&mut dyn Transport) -> io::Result<T>) -> Option<T> {
        let outcome = match &mut self.transport {
            Some(transport) => work(transport.as_mut()),
            closed => (self.open)().and_then(|transport| work(closed.insert(transport).as_mut())),
        };
        let (name, was_down) = (&self.name, self.trouble.is_some());
        self.trouble = outcome
            .as_ref()
            .err()
            .map(|error| format!("link {name} is down, so alerts wait for it: {error}"));
        match &self.trouble {
            Some(trouble) if !was_down => tracing::warn!("{trouble}"),
            None if was_down => tracing::info!("link {name} is up"),
            _ => {}
        }
        if outcome.as_ref().is_err_and(|error| error.kind() != ErrorKind::WouldBlock) {
            self.transport = None;
        }
        outcome.ok()
    }
}
