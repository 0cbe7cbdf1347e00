//! Wraps a sender's frames for ffmpeg. That takes H.265 out of FLV only since version 6.1, and out of
//! Matroska in every version.

use super::video::Codec;

/// This begins an FLV stream that has only video.
const FLV_START: &[u8] = b"FLV\x01\x01\0\0\0\x09\0\0\0\0";
const FLV_VIDEO: u8 = 9;

pub struct Frame {
    pub time_ms: u32,
    pub offset_ms: i32,
    pub is_key: bool,
    /// These are its units. Of a codec other than H.264 and H.265, they are the whole message.
    pub bytes: Vec<u8>,
}

/// Gives ffmpeg's name for it.
pub fn format_of(codec: Codec) -> &'static str {
    if codec == Codec::H265 { "matroska" } else { "flv" }
}

/// `settings` are as `Frame::bytes` are.
pub fn start(codec: Codec, settings: &[u8], time_ms: u32) -> Vec<u8> {
    match codec {
        Codec::H265 => matroska_start(settings),
        _ if settings.is_empty() => FLV_START.to_vec(),
        Codec::H264 => [FLV_START, &flv_tag(time_ms, &[&[0x17, 0, 0, 0, 0], settings])].concat(),
        _ => [FLV_START, &flv_tag(time_ms, &[settings])].concat(),
    }
}

pub fn wrapped(codec: Codec, frame: &Frame) -> Vec<u8> {
    match codec {
        Codec::H265 => matroska_cluster(frame),
        Codec::H264 => {
            let start = [if frame.is_key { 0x17 } else { 0x27 }, 1];
            flv_tag(frame.time_ms, &[&start, &frame.offset_ms.to_be_bytes()[1..], &frame.bytes])
        }
        _ => flv_tag(frame.time_ms, &[&frame.bytes]),
    }
}

fn flv_tag(time_ms: u32, parts: &[&[u8]]) -> Vec<u8> {
    let length = parts.iter().map(|part| part.len() as u32).sum::<u32>();
    let ([_, stated @ ..], [high, time @ ..]) = (length.to_be_bytes(), time_ms.to_be_bytes());
    [&[&[FLV_VIDEO][..], &stated, &time, &[high, 0, 0, 0]], parts, &[&(length + 11).to_be_bytes()]]
        .concat()
        .concat()
}

/// Matroska's ids are those of RFC 9559. Each length is written in eight bytes.
fn element(id: &[u8], parts: &[&[u8]]) -> Vec<u8> {
    let length = parts.iter().map(|part| part.len() as u64).sum::<u64>();
    [&[id, &(1 << 56 | length).to_be_bytes()], parts].concat().concat()
}

fn matroska_start(settings: &[u8]) -> Vec<u8> {
    const SEGMENT_OF_NO_LENGTH: &[u8] = b"\x18\x53\x80\x67\xff";
    let header = element(b"\x1a\x45\xdf\xa3", &[&element(b"\x42\x82", &[b"matroska"])]);
    let in_milliseconds = element(b"\x2a\xd7\xb1", &[&1_000_000_u32.to_be_bytes()]);
    let [number, is_video] = [b"\xd7", b"\x83"].map(|id| element(id, &[&[1]]));
    let (codec, settings) =
        (element(b"\x86", &[b"V_MPEGH/ISO/HEVC"]), element(b"\x63\xa2", &[settings]));
    let track = element(b"\xae", &[&number, &is_video, &codec, &settings]);
    let (info, tracks) = (
        element(b"\x15\x49\xa9\x66", &[&in_milliseconds]),
        element(b"\x16\x54\xae\x6b", &[&track]),
    );
    [&header, SEGMENT_OF_NO_LENGTH, &info, &tracks].concat()
}

fn matroska_cluster(frame: &Frame) -> Vec<u8> {
    let shown_ms =
        element(b"\xe7", &[&frame.time_ms.saturating_add_signed(frame.offset_ms).to_be_bytes()]);
    // The block is of track 1, at the cluster's own time.
    let block = element(b"\xa3", &[&[0x81, 0, 0, u8::from(frame.is_key) << 7], &frame.bytes]);
    element(b"\x1f\x43\xb6\x75", &[&shown_ms, &block])
}
