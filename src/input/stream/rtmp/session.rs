//! One sender's conversation: the handshake, the commands up to `publish`, and then its video.

use std::io::{self, BufReader, Read, Write};
use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::amf;
use super::chunks::{ChunkReader, Message, chunks_of, parts_of};
use crate::domain::uptime_s;
use crate::input::stream::origin::tidy_path;

const VERSION: u8 = 3;
const HANDSHAKE_BYTES: usize = 1536;
const ACKNOWLEDGEMENT: u8 = 3;
const USER_CONTROL: u8 = 4;
const WINDOW_SIZE: u8 = 5;
const PEER_BANDWIDTH: u8 = 6;
const VIDEO: u8 = 9;
const AMF3_COMMAND: u8 = 17;
const COMMAND: u8 = 20;
const AGGREGATE: u8 = 22;
/// A TLS connection starts with this.
const TLS_HANDSHAKE: u8 = 22;
const PING: [u8; 2] = [0, 6];
const PONG: [u8; 2] = [0, 7];
/// The sender is given this message stream.
const STREAM_ID: u32 = 1;
const WINDOW_BYTES: u32 = 5_000_000;
/// A stranger may send only commands, which are short.
const MAX_COMMAND_BYTES: usize = 16 << 10;
/// A key frame of 4K video takes about 1 MiB.
const MAX_VIDEO_BYTES: usize = 8 << 20;
/// A sender has this long to give its key, and may later be silent for as long.
pub const PATIENCE: Duration = Duration::from_secs(10);

pub struct Session<Socket> {
    input: BufReader<Counted<Socket>>,
    chunks: ChunkReader,
    window_bytes: u32,
    acknowledged_bytes: u32,
    /// These came in one aggregate, and are still to be handed on.
    parts: std::vec::IntoIter<Message>,
}

#[derive(Debug, thiserror::Error)]
#[error("it speaks RTMPS; type the address with rtmp://")]
pub struct Encrypted;

struct Counted<Socket> {
    socket: Socket,
    bytes: u32,
    deadline_s: f64,
}

impl<Socket: Read> Read for Counted<Socket> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if uptime_s() > self.deadline_s {
            return Err(io::ErrorKind::TimedOut.into());
        }
        self.socket
            .read(buffer)
            .inspect(|&length| self.bytes = self.bytes.wrapping_add(length as u32))
    }
}

impl<Socket: Read + Write> Session<Socket> {
    /// Talks with the sender until it asks to publish. Also gives the path that it names.
    pub fn open(socket: Socket) -> Result<(Self, String)> {
        let counted = Counted { socket, bytes: 0, deadline_s: uptime_s() + PATIENCE.as_secs_f64() };
        let mut session = Session {
            input: BufReader::with_capacity(1 << 16, counted),
            chunks: ChunkReader::new(MAX_COMMAND_BYTES),
            window_bytes: WINDOW_BYTES,
            acknowledged_bytes: 0,
            parts: Default::default(),
        };
        session.shake_hands()?;
        let mut app = String::new();
        loop {
            let command = command_in(&session.next_message()?);
            let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
            match command[0].as_str() {
                Some("connect") => {
                    app = text(&command[2]["app"]);
                    session.send(WINDOW_SIZE, &WINDOW_BYTES.to_be_bytes())?;
                    session
                        .send(PEER_BANDWIDTH, &[&WINDOW_BYTES.to_be_bytes()[..], &[2]].concat())?;
                    // Some senders go on only if the server gives the name of Adobe's own.
                    let server = json!({ "fmsVer": "FMS/3,0,1,123", "capabilities": 31 });
                    let mut status =
                        status("status", "NetConnection.Connect.Success", "Connected.");
                    status["objectEncoding"] = 0.into();
                    session.command(0, &json!(["_result", command[1].as_f64(), server, status]))?;
                }
                Some("createStream") => {
                    session.command(0, &json!(["_result", command[1].as_f64(), null, STREAM_ID]))?
                }
                Some("releaseStream" | "FCPublish") => {
                    session.command(0, &json!(["_result", command[1].as_f64(), null, null]))?
                }
                Some("publish") => {
                    return Ok((session, tidy_path(&format!("{app}/{}", text(&command[3])))));
                }
                _ => {}
            }
        }
    }

    /// Our version bytes are zero, which tells the sender not to expect a signed handshake.
    fn shake_hands(&mut self) -> Result<()> {
        let (mut version, mut theirs) = ([0], [0; HANDSHAKE_BYTES]);
        self.input.read_exact(&mut version)?;
        ensure!(version != [TLS_HANDSHAKE], Encrypted);
        ensure!(version == [VERSION], "it does not speak RTMP");
        self.input.read_exact(&mut theirs)?;
        self.input
            .get_mut()
            .socket
            .write_all(&[&version[..], &[0; HANDSHAKE_BYTES], &theirs].concat())?;
        Ok(self.input.read_exact(&mut theirs)?)
    }

    pub fn accept(&mut self) -> Result<()> {
        (self.chunks.most_bytes, self.input.get_mut().deadline_s) =
            (MAX_VIDEO_BYTES, f64::INFINITY);
        self.send(USER_CONTROL, &[&[0, 0][..], &STREAM_ID.to_be_bytes()].concat())?;
        self.command(
            STREAM_ID,
            &json!([
                "onStatus",
                0,
                null,
                status("status", "NetStream.Publish.Start", "Publishing.")
            ]),
        )
    }

    pub fn refuse(mut self, reason: &str) -> Result<()> {
        self.command(
            STREAM_ID,
            &json!(["onStatus", 0, null, status("error", "NetStream.Publish.BadName", reason)]),
        )
    }

    /// Gives `None` once the sender says that it has finished.
    pub fn next_video(&mut self) -> Result<Option<Message>> {
        loop {
            let message = self.parts.next().map_or_else(|| self.next_message(), Ok)?;
            if message.kind == AGGREGATE && self.parts.len() == 0 {
                self.parts = parts_of(&message).into_iter();
            }
            if message.kind == VIDEO {
                return Ok(Some(message));
            }
            if matches!(
                command_in(&message)[0].as_str(),
                Some("FCUnpublish" | "deleteStream" | "closeStream")
            ) {
                return Ok(None);
            }
        }
    }

    /// Answers what keeps the connection going.
    fn next_message(&mut self) -> Result<Message> {
        let message = self.chunks.next(&mut self.input)?;
        match (message.kind, &message.body[..]) {
            (WINDOW_SIZE, &[a, b, c, d]) => {
                self.window_bytes = u32::from_be_bytes([a, b, c, d]).min(WINDOW_BYTES)
            }
            (USER_CONTROL, &[a, b, c, d, e, f]) if [a, b] == PING => {
                self.send(USER_CONTROL, &[&PONG[..], &[c, d, e, f]].concat())?
            }
            _ => {}
        }
        let bytes = self.input.get_ref().bytes;
        if bytes.wrapping_sub(self.acknowledged_bytes) > self.window_bytes / 2 {
            self.acknowledged_bytes = bytes;
            self.send(ACKNOWLEDGEMENT, &bytes.to_be_bytes())?;
        }
        Ok(message)
    }

    /// The specification gives the protocol's own messages chunk stream 2.
    fn send(&mut self, kind: u8, body: &[u8]) -> Result<()> {
        Ok(self.input.get_mut().socket.write_all(&chunks_of(2, 0, kind, body))?)
    }

    fn command(&mut self, stream_id: u32, values: &Value) -> Result<()> {
        Ok(self.input.get_mut().socket.write_all(&chunks_of(
            3,
            stream_id,
            COMMAND,
            &amf::encode(values),
        ))?)
    }
}

/// Gives a command's name, its number and its arguments as a list. Any other message gives null.
fn command_in(Message { kind, body, .. }: &Message) -> Value {
    match (*kind, &body[..]) {
        (COMMAND, body) | (AMF3_COMMAND, [0, body @ ..]) if body.len() <= MAX_COMMAND_BYTES => {
            amf::decode(body).into()
        }
        _ => Value::Null,
    }
}

fn status(level: &str, code: &str, description: &str) -> Value {
    json!({ "level": level, "code": code, "description": description })
}
