//! What one video message holds, by FLV's specification and by Enhanced RTMP's.

use std::fmt;

#[derive(Clone, Copy, PartialEq)]
pub enum Codec {
    H264,
    H265,
    /// This has FLV's number for it.
    Numbered(u8),
    /// This has Enhanced RTMP's four letters for it.
    Named([u8; 4]),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Content {
    Settings,
    /// It is shown this much later than it is decoded.
    Frame {
        offset_ms: i32,
        is_key: bool,
    },
}

pub struct Video<'a> {
    pub codec: Codec,
    pub content: Content,
    pub payload: &'a [u8],
}

impl<'a> Video<'a> {
    /// Gives `None` for a message that no decoder needs.
    pub fn of(body: &'a [u8]) -> Option<Self> {
        const COMMAND: u8 = 5;
        let (&first, mut payload) = body.split_first()?;
        let (frame_kind, low) =
            (Some((first >> 4) & 7).filter(|&kind| kind != COMMAND)?, first & 15);
        // Enhanced RTMP sets the top bit, and gives the packet's kind where FLV gives the codec.
        let (codec, packet_kind) = match low {
            _ if first >= 0x80 => match payload.split_off(..4)? {
                b"avc1" => (Codec::H264, low),
                b"hvc1" => (Codec::H265, low),
                name => (Codec::Named(name.try_into().ok()?), low),
            },
            7 => (Codec::H264, *payload.split_off_first()?),
            // FLV has no number for H.265, and its makers have agreed on this one.
            12 => (Codec::H265, *payload.split_off_first()?),
            _ => (Codec::Numbered(low), 3),
        };
        let has_offset =
            matches!(codec, Codec::H264 | Codec::H265) && (first < 0x80 || packet_kind == 1);
        let offset_ms = match if has_offset { payload.split_off(..3)? } else { &[] } {
            &[high, middle, low] => i32::from_be_bytes([high, middle, low, 0]) >> 8,
            _ => 0,
        };
        let content = match packet_kind {
            0 => Content::Settings,
            2 | 4 => return None,
            _ => Content::Frame { offset_ms, is_key: frame_kind == 1 },
        };
        Some(Video { codec, content, payload })
    }

    /// DJI sends units of no length, and ffmpeg loses any frame that holds one.
    pub fn without_empty_units(&self, settings: &[u8]) -> Vec<u8> {
        let stated = settings.get(if self.codec == Codec::H265 { 21 } else { 4 });
        let (length_bytes, mut rest, mut kept) =
            (stated.map_or(4, |byte| 1 + usize::from(byte & 3)), self.payload, Vec::new());
        while let Some(start) = rest.get(..length_bytes) {
            let length = start.iter().fold(0, |length, &byte| length << 8 | usize::from(byte));
            // What is not in units is left for the decoder to judge.
            let Some(unit) = rest.split_off(..length.saturating_add(length_bytes)) else {
                return self.payload.to_vec();
            };
            kept.extend_from_slice(if length > 0 { unit } else { &[] });
        }
        kept
    }
}

impl fmt::Display for Codec {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Codec::H264 => out.write_str("H.264"),
            Codec::H265 => out.write_str("H.265"),
            Codec::Named([b'a', b'v', b'0', b'1']) => out.write_str("AV1"),
            Codec::Named([b'v', b'p', b'0', b'9']) => out.write_str("VP9"),
            Codec::Named(name) => write!(out, "\"{}\"", name.escape_ascii()),
            Codec::Numbered(number) => write!(out, "codec number {number}"),
        }
    }
}
