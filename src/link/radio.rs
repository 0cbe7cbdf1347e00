//! A connection on a thread of its own, so that opening or writing to it holds nothing else up.

use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender, bounded};
use parking_lot::Mutex;

use super::connection::Connection;
use crate::domain::uptime_s;
use crate::input::packet::{Packet, Parser};

/// Each read is up to 8 kB. When the queue is full, the system's own buffer takes over.
const QUEUED_READS: usize = 256;
const REOPEN_PERIOD: Duration = Duration::from_millis(200);

/// The thread ends when this is dropped.
pub struct Radio {
    incoming: Receiver<(f64, Vec<u8>)>,
    shared: Arc<Mutex<Shared>>,
    parser: Parser,
    thread: Option<JoinHandle<()>>,
}

struct Shared {
    /// A packet stays here until the link has taken it, so a link that breaks loses none.
    outgoing: Option<Vec<u8>>,
    trouble: Option<String>,
}

fn carry(mut connection: Connection, shared: &Arc<Mutex<Shared>>, heard: &Sender<(f64, Vec<u8>)>) {
    let (mut buffer, mut has_failed) = ([0; 8192], false);
    // The radio holds the only other reference.
    while Arc::strong_count(shared) > 1 {
        // Reading is how a peer's leaving shows before a write is lost to it. After a failed write
        // it would only make the link look sound again.
        if !has_failed || connection.is_open() {
            match connection.receive(&mut buffer) {
                None | Some(0) => {}
                Some(length) => _ = heard.send((uptime_s(), buffer[..length].to_vec())),
            }
        }
        let outgoing = shared.lock().outgoing.clone();
        if let Some(packet) = outgoing {
            has_failed = !connection.send(&packet);
            shared.lock().outgoing.take_if(|_| !has_failed);
        }
        shared.lock().trouble = connection.trouble().map(str::to_owned);
        if connection.trouble().is_some() {
            thread::sleep(REOPEN_PERIOD);
        }
    }
}

impl Radio {
    pub fn start(connection: Connection) -> Self {
        let trouble = Some("the link is not open yet".to_owned());
        let shared = Arc::new(Mutex::new(Shared { outgoing: None, trouble }));
        let ((heard, incoming), for_thread) = (bounded(QUEUED_READS), shared.clone());
        let thread = Some(thread::spawn(move || carry(connection, &for_thread, &heard)));
        Radio { incoming, shared, parser: Parser::default(), thread }
    }

    /// Gives a radio without a thread, and a function that does one turn of that thread's work. The
    /// function takes what is heard and whether the link is up, and gives the packet that was sent.
    #[cfg(test)]
    pub fn by_hand() -> (Self, impl FnMut(Vec<u8>, bool) -> Option<Vec<u8>> + Send) {
        let shared = Arc::new(Mutex::new(Shared { outgoing: None, trouble: None }));
        let ((heard, incoming), for_thread) = (bounded(QUEUED_READS), shared.clone());
        let carry = move |bytes, is_up: bool| {
            _ = heard.try_send((uptime_s(), bytes));
            for_thread.lock().trouble = (!is_up).then(|| "the link is down".to_owned());
            for_thread.lock().outgoing.take_if(|_| is_up)
        };
        (Radio { incoming, shared, parser: Parser::default(), thread: None }, carry)
    }

    /// Says why the link is down, if it is.
    pub fn trouble(&self) -> Option<String> {
        self.shared.lock().trouble.clone()
    }

    /// Says whether the link has taken every packet that it was given.
    pub fn is_idle(&self) -> bool {
        self.shared.lock().outgoing.is_none()
    }

    /// Calls `choose` only if a packet could go at once, so nothing is spent on a dead link.
    pub fn send(&self, choose: impl FnOnce() -> Option<Vec<u8>>) {
        if self.is_idle() && self.trouble().is_none() {
            let packet = choose();
            self.shared.lock().outgoing = packet;
        }
    }

    /// Waits for the connection to close, since ending the program first can discard its last packets.
    pub fn close(self) {
        let is_up = self.trouble().is_none();
        drop((self.incoming, self.shared));
        if let Some(thread) = self.thread.filter(|_| is_up) {
            _ = thread.join();
        }
    }

    /// Waits a moment, and hands on each sound packet with the time at which it came.
    pub fn receive(&mut self, mut take: impl FnMut(f64, Packet)) {
        let first = self.incoming.recv_timeout(Duration::from_millis(10)).ok();
        for (heard_s, bytes) in first.into_iter().chain(self.incoming.try_iter().take(QUEUED_READS))
        {
            self.parser.push(&bytes, |packet| take(heard_s, packet));
        }
    }
}
