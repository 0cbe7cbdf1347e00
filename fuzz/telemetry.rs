//! Fuzzes the readers of poses, as far as the pose that a frame would be given.

use super::{dataflash, tlog, tlog_records};
use crate::geo::{LatLon, Pose};
use crate::input::packet::{Packet, Parser, crc_extra};
use crate::input::pose::streams::poses;
use crate::input::pose::{Autopilot, DjmdReader, FilmedBy, FlightLog, Mount, read_srt};

fuzz_target!(mavlink_packets);
fuzz_target!(dataflash_log);
fuzz_target!(subtitles);
fuzz_target!(djmd_track);

/// The input is read both as a live link and as a ground station's log.
fn mavlink_packets(bytes: &[u8]) {
    let bytes = with_checksums(bytes);
    let (mut parser, mut autopilot) = (Parser::default(), Autopilot::new(None, Mount::UNSTATED));
    let mut now_s = 0.0;
    for piece in bytes.chunks(37) {
        now_s += 0.1;
        parser.push(piece, |packet| autopilot.receive(now_s, &packet));
    }
    autopilot.fault(now_s);
    autopilot.pose_at(now_s, 0.1).into_iter().for_each(check_pose);

    if let Ok(messages) = tlog::of_own_aircraft(tlog_records::read_records(&bytes).0, None) {
        check_log(&FlightLog::of(poses(&messages, Mount::UNSTATED)));
    }
}

/// A fuzzer would hardly ever guess a checksum, so each packet that sarspot knows is given its own.
fn with_checksums(bytes: &[u8]) -> Vec<u8> {
    const SIGNATURE_BYTES: usize = 13;
    let (mut bytes, mut start) = (bytes.to_vec(), 0);
    while start < bytes.len() {
        let known = Packet::at(&bytes[start..]).and_then(|packet| {
            let after_bytes = 2 + packet.signed.map_or(0, |_| SIGNATURE_BYTES);
            Some((packet.length, start + packet.length - after_bytes, crc_extra(packet.id)?))
        });
        if let Some((_, end, extra)) = known {
            let checksum = mavlink::calculate_crc(&bytes[start + 1..end], extra);
            bytes[end..end + 2].copy_from_slice(&checksum.to_le_bytes());
        }
        start += known.map_or(1, |(length, ..)| length);
    }
    bytes
}

fn dataflash_log(bytes: &[u8]) {
    if let Ok(parsed) = dataflash::read(bytes) {
        check_log(&FlightLog::of(poses(&parsed.content, Mount::UNSTATED)));
    }
}

fn subtitles(bytes: &[u8]) {
    let subtitles = read_srt(bytes).unwrap();
    check_log(&subtitles.log);
    subtitles.capture(0.5, [1920.0, 1080.0]).pose.into_iter().for_each(check_pose);
}

/// Each record follows one byte that gives its length.
fn djmd_track(mut bytes: &[u8]) {
    let (mut reader, mut time_s) =
        (DjmdReader::new(FilmedBy::Wide, bytes.len().is_multiple_of(2)), 0.0);
    while let Some(record) =
        bytes.split_off_first().and_then(|&length| bytes.split_off(..length.into()))
    {
        reader.take(time_s, record);
        time_s += 0.1;
    }
    let poses = reader.finish(None);
    check_log(&poses.log);
    let lens = poses.capture(0.05, [1920.0, 1080.0]).lens;
    assert!(lens.is_none_or(|lens| lens.focal.is_finite() && lens.error.is_finite()));
}

fn check_log(log: &FlightLog) {
    let moments_s = log.poses.samples().iter().flat_map(|&(time_s, _)| [time_s, time_s + 0.05]);
    moments_s.filter_map(|time_s| log.pose_at(time_s, 0.1)).for_each(check_pose);
}

/// A number that is not one would go on into a pin and its radius.
fn check_pose(pose: Pose) {
    let (LatLon { lat, lon }, heights) = (pose.place, pose.heights);
    assert!(lat.abs() <= 90.0 && lon.abs() <= 180.0, "{lat}, {lon}");
    let numbers = [heights.above_sea_m, heights.above_launch_m, heights.above_ground_m];
    let angles_deg = pose.attitude.into_iter().flat_map(|attitude| attitude.angles_deg());
    let numbers: Vec<f64> =
        numbers.into_iter().flatten().chain([pose.place_error_m]).chain(angles_deg).collect();
    assert!(numbers.iter().all(|number| number.is_finite()), "{numbers:?}");
}
