//! Adds a `djmd` track to an MP4, as DJI's aircraft write one.

use prost::encoding::encode_varint;

pub struct Record {
    pub place: [f64; 2],
    pub height_m: f64,
    /// These are the pitch, the roll and the yaw.
    pub gimbal_deg: [f64; 3],
}

fn varint(number: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    encode_varint(number, &mut bytes);
    bytes
}

fn message(number: u8, parts: &[&[u8]]) -> Vec<u8> {
    [vec![number << 3 | 2], varint(parts.concat().len() as u64), parts.concat()].concat()
}

/// Protobuf leaves out a zero.
fn integer(number: u8, value: f64) -> Vec<u8> {
    let value = value.round() as i64;
    if value == 0 { Vec::new() } else { [vec![number << 3], varint(value as u64)].concat() }
}

impl Record {
    fn bytes(&self, protocol: &str) -> Vec<u8> {
        let [lat, lon] = self
            .place
            .map(|degrees| if protocol == "Mavic4" { degrees } else { degrees.to_radians() });
        let place =
            message(1, &[&[2 << 3 | 1], &lat.to_le_bytes(), &[3 << 3 | 1], &lon.to_le_bytes()]);
        let position = message(4, &[&place, &integer(2, 1e3 * (850.0 + self.height_m))]);
        let height = message(5, &[&[1 << 3 | 5], &(1e3 * self.height_m as f32).to_le_bytes()]);
        let angles: Vec<u8> = (1..)
            .zip(self.gimbal_deg)
            .flat_map(|(number, angle)| integer(number, 10.0 * angle))
            .collect();
        if protocol == "AVATA2" {
            return message(3, &[&message(4, &[&message(3, &[&angles]), &position, &height])]);
        }
        message(3, &[&message(3, &[&position, &height]), &message(4, &[&message(3, &[&angles])])])
    }
}

fn atom(name: &str, parts: &[&[u8]]) -> Vec<u8> {
    [&(8 + parts.concat().len() as u32).to_be_bytes(), name.as_bytes(), &parts.concat()].concat()
}

fn words(numbers: &[u32]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_be_bytes()).collect()
}

/// `mp4` ends with its index, and has a frame for each record. The records go last in the file.
pub fn with_track(mp4: &[u8], protocol: &str, records: &[Record], frame_ms: u32) -> Vec<u8> {
    let mut samples: Vec<_> = records.iter().map(|record| record.bytes(protocol)).collect();
    let name = message(1, &[format!("dvtm_{protocol}.proto").as_bytes()]);
    samples[0].splice(..0, message(1, &[&message(1, &[&name])]));
    let (count, sizes) =
        (samples.len() as u32, Vec::from_iter(samples.iter().map(|sample| sample.len() as u32)));
    let index_at = memchr::memmem::rfind(mp4, b"moov").unwrap() - 4;
    let index = |records_at: u32| {
        let table = [
            atom("stsd", &[&words(&[0, 1]), &atom("djmd", &[&words(&[0, 1, 0])])]),
            atom("stts", &[&words(&[0, 1, count, frame_ms])]),
            atom("stsc", &[&words(&[0, 1, 1, count, 1])]),
            atom("stsz", &[&words(&[0, 0, count]), &words(&sizes)]),
            atom("stco", &[&words(&[0, 1, records_at])]),
        ];
        let media = [
            atom("mdhd", &[&words(&[0, 0, 0, 1000, count * frame_ms, 0])]),
            atom("hdlr", &[&words(&[0, 0]), b"meta", &[0; 12], b"DJI meta\0"]),
            atom("minf", &[&atom("stbl", &[&table.concat()])]),
        ];
        let header = atom("tkhd", &[&words(&[3, 0, 0, 2, 0, count * frame_ms]), &[0; 60]]);
        atom(
            "moov",
            &[&mp4[index_at + 8..], &atom("trak", &[&header, &atom("mdia", &[&media.concat()])])],
        )
    };
    let records_at = index_at + index(0).len() + 8;
    [&mp4[..index_at], &index(records_at as u32), &atom("mdat", &[&samples.concat()])].concat()
}
