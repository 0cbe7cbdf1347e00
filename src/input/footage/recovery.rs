//! Gets the frames back from an MP4 or MOV file that was cut off before its index was written.
//!
//! The frames lie in the file as H.264 or H.265 units, each after its length, among sound and
//! subtitles. The settings to decode them were in the index, so a whole clip must often lend its own.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

/// No camera's frame is larger.
const MAX_UNIT_BYTES: usize = 8 << 20;
pub const START_CODE: [u8; 4] = [0, 0, 0, 1];

#[derive(Clone, Copy, PartialEq)]
pub enum Codec {
    H264,
    Hevc,
}

#[derive(Clone)]
pub struct Recovery {
    pub codec: Codec,
    /// These go before the first frame, and are empty if the file has its own.
    pub settings: Vec<u8>,
    pub fps: Option<f64>,
}

impl Codec {
    /// This is ffmpeg's name for the codec, and for its bare stream.
    pub fn name(self) -> &'static str {
        match self {
            Codec::H264 => "h264",
            Codec::Hevc => "hevc",
        }
    }

    pub fn is_settings(self, unit: &[u8]) -> bool {
        match (self, unit) {
            (Codec::H264, [first, ..]) => matches!(first & 0x9f, 7 | 8),
            (Codec::Hevc, [first, ..]) => matches!(first >> 1, 32..=34),
            _ => false,
        }
    }
}

/// Tells units from the other data between them, by what the units so far have looked like.
struct UnitFinder {
    codec: Codec,
    follows_unit: bool,
    largest_bytes: usize,
    /// H.264 has two sets of numbers for the kinds of slice, and an encoder keeps to one.
    uses_high_slice_kinds: bool,
}

impl UnitFinder {
    /// After other data only a frame's start is believed, since sound can look like a unit by chance.
    fn may_start(&self, [first, second, third]: [u8; 3], length: usize) -> bool {
        let (is_slice, is_other, starts_frame) = match self.codec {
            Codec::H264 => (
                matches!(first, 0x01 | 0x21 | 0x41 | 0x61 | 0x25 | 0x45 | 0x65),
                matches!(first, 0x06 | 0x09 | 0x0c),
                matches!(second, 0x88 | 0x98..=0x9f)
                    || second >= 0x80 && !self.uses_high_slice_kinds,
            ),
            Codec::Hevc if first & 0x81 != 0 || !(1..8).contains(&second) => return false,
            Codec::Hevc => (
                matches!(first >> 1, 0..=9 | 16..=21),
                matches!(first >> 1, 35 | 38..=40),
                third >= 0x80,
            ),
        };
        let is_other = is_other || self.codec.is_settings(&[first]);
        if self.follows_unit {
            return is_slice || is_other;
        }
        let is_usual_size =
            self.largest_bytes == 0 || length <= (4 * self.largest_bytes).max(1 << 20);
        is_slice && starts_frame && is_usual_size || is_other && length < 4096
    }

    /// Gives the unit that starts here, after its four bytes of length, if all of it could be video.
    fn unit<'a>(&self, bytes: &'a [u8]) -> Option<&'a [u8]> {
        let &[a, b, c, d, first, second, third] = bytes.first_chunk()?;
        let length = u32::from_be_bytes([a, b, c, d]) as usize;
        ((2..=MAX_UNIT_BYTES).contains(&length) && self.may_start([first, second, third], length))
            .then_some(())?;
        let unit = bytes.get(4..4 + length)?;
        // An encoder escapes these runs of zeros, apart from any padding at the end.
        let end = unit.iter().rposition(|&byte| byte != 0)?;
        let has_zeros = [[0, 0, 0], [0, 0, 1], [0, 0, 2]]
            .iter()
            .any(|run| memchr::memmem::find(&unit[..end], run).is_some());
        (!has_zeros).then_some(unit)
    }

    fn next<'a>(&mut self, bytes: &'a [u8]) -> Option<&'a [u8]> {
        let unit = self.unit(bytes);
        self.follows_unit = unit.is_some();
        // The units before the first frame are small, and say nothing of a frame's size.
        if let Some(unit) = unit.filter(|unit| unit.len() >= 4096) {
            self.uses_high_slice_kinds |= self.largest_bytes == 0 && unit[1] == 0x88;
            self.largest_bytes = self.largest_bytes.max(unit.len());
        }
        unit
    }
}

impl Recovery {
    /// Writes what the first `most_bytes` of the file hold, as a bare stream.
    pub fn write_stream(
        &self,
        path: &Path,
        most_bytes: u64,
        out: &mut impl Write,
    ) -> io::Result<()> {
        self.copy_units(File::open(path)?.take(most_bytes), out)
    }

    fn copy_units(&self, mut file: impl Read, out: &mut impl Write) -> io::Result<()> {
        const AHEAD_BYTES: usize = MAX_UNIT_BYTES + 8;
        let mut bytes = Vec::new();
        let mut finder = UnitFinder {
            codec: self.codec,
            follows_unit: false,
            largest_bytes: 0,
            uses_high_slice_kinds: false,
        };
        out.write_all(&self.settings)?;
        loop {
            let is_last = file.by_ref().take(AHEAD_BYTES as u64).read_to_end(&mut bytes)? == 0;
            let (mut at, end) =
                (0, bytes.len().saturating_sub(if is_last { 0 } else { AHEAD_BYTES }));
            while at < end {
                let unit = finder.next(&bytes[at..]);
                unit.map_or(Ok(()), |unit| {
                    out.write_all(&START_CODE).and_then(|()| out.write_all(unit))
                })?;
                at += unit.map_or(1, |unit| 4 + unit.len());
            }
            if is_last {
                return Ok(());
            }
            bytes.drain(..at);
        }
    }
}

#[cfg(any(test, fuzzing))]
#[path = "../../../fuzz/video_recovery.rs"]
mod fuzz;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_whole_frame_comes_back_from_among_noise_wherever_the_file_is_cut() {
        for seed in 0..40 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let (mut file, mut frames) = (b"\0\0\0\x08free\0\0\0\0mdat".to_vec(), Vec::new());
            for index in 0..30 {
                let mut unit = if index % 10 == 0 { vec![0x65, 0x88] } else { vec![0x41, 0x9a] };
                unit.extend((0..rng.usize(5000..20_000)).map(|_| rng.u8(1..)));
                file.extend([&(unit.len() as u32).to_be_bytes()[..], &unit].concat());
                frames.push((file.len(), [&START_CODE[..], &unit].concat()));
                file.extend((0..rng.usize(..2) * 1500).map(|_| rng.u8(..)));
            }
            let (cut, mut stream) = (tempfile::NamedTempFile::new().unwrap(), Vec::new());
            file.truncate(rng.usize(..file.len()));
            std::fs::write(&cut, &file).unwrap();
            let recovery = Recovery { codec: Codec::H264, settings: Vec::new(), fps: None };
            recovery.write_stream(cut.path(), u64::MAX, &mut stream).unwrap();
            let whole = frames.into_iter().filter(|(end, _)| *end <= file.len());
            assert!(whole.flat_map(|(_, unit)| unit).eq(stream), "seed {seed}");
        }
    }
}
