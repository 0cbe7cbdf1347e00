//! Fuzzes the search for frames in a video that has no index.

use super::{Codec, Recovery};

fuzz_target!(video_recovery);

fn video_recovery(file: &[u8]) {
    for codec in [Codec::H264, Codec::Hevc] {
        let (recovery, mut stream) =
            (Recovery { codec, settings: Vec::new(), fps: None }, Vec::new());
        recovery.copy_units(file, &mut stream).unwrap();
        assert!(stream.len() <= file.len());
    }
}
