//! RTMP's messages, out of and into the chunks that carry several of them at once.

use std::collections::{HashMap, VecDeque};
use std::io::Read;

use anyhow::{Result, ensure};

const SET_CHUNK_SIZE: u8 = 1;
const ABORT: u8 = 2;
const FIRST_CHUNK_BYTES: usize = 128;
/// In a header, this says that the real time follows in four bytes.
const EXTENDED: u32 = 0xff_ffff;
/// Most senders use up to six.
const MAX_CHUNK_STREAMS: usize = 64;

#[derive(Debug, PartialEq)]
pub struct Message {
    pub kind: u8,
    pub time_ms: u32,
    pub body: Vec<u8>,
}

/// A chunk leaves out whatever is the same as in the last one of its chunk stream.
#[derive(Default)]
struct ChunkStream {
    kind: u8,
    length: usize,
    time_ms: u32,
    step_ms: u32,
    is_extended: bool,
    body: Vec<u8>,
}

pub struct ChunkReader {
    /// A longer message ends the connection.
    pub most_bytes: usize,
    chunk_bytes: usize,
    streams: HashMap<u32, ChunkStream>,
    /// These were read as a time, and proved to be what follows it.
    unread: VecDeque<u8>,
}

/// Reads a big-endian number of up to four bytes.
fn number(input: &mut impl Read, length: usize) -> Result<u32> {
    let mut bytes = [0; 4];
    input.read_exact(&mut bytes[4 - length..])?;
    Ok(u32::from_be_bytes(bytes))
}

impl ChunkStream {
    fn read_header(&mut self, format: u32, input: &mut impl Read) -> Result<()> {
        let (stated_ms, before) = (number(input, 3)?, (self.length, self.kind));
        if format < 2 {
            (self.length, self.kind) = (number(input, 3)? as usize, number(input, 1)? as u8);
        }
        if format == 0 {
            // This is the id of the message's stream, and there is only one.
            number(input, 4)?;
        }
        self.is_extended = stated_ms == EXTENDED;
        let step_ms = if self.is_extended { number(input, 4)? } else { stated_ms };
        // Some senders give a whole header to every chunk of a message.
        if self.body.is_empty() || before != (self.length, self.kind) {
            self.body.clear();
            let from_ms = if format == 0 { 0 } else { self.time_ms };
            (self.time_ms, self.step_ms) = (from_ms.wrapping_add(step_ms), step_ms);
        }
        Ok(())
    }
}

/// An aggregate message holds others as FLV's tags, whose times count from its own.
pub fn parts_of(aggregate: &Message) -> Vec<Message> {
    let (mut rest, mut first_ms) = (&aggregate.body[..], None);
    let part = || {
        let [kind, a, b, c, d, e, f, high, ..] = *rest.split_off(..11)? else { return None };
        let body = rest.split_off(..u32::from_be_bytes([0, a, b, c]) as usize)?.to_vec();
        rest = rest.get(4..).unwrap_or_default();
        let stated_ms = u32::from_be_bytes([high, d, e, f]);
        let later_ms = stated_ms.wrapping_sub(*first_ms.get_or_insert(stated_ms));
        Some(Message { kind, time_ms: aggregate.time_ms.wrapping_add(later_ms), body })
    };
    std::iter::from_fn(part).collect()
}

impl ChunkReader {
    pub fn new(most_bytes: usize) -> Self {
        let (streams, unread) = Default::default();
        ChunkReader { most_bytes, chunk_bytes: FIRST_CHUNK_BYTES, streams, unread }
    }

    /// After an error, nothing says where the next chunk starts.
    pub fn next(&mut self, input: &mut impl Read) -> Result<Message> {
        loop {
            let Some(message) = self.read_chunk(input)? else { continue };
            let value = || number(&mut &message.body[..], 4);
            match message.kind {
                SET_CHUNK_SIZE => self.chunk_bytes = value()?.max(1) as usize,
                ABORT => _ = self.streams.get_mut(&value()?).map(|stream| stream.body.clear()),
                _ => return Ok(message),
            }
        }
    }

    fn read_chunk(&mut self, input: &mut impl Read) -> Result<Option<Message>> {
        let input = &mut (&mut self.unread).chain(input);
        let first = number(input, 1)?;
        let id = match first & 63 {
            0 => 64 + number(input, 1)?,
            1 => 64 + number(input, 1)? + 256 * number(input, 1)?,
            id => id,
        };
        ensure!(self.streams.len() <= MAX_CHUNK_STREAMS, "it has too many chunk streams");
        // The higher the format, the more of the header is left out.
        let (format, stream) = (first >> 6, self.streams.entry(id).or_default());
        if format < 3 {
            stream.read_header(format, input)?;
            ensure!(
                stream.length <= self.most_bytes,
                "a message is over {} bytes",
                self.most_bytes
            );
        } else if stream.body.is_empty() {
            stream.time_ms = stream.time_ms.wrapping_add(stream.step_ms);
        }
        // The time is repeated in such a chunk, except by older versions of librtmp.
        let repeated = (format == 3 && stream.is_extended).then(|| number(input, 4)).transpose()?;
        let (unread, input) = input.get_mut();
        if let Some(data) =
            repeated.filter(|time_ms| ![stream.step_ms, stream.time_ms].contains(time_ms))
        {
            data.to_le_bytes().into_iter().for_each(|byte| unread.push_front(byte));
        }
        let start = stream.body.len();
        stream.body.resize(stream.length.min(start.saturating_add(self.chunk_bytes)), 0);
        unread.chain(input).read_exact(&mut stream.body[start..])?;
        let is_whole = stream.body.len() == stream.length;
        Ok(is_whole.then(|| Message {
            kind: stream.kind,
            time_ms: stream.time_ms,
            body: std::mem::take(&mut stream.body),
        }))
    }
}

/// Gives one of our own short messages, as the chunks of chunk stream `id`.
pub fn chunks_of(id: u8, stream_id: u32, kind: u8, body: &[u8]) -> Vec<u8> {
    let header = [
        &[id, 0, 0, 0][..],
        &(body.len() as u32).to_be_bytes()[1..],
        &[kind],
        &stream_id.to_le_bytes(),
    ];
    [header.concat(), body.chunks(FIRST_CHUNK_BYTES).collect::<Vec<_>>().join(&(0xc0 | id))]
        .concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn messages(mut bytes: &[u8]) -> Vec<(u8, u32, usize)> {
        let mut reader = ChunkReader::new(1000);
        let all = std::iter::from_fn(|| reader.next(&mut bytes).ok());
        all.map(|message| (message.kind, message.time_ms, message.body.len())).collect()
    }

    /// These are the specification's two examples, with the audio sent between the video's chunks.
    #[test]
    fn interleaved_chunks_and_short_headers_give_each_message_with_its_time() {
        let chunks: [(&[u8], usize); 7] = [
            (&[4, 0, 3, 232, 0, 1, 51, 9, 1, 0, 0, 0], 128),
            (&[3, 0, 3, 232, 0, 0, 32, 8, 1, 0, 0, 0], 32),
            (&[0x83, 0, 0, 20], 32),
            (&[0xc4], 128),
            (&[0xc3], 32),
            (&[0xc4], 51),
            (&[0xc3], 32),
        ];
        let bytes = chunks.map(|(header, length)| [header, &vec![7; length]].concat()).concat();
        assert_eq!(
            messages(&bytes),
            [(8, 1000, 32), (8, 1020, 32), (8, 1040, 32), (9, 1000, 307), (8, 1060, 32)]
        );
    }

    #[test]
    fn each_senders_way_of_going_on_with_a_message_gives_the_same_one() {
        let header = [4, 255, 255, 255, 0, 0, 130, 9, 1, 0, 0, 0, 2, 0, 0, 0];
        for going_on in [&[0xc4, 2, 0, 0, 0][..], &[0xc4], &header, &[0x44, 0, 0, 0, 0, 0, 130, 9]]
        {
            let bytes = [
                &header[..],
                &[7; 128],
                going_on,
                &[7, 7],
                &[3, 0, 0, 5, 0, 0, 1, 8, 1, 0, 0, 0, 7],
            ];
            assert_eq!(messages(&bytes.concat()), [(9, 1 << 25, 130), (8, 5, 1)], "{going_on:?}");
        }
    }

    #[test]
    fn damaged_chunks_never_give_a_message_over_the_limit() {
        for seed in 0..2000 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let message =
                |_| chunks_of(rng.u8(2..9), 1, rng.u8(..10), &vec![rng.u8(..); rng.usize(..600)]);
            let mut bytes: Vec<u8> = (0..6).flat_map(message).collect();
            for _ in 0..20 {
                let at = rng.usize(..bytes.len());
                bytes[at] = rng.u8(..);
            }
            assert!(messages(&bytes).iter().all(|&(.., length)| length <= 1000), "seed {seed}");
        }
    }
}
