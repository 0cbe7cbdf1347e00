//! Turns a sender's video messages into the FLV stream that a decoder reads.

use std::time::Duration;

use crossbeam_channel::{Receiver, SendTimeoutError, Sender, bounded};

use super::chunks::Message;
use crate::domain::uptime_s;
use crate::input::stream::lateness::Lateness;

/// This begins an FLV stream that has only video.
const FLV_START: &[u8] = b"FLV\x01\x01\0\0\0\x09\0\0\0\0";
const QUEUED_FRAMES: usize = 16;
/// Once the decoder holds the stream up by this long, frames are dropped up to the next key frame.
const MOST_LATE_S: f64 = 1.5;

/// The bytes for one run of the decoder. They start at a key frame.
pub type Feed = Receiver<Vec<u8>>;

pub enum Fed {
    Taken,
    /// The frame begins this feed, since there was none or its decoder has gone.
    Began(Feed),
    /// No decoder could use the frame yet.
    Unused,
    TooLate,
}

#[derive(Default)]
pub struct Feeder {
    /// The codec's settings come once, and every new decoder needs them.
    settings: Option<Message>,
    feed: Option<Sender<Vec<u8>>>,
    awaits_key_frame: bool,
    lateness: Lateness,
}

fn flv_tag(Message { kind, body, .. }: &Message, time_ms: u32) -> Vec<u8> {
    let (length, [high, time @ ..]) = (body.len() as u32, time_ms.to_be_bytes());
    [
        &[*kind][..],
        &length.to_be_bytes()[1..],
        &time,
        &[high, 0, 0, 0],
        body,
        &(length + 11).to_be_bytes(),
    ]
    .concat()
}

impl Feeder {
    pub fn push(&mut self, message: Message) -> Fed {
        let [first, second, ..] = message.body[..] else { return Fed::Taken };
        // Enhanced RTMP, which carries H.265, sets the top bit and gives the packet's kind in the low ones.
        let is_settings = if first >= 0x80 {
            first & 15 == 0
        } else {
            matches!(first & 15, 7 | 12) && second == 0
        };
        if is_settings {
            self.feed.take_if(|_| {
                self.settings.as_ref().is_none_or(|settings| settings.body != message.body)
            });
            self.settings = Some(message);
            return Fed::Taken;
        }
        let late_s = self.lateness.after(uptime_s(), f64::from(message.time_ms) / 1e3)
            - self.lateness.paused_s;
        self.awaits_key_frame &= (first >> 4) & 7 != 1;
        if self.awaits_key_frame {
            return if self.feed.is_some() { Fed::TooLate } else { Fed::Unused };
        }
        let tag = flv_tag(&message, message.time_ms);
        let Some(feed) = &self.feed else {
            let (feed, bytes) = bounded(QUEUED_FRAMES);
            let settings =
                self.settings.as_ref().map(|settings| flv_tag(settings, message.time_ms));
            _ = self
                .feed
                .insert(feed)
                .send([FLV_START, &settings.unwrap_or_default(), &tag].concat());
            return Fed::Began(bytes);
        };
        let sent = feed.send_timeout(tag, Duration::from_secs_f64((MOST_LATE_S - late_s).max(0.0)));
        self.lateness.was_busy_until(uptime_s());
        self.awaits_key_frame = sent.is_err();
        match sent {
            Ok(()) => Fed::Taken,
            Err(SendTimeoutError::Timeout(_)) => Fed::TooLate,
            Err(SendTimeoutError::Disconnected(_)) => {
                self.feed = None;
                self.push(message)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::SIMULATED_CLOCKS_S;

    #[test]
    fn a_slow_decoder_loses_frames_up_to_a_key_frame_and_a_new_one_starts_at_one_with_the_settings()
    {
        let (mut feeder, key, other) = (Feeder::default(), [0x17, 1], [0x27, 1]);
        let mut push = |now_s: f64, body: [u8; 2]| {
            SIMULATED_CLOCKS_S.set(Some([now_s, 0.0]));
            feeder.push(Message { kind: 9, time_ms: 0, body: body.into() })
        };
        push(0.0, [0x17, 0]);
        let Fed::Began(feed) = push(0.0, key) else { panic!() };
        assert!((1..QUEUED_FRAMES).all(|_| matches!(push(9.0, other), Fed::Taken)));
        assert!(matches!(push(9.0, other), Fed::TooLate));
        let start = feed.try_iter().collect::<Vec<_>>().remove(0);
        assert!(matches!([push(9.0, other), push(9.0, key)], [Fed::TooLate, Fed::Taken]));
        drop(feed);
        let [Fed::Unused, Fed::Began(again)] = [push(9.0, other), push(9.0, key)] else { panic!() };
        assert_eq!((again.recv().unwrap(), start.len()), (start, 13 + 2 * 17));
    }
}
