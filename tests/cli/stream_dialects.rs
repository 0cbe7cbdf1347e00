//! Each controller's way of sending is played, and the page says what arrives if it cannot be.

use std::io::Write;
use std::net::TcpStream;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::program::Folder;
use crate::rtmp_sender::{Clip, Habits, publish};
use crate::streams::{Watch, frames_in, with_clip};
use crate::videos::ffmpeg;

const SOURCE: &str = "rtmp://127.0.0.1:0/live/key";

fn socket_of(watch: &Watch) -> String {
    watch.address().split('/').nth(2).unwrap().to_owned()
}

fn while_sending(watch: &Watch, clip: &Clip, habits: Habits, check: impl FnOnce()) {
    let (socket, is_over) = (socket_of(watch), AtomicBool::new(false));
    std::thread::scope(|scope| {
        scope.spawn(|| clip.send(&socket, habits, || is_over.load(Ordering::Relaxed)));
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(check));
        is_over.store(true, Ordering::Relaxed);
        assert!(outcome.is_ok(), "{habits:?}");
    });
}

fn clip(folder: &Folder, codec: &str) -> Clip {
    ffmpeg(
        folder,
        &format!("-y -i clip.flv -an -r 10 -c:v {codec} -preset superfast -crf 18 -g 10 clip.mp4"),
    );
    Clip::read(folder, "clip.mp4")
}

#[test]
fn h265_empty_units_and_each_dialect_of_chunks_are_searched_and_recorded() {
    let Some(folder) = with_clip() else { return };
    let (h264, h265) = (
        clip(&folder, "libx264"),
        clip(&folder, "libx265 -x265-params log-level=error:open-gop=0"),
    );
    let plain = Habits::default();
    for (clip, habits) in [
        (&h265, plain),
        (
            &h265,
            Habits { letters: Some("hvc1"), adds_empty_units: true, aggregates: true, ..plain },
        ),
        (&h264, Habits { adds_empty_units: true, first_ms: u32::MAX - 250, ..plain }),
        (
            &h264,
            Habits {
                letters: Some("avc1"),
                first_ms: 1 << 25,
                leaves_out_repeated_time: true,
                ..plain
            },
        ),
    ] {
        let watch = Watch::start(&folder, SOURCE);
        while_sending(&watch, clip, habits, || {
            watch.program.says("PERSON #1");
            watch.searches_more(8);
        });
        let said = watch.program.stop();
        let recorded = frames_in(&folder, "mission/recording/stream-0001-0000.mkv");
        assert!(recorded >= 15 && !said.contains("turned away"), "{habits:?}: {recorded} {said}");
        std::fs::remove_dir_all(folder.path("mission")).unwrap();
    }
}

#[test]
fn what_arrives_and_cannot_be_played_is_named_with_what_to_change() {
    let Some(folder) = with_clip() else { return };
    let (watch, clip) = (Watch::start(&folder, SOURCE), clip(&folder, "libx264"));
    TcpStream::connect(socket_of(&watch)).unwrap().write_all(&[22, 3, 1]).unwrap();
    watch.warns("it speaks RTMPS");
    while_sending(&watch, &clip, Habits { letters: Some("av01"), ..Habits::default() }, || {
        watch.warns("ARRIVES AS AV1 AND CANNOT BE DECODED");
        assert!(!watch.stream()["troubles"].to_string().contains("NO STREAM YET"));
    });
    watch.warns("NO STREAM YET");
    let _silent = publish(&socket_of(&watch)).unwrap();
    watch.warns("CONNECTED AND SENDS NO VIDEO");
}
