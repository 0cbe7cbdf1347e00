//! Serial, UDP and TCP connections that never block for long.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpStream, ToSocketAddrs, UdpSocket};
use std::time::Duration;

use super::url::{Address, LinkUrl};

const TIMEOUT: Duration = Duration::from_secs(2);
const READ_WAIT: Duration = Duration::from_millis(10);
/// Bounds the time spent on a peer that never stops talking.
const MAX_READS: usize = 1024;
/// The longest silent is forgotten first.
const MAX_PEERS: usize = 16;

/// After an error of kind `WouldBlock`, try again; after any other, open the link again.
pub trait Transport: Send {
    fn send(&mut self, packet: &[u8]) -> io::Result<()>;
    /// Waits a moment, and gives 0 if nothing came.
    fn receive(&mut self, buffer: &mut [u8]) -> io::Result<usize>;
}

pub fn open(url: &LinkUrl) -> io::Result<Box<dyn Transport>> {
    let udp = |socket: UdpSocket, peer: Option<SocketAddr>| {
        socket.set_read_timeout(Some(READ_WAIT))?;
        io::Result::Ok(Box::new(Udp {
            socket,
            peers: peer.into_iter().collect(),
            is_listening: peer.is_none(),
        }))
    };
    Ok(match url {
        LinkUrl::Serial { path, baud } => Box::new(Serial(serialport::new(path, *baud).open()?)),
        LinkUrl::UdpIn(address) => udp(UdpSocket::bind(resolve(address)?)?, None)?,
        LinkUrl::UdpOut(address) => {
            let peer = resolve(address)?;
            let socket = if peer.is_ipv4() {
                UdpSocket::bind((Ipv4Addr::UNSPECIFIED, 0))
            } else {
                UdpSocket::bind((Ipv6Addr::UNSPECIFIED, 0))
            }?;
            socket.set_broadcast(true)?;
            udp(socket, Some(peer))?
        }
        LinkUrl::Tcp(address) => {
            let stream = TcpStream::connect_timeout(&resolve(address)?, TIMEOUT)?;
            stream.set_nodelay(true)?;
            stream.set_write_timeout(Some(TIMEOUT))?;
            stream.set_read_timeout(Some(READ_WAIT))?;
            Box::new(Tcp(stream))
        }
    })
}

/// IPv4 first, since that is where ground stations listen even when `localhost` is also `::1`.
fn resolve(address: &Address) -> io::Result<SocketAddr> {
    address
        .to_socket_addrs()?
        .min_by_key(SocketAddr::is_ipv6)
        .ok_or_else(|| io::Error::other("the host has no address"))
}

fn is_only_quiet(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut | ErrorKind::Interrupted)
}

fn read_some(stream: &mut impl Read, buffer: &mut [u8]) -> io::Result<usize> {
    match stream.read(buffer) {
        Ok(0) => Err(io::Error::other("the other end closed the connection")),
        Err(error) if is_only_quiet(&error) => Ok(0),
        outcome => outcome,
    }
}

/// Lists the ports that a radio could be plugged into.
pub fn serial_ports() -> Vec<String> {
    serialport::available_ports()
        .unwrap_or_default()
        .into_iter()
        .map(|port| port.port_name)
        .collect()
}

struct Serial(Box<dyn serialport::SerialPort>);

impl Transport for Serial {
    fn send(&mut self, packet: &[u8]) -> io::Result<()> {
        self.0.set_timeout(TIMEOUT)?;
        self.0.write_all(packet)
    }

    fn receive(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.set_timeout(READ_WAIT)?;
        read_some(&mut self.0, buffer)
    }
}

struct Udp {
    socket: UdpSocket,
    /// When listening, those who have spoken, with the latest last.
    peers: Vec<SocketAddr>,
    is_listening: bool,
}

impl Udp {
    fn require_peer(&self) -> io::Result<()> {
        let nobody = || io::Error::new(ErrorKind::WouldBlock, "nobody has spoken on it yet");
        self.peers.first().map(drop).ok_or_else(nobody)
    }
}

impl Transport for Udp {
    fn send(&mut self, packet: &[u8]) -> io::Result<()> {
        self.require_peer()?;
        let outcomes = self.peers.iter().map(|peer| self.socket.send_to(packet, peer).map(drop));
        outcomes.reduce(Result::or).unwrap_or(Ok(()))
    }

    fn receive(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.socket.recv_from(buffer) {
            Ok((length, peer)) => {
                if self.is_listening {
                    self.peers.retain(|known| *known != peer);
                    self.peers.drain(..self.peers.len().saturating_sub(MAX_PEERS - 1));
                    self.peers.push(peer);
                }
                Ok(length)
            }
            // Windows reports here that some peer has gone.
            Err(error) if is_only_quiet(&error) || error.kind() == ErrorKind::ConnectionReset => {
                self.require_peer().map(|()| 0)
            }
            Err(error) => Err(error),
        }
    }
}

struct Tcp(TcpStream);

impl Transport for Tcp {
    fn send(&mut self, packet: &[u8]) -> io::Result<()> {
        // A write that timed out may have sent half a packet, so it must not read as `WouldBlock`.
        self.0.write_all(packet).map_err(io::Error::other)
    }

    fn receive(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        read_some(&mut self.0, buffer)
    }
}

impl Drop for Tcp {
    /// Closing with unread input resets the connection, which can discard the last alerts.
    fn drop(&mut self) {
        _ = self.0.set_nonblocking(true);
        (0..MAX_READS).all(|_| matches!(self.receive(&mut [0; 4096]), Ok(1..)));
    }
}
