//! Fuzzes what a stranger may send to the port of `watch`.

use std::io::{self, Read, Write};

use super::amf;
use super::feed::{Fed, Feeder};
use super::session::Session;

fuzz_target!(rtmp_session);
fuzz_target!(amf_values);

/// A sender that says its piece, and ignores the answers.
struct Sender<Said>(Said);

impl<Said: Read> Read for Sender<Said> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer)
    }
}

impl<Said> Write for Sender<Said> {
    fn write(&mut self, answer: &[u8]) -> io::Result<usize> {
        Ok(answer.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The input is what follows the handshake, of which only the first byte is ever looked at.
fn rtmp_session(bytes: &[u8]) {
    let handshake = [3; 1 + 2 * 1536];
    let Ok((mut session, _)) = Session::open(Sender(handshake.chain(bytes))) else { return };
    session.accept().unwrap();
    let (mut feeder, mut feed) = (Feeder::default(), None);
    while let Ok(Some(video)) = session.next_video() {
        if let Fed::Began(new_feed) = feeder.push(video) {
            feed = Some(new_feed);
        }
        // A full feed would make the feeder wait for its decoder.
        feed.iter().flat_map(|feed| feed.bytes.try_iter()).for_each(drop);
    }
}

fn amf_values(bytes: &[u8]) {
    for value in amf::decode(bytes) {
        amf::encode(&value);
    }
}
