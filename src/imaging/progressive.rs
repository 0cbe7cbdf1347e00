//! A rough picture out of the start of a progressive JPEG, whose rest has not come yet.

const START_OF_SCAN: &[u8] = &[0xFF, 0xDA];
const END_OF_IMAGE: &[u8] = &[0xFF, 0xD9];
/// In libjpeg's order of scans, these hold the top bits of the colours and of the coarse shapes.
const PREVIEW_SCANS: usize = 4;

/// Gives a whole JPEG, once `start` holds enough scans to show a person.
pub fn preview(start: &[u8]) -> Option<Vec<u8>> {
    let last_scan = memchr::memmem::find_iter(start, START_OF_SCAN).nth(PREVIEW_SCANS - 1)?;
    let data = last_scan + START_OF_SCAN.len();
    // Within a scan, a zero follows every byte that could be taken for a marker.
    let length = start[data..].windows(2).position(|pair| pair[0] == 0xFF && pair[1] != 0)?;
    Some([&start[..data + length], END_OF_IMAGE].concat())
}
