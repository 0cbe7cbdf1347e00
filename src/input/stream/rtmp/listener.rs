//! Lets in one sender at a time, and only one that knows the key.

use std::io;
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::thread;

use anyhow::{Context, Result};
use crossbeam_channel::{Receiver, Sender, bounded};
use parking_lot::Mutex;
use sha2::{Digest, Sha256};

use super::feed::{Fed, Feed, Feeder};
use super::session::{self, Encrypted, Session};
use crate::domain::uptime_s;
use crate::input::camera::PATIENCE;
use crate::input::stream::state::{Arrival, StreamState};

const MAX_CONNECTIONS: usize = 32;
/// A controller that loses its network cannot say so, and calls again while its old connection is open.
const GONE_S: f64 = 2.0;

pub struct Listener {
    pub address: SocketAddr,
    feeds: Receiver<Feed>,
}

struct Shared {
    path: String,
    publisher: Mutex<Option<Publisher>>,
    feeds: Sender<Feed>,
    state: Arc<Mutex<StreamState>>,
}

struct Publisher {
    socket: TcpStream,
    peer: SocketAddr,
    heard_s: f64,
}

impl Listener {
    /// Its thread lasts as long as the program, and each connection has one more.
    pub fn start(
        address: SocketAddr,
        path: String,
        state: Arc<Mutex<StreamState>>,
    ) -> Result<Self> {
        let listener = TcpListener::bind(address).with_context(|| {
            format!("cannot listen for the stream on {address}; give an address of this computer or 0.0.0.0, and a free port")
        })?;
        let (address, (new_feeds, feeds)) = (listener.local_addr()?, bounded(0));
        let shared =
            Arc::new(Shared { path, publisher: Mutex::new(None), feeds: new_feeds, state });
        thread::spawn(move || {
            loop {
                let Ok((socket, peer)) = listener.accept() else {
                    thread::sleep(PATIENCE);
                    continue;
                };
                // Each connection's thread holds one reference.
                if Arc::strong_count(&shared) <= MAX_CONNECTIONS {
                    let shared = shared.clone();
                    _ = thread::Builder::new().spawn(move || {
                        let outcome = shared.serve(socket, peer);
                        shared.part_from(peer, outcome);
                    });
                }
            }
        });
        Ok(Listener { address, feeds })
    }

    /// Gives a feed that replaces any earlier one.
    pub fn new_feed(&self, may_wait: bool) -> Option<Feed> {
        if may_wait { self.feeds.recv_timeout(PATIENCE).ok() } else { self.feeds.try_recv().ok() }
    }
}

impl Shared {
    fn serve(&self, socket: TcpStream, peer: SocketAddr) -> Result<()> {
        socket.set_nodelay(true)?;
        socket.set_read_timeout(Some(session::PATIENCE))?;
        socket.set_write_timeout(Some(session::PATIENCE))?;
        let (mut session, path) = Session::open(socket.try_clone()?)?;
        if let Err(reason) = self.admit(&path, Publisher { socket, peer, heard_s: uptime_s() }) {
            self.note_refusal(peer, reason);
            return session.refuse(reason);
        }
        session.accept()?;
        self.state.lock().arrival = Some(Arrival::new(uptime_s()));
        let mut feeder = Feeder::default();
        while let Some(video) = session.next_video()? {
            match self.publisher.lock().as_mut().filter(|publisher| publisher.peer == peer) {
                Some(publisher) => publisher.heard_s = uptime_s(),
                None => break,
            }
            let fed = feeder.push(video);
            if let Some(arrival) = &mut self.state.lock().arrival {
                arrival.video = feeder.codec.map(|codec| (codec.to_string(), uptime_s()));
            }
            match fed {
                Fed::Taken => {}
                Fed::Began(feed) => self.feeds.send(feed)?,
                Fed::Unused => self.state.lock().frames += 1,
                Fed::TooLate => {
                    let mut state = self.state.lock();
                    state.frames += 1;
                    state.fell_behind.start(uptime_s());
                }
            }
        }
        Ok(())
    }

    fn part_from(&self, peer: SocketAddr, outcome: Result<()>) {
        let was_publisher =
            self.publisher.lock().take_if(|publisher| publisher.peer == peer).is_some();
        self.state.lock().arrival.take_if(|_| was_publisher);
        let Err(error) = outcome else { return };
        tracing::debug!("the connection from {peer} has ended: {error:#}");
        // A stranger's noise is no news, and nor is a network that has gone.
        if error.is::<Encrypted>() {
            self.note_refusal(peer, &error.to_string());
        } else if was_publisher && !error.is::<io::Error>() {
            self.note_refusal(
                peer,
                &format!("{error}; lower its quality, or send with another app"),
            );
        }
    }

    fn note_refusal(&self, peer: SocketAddr, reason: &str) {
        let words = format!("A sender at {} was turned away: {reason}.", peer.ip());
        self.state.lock().refusal = Some((words, uptime_s()));
    }

    fn admit(&self, path: &str, new: Publisher) -> Result<(), &'static str> {
        // Comparing hashes takes a time that gives nothing away.
        if Sha256::digest(path) != Sha256::digest(&self.path) {
            return Err("it gave another stream key");
        }
        let mut publisher = self.publisher.lock();
        if publisher.as_ref().is_some_and(|publisher| new.heard_s - publisher.heard_s < GONE_S) {
            return Err("another is streaming");
        }
        publisher.replace(new).map(|old| old.socket.shutdown(Shutdown::Both));
        Ok(())
    }
}
