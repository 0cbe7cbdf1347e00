//! A controller with the habits that ffmpeg's own sender lacks.

use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::process::Command;
use std::time::Duration;

use serde_json::Value;

use crate::program::{Folder, number};

#[derive(Clone, Copy, Debug, Default)]
pub struct Habits {
    /// It names its codec with these letters, as in Enhanced RTMP.
    pub letters: Option<&'static str>,
    pub adds_empty_units: bool,
    pub first_ms: u32,
    pub leaves_out_repeated_time: bool,
    pub aggregates: bool,
}

/// The frames of an MP4 of ten a second.
pub struct Clip {
    flv_number: u8,
    settings: Vec<u8>,
    /// Each comes with how much later it is shown than decoded, and whether it is a key frame.
    frames: Vec<(Vec<u8>, i32, bool)>,
}

impl Clip {
    pub fn read(folder: &Folder, name: &str) -> Self {
        let bytes = std::fs::read(folder.path(name)).unwrap();
        let find = |(mark, flv_number)| Some((memchr::memmem::rfind(&bytes, mark)?, flv_number));
        let (at, flv_number) = [(b"hvcC", 12), (b"avcC", 7)]
            .map(|(mark, number)| (&mark[..], number))
            .into_iter()
            .find_map(find)
            .unwrap();
        let end = at - 4 + u32::from_be_bytes(bytes[at - 4..at].try_into().unwrap()) as usize;
        let listed = folder
            .tool(Command::new("ffprobe"), &format!("-v error -show_packets -of json {name}"));
        let listed: Value = serde_json::from_str(&listed).unwrap();
        let frame = |packet: &Value| {
            let [at, size, shown_s, decoded_s] = ["pos", "size", "pts_time", "dts_time"]
                .map(|key| number(&packet[key].as_str().unwrap().parse().unwrap()));
            let is_key = packet["flags"].as_str().unwrap().starts_with('K');
            (
                bytes[at as usize..][..size as usize].to_vec(),
                (1e3 * (shown_s - decoded_s)).round() as i32,
                is_key,
            )
        };
        let frames = listed["packets"].as_array().unwrap().iter().map(frame).collect();
        Clip { flv_number, settings: bytes[at + 4..end].to_vec(), frames }
    }

    fn body(
        &self,
        habits: Habits,
        is_key: bool,
        offset_ms: Option<i32>,
        payload: &[u8],
    ) -> Vec<u8> {
        let (kind, is_frame) = (if is_key { 0x10 } else { 0x20 }, u8::from(offset_ms.is_some()));
        let offset = offset_ms.or(habits.letters.is_none().then_some(0)).map(i32::to_be_bytes);
        let start = match habits.letters {
            Some(letters) => [&[0x80 | kind | is_frame], letters.as_bytes()].concat(),
            None => vec![kind | self.flv_number, is_frame],
        };
        [&start[..], offset.as_ref().map_or(&[][..], |offset| &offset[1..]), payload].concat()
    }

    /// Sends the clip over and over to `rtmp://ADDRESS/live/key`, until `is_over` says so.
    pub fn send(
        &self,
        address: &str,
        habits: Habits,
        is_over: impl Fn() -> bool,
    ) -> io::Result<()> {
        let mut socket = publish(address)?;
        socket.write_all(&chunks(9, 0, &self.body(habits, true, None, &self.settings), habits))?;
        for (index, (units, offset_ms, is_key)) in
            (0..).zip(self.frames.iter().cycle()).take_while(|_| !is_over())
        {
            let empty = &[0; 4][..if habits.adds_empty_units { 4 } else { 0 }];
            let body =
                self.body(habits, *is_key, Some(*offset_ms), &[empty, units, empty].concat());
            let tag =
                [&[9], &(body.len() as u32).to_be_bytes()[1..], &[0; 7], &body, &[0; 4]].concat();
            let (kind, body) = if habits.aggregates { (22, tag) } else { (9, body) };
            socket.write_all(&chunks(
                kind,
                habits.first_ms.wrapping_add(100 * index),
                &body,
                habits,
            ))?;
            std::thread::sleep(Duration::from_millis(100));
        }
        Ok(())
    }
}

fn chunks(kind: u8, time_ms: u32, body: &[u8], habits: Habits) -> Vec<u8> {
    let extended = &time_ms.to_be_bytes()[..if time_ms >= 0xff_ffff { 4 } else { 0 }];
    let going_on =
        [&[0xc4][..], if habits.leaves_out_repeated_time { &[][..] } else { extended }].concat();
    let [time, length] = [time_ms.min(0xff_ffff), body.len() as u32].map(u32::to_be_bytes);
    [
        &[4],
        &time[1..],
        &length[1..],
        &[kind, 1, 0, 0, 0],
        extended,
        &body.chunks(128).collect::<Vec<_>>().join(&going_on[..]),
    ]
    .concat()
}

/// It does not wait for the answers.
pub fn publish(address: &str) -> io::Result<TcpStream> {
    let mut socket = TcpStream::connect(address)?;
    socket.write_all(&[3; 1 + 2 * 1536])?;
    socket.read_exact(&mut [0; 1 + 2 * 1536])?;
    let connect = b"\x02\0\x07connect\0\0\0\0\0\0\0\0\0\x03\0\x03app\x02\0\x04live\0\0\x09";
    for command in [&connect[..], b"\x02\0\x07publish\0\0\0\0\0\0\0\0\0\x05\x02\0\x03key"] {
        socket.write_all(&chunks(20, 0, command, Habits::default()))?;
    }
    Ok(socket)
}
