//! Turns a sender's video messages into the stream that a decoder reads.

use std::time::Duration;

use crossbeam_channel::{Receiver, SendTimeoutError, Sender, bounded};

use super::chunks::Message;
use super::containers::{self, Frame};
use super::video::{Codec, Content, Video};
use crate::domain::uptime_s;
use crate::input::stream::lateness::Lateness;

const QUEUED_FRAMES: usize = 16;
/// Once the decoder holds the stream up by this long, frames are dropped up to the next key frame.
const MOST_LATE_S: f64 = 1.5;

/// The bytes for one run of the decoder. They start at a key frame.
pub struct Feed {
    /// This is ffmpeg's name for their container.
    pub format: &'static str,
    pub bytes: Receiver<Vec<u8>>,
}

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
    /// This is the last message's.
    pub codec: Option<Codec>,
    /// The codec's settings come once, and every new decoder needs them.
    settings: Vec<u8>,
    /// DJI Fly's times start just below zero, so this much is added to all.
    shift_ms: Option<i32>,
    feed: Option<Sender<Vec<u8>>>,
    awaits_key_frame: bool,
    lateness: Lateness,
}

impl Feeder {
    pub fn push(&mut self, message: Message) -> Fed {
        let Some(video) = Video::of(&message.body) else { return Fed::Taken };
        let (codec, has_units) = (video.codec, matches!(video.codec, Codec::H264 | Codec::H265));
        if self.codec.replace(codec) != Some(codec) {
            (self.settings, self.feed) = (Vec::new(), None);
        }
        let Content::Frame { offset_ms, is_key } = video.content else {
            let settings = if has_units { video.payload } else { &message.body };
            self.feed.take_if(|_| self.settings != settings);
            self.settings = settings.to_vec();
            return Fed::Taken;
        };
        let bytes = if has_units {
            video.without_empty_units(&self.settings)
        } else {
            message.body.clone()
        };
        if bytes.is_empty() {
            return Fed::Taken;
        }
        let signed_ms = message.time_ms.cast_signed();
        let shift_ms = *self.shift_ms.get_or_insert(signed_ms.min(0).wrapping_neg());
        let time_ms = signed_ms.wrapping_add(shift_ms).max(0).cast_unsigned();
        self.pass_on(codec, &Frame { time_ms, offset_ms, is_key, bytes })
    }

    fn pass_on(&mut self, codec: Codec, frame: &Frame) -> Fed {
        let late_s = self.lateness.after(uptime_s(), f64::from(frame.time_ms) / 1e3)
            - self.lateness.paused_s;
        self.awaits_key_frame &= !frame.is_key;
        if self.awaits_key_frame {
            return if self.feed.is_some() { Fed::TooLate } else { Fed::Unused };
        }
        let wrapped = containers::wrapped(codec, frame);
        let Some(feed) = &self.feed else {
            let (feed, bytes) = bounded(QUEUED_FRAMES);
            let start = containers::start(codec, &self.settings, frame.time_ms);
            _ = self.feed.insert(feed).send([start, wrapped].concat());
            return Fed::Began(Feed { format: containers::format_of(codec), bytes });
        };
        let sent =
            feed.send_timeout(wrapped, Duration::from_secs_f64((MOST_LATE_S - late_s).max(0.0)));
        self.lateness.was_busy_until(uptime_s());
        self.awaits_key_frame = sent.is_err();
        match sent {
            Ok(()) => Fed::Taken,
            Err(SendTimeoutError::Timeout(_)) => Fed::TooLate,
            Err(SendTimeoutError::Disconnected(_)) => {
                self.feed = None;
                self.pass_on(codec, frame)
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
            // This is one unit of one byte. As settings, it says that lengths take four bytes.
            let body = [&body[..], &[0, 0, 0, 0, 0, 0, 1, 255]].concat();
            feeder.push(Message { kind: 9, time_ms: 0, body })
        };
        push(0.0, [0x17, 0]);
        let Fed::Began(feed) = push(0.0, key) else { panic!() };
        assert!((1..QUEUED_FRAMES).all(|_| matches!(push(9.0, other), Fed::Taken)));
        assert!(matches!(push(9.0, other), Fed::TooLate));
        let start = feed.bytes.try_iter().collect::<Vec<_>>().remove(0);
        assert!(matches!([push(9.0, other), push(9.0, key)], [Fed::TooLate, Fed::Taken]));
        drop(feed);
        let [Fed::Unused, Fed::Began(again)] = [push(9.0, other), push(9.0, key)] else { panic!() };
        assert_eq!((again.bytes.recv().unwrap(), start.len()), (start, 13 + 2 * 25));
    }
}
