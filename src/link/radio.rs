//! A connection on a thread of its own, so that opening or writing to it holds nothing else up.

use std::sync::Arc;
use std::thread;
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender, TryRecvError, bounded};
use parking_lot::Mutex;

use super::connection::Connection;
use crate::domain::uptime_s;
use crate::input::packet::{Packet, Parser};

/// Reads of up to 8 kB. When it is full, the system's own buffer takes over.
const QUEUED_READS: usize = 256;
const REOPEN_PERIOD: Duration = Duration::from_millis(200);

/// The thread ends when this is dropped.
pub struct Radio {
    outgoing: Sender<Vec<u8>>,
    incoming: Receiver<(f64, Vec<u8>)>,
    trouble: Arc<Mutex<Option<String>>>,
    parser: Parser,
}

impl Radio {
    pub fn start(mut connection: Connection) -> Self {
        let ((outgoing, to_send), (heard, incoming)) =
            (bounded::<Vec<u8>>(1), bounded(QUEUED_READS));
        let trouble = Arc::new(Mutex::new(Some("the link is not open yet".to_owned())));
        let shared = trouble.clone();
        thread::spawn(move || {
            let mut buffer = [0; 8192];
            loop {
                let read = connection.receive(&mut buffer);
                *shared.lock() = connection.trouble().map(str::to_owned);
                match read {
                    None => thread::sleep(REOPEN_PERIOD),
                    Some(0) => {}
                    Some(length) => _ = heard.send((uptime_s(), buffer[..length].to_vec())),
                }
                match to_send.try_recv() {
                    Ok(packet) => _ = connection.send(&packet),
                    Err(TryRecvError::Empty) => {}
                    Err(TryRecvError::Disconnected) => return,
                }
            }
        });
        Radio { outgoing, incoming, trouble, parser: Parser::default() }
    }

    /// Why the link is down.
    pub fn trouble(&self) -> Option<String> {
        self.trouble.lock().clone()
    }

    /// Calls `choose` only if a packet could go at once, so nothing is spent on a dead link.
    pub fn send(&self, choose: impl FnOnce() -> Option<Vec<u8>>) {
        if self.outgoing.is_empty() && self.trouble().is_none() {
            choose().map(|packet| self.outgoing.try_send(packet));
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
