//! `sarspot fly`, with a pipe for its camera and an autopilot on loopback.

use std::io::Write;
use std::process::ChildStdin;
use std::time::Duration;

use image::RgbImage;

use crate::autopilot::Autopilot;
use crate::background::{Background, wait_until};
use crate::flight::{FOCAL_35MM, Spot};
use crate::program::Folder;
use crate::scene;

pub struct Flight {
    pub folder: Folder,
    pub autopilot: Autopilot,
    pub sarspot: Background,
    pub camera: ChildStdin,
}

impl Flight {
    pub fn start(more: &str) -> Self {
        Self::start_in(Folder::new(), Autopilot::start(), more)
    }

    pub fn start_in(folder: Folder, autopilot: Autopilot, more: &str) -> Self {
        let options = format!(
            "--source - --out mission --link {} --focal-35mm {FOCAL_35MM} --delay-ms 0 {more}",
            autopilot.url
        );
        let heard_before = autopilot.heard().len();
        let mut sarspot = Background::start(&folder, &format!("fly {options}"));
        // A busy machine is slow to start it, and a frame that came before the link would have no pose.
        wait_until(|| autopilot.heard().len() > heard_before, || sarspot.output());
        Flight { camera: sarspot.input(), folder, autopilot, sarspot }
    }

    /// With a little noise, as from a sensor.
    pub fn film(&mut self, picture: &RgbImage) {
        let mut picture = picture.clone();
        picture.iter_mut().take(50_000).for_each(|level| *level ^= fastrand::u8(..2));
        self.camera.write_all(&scene::jpeg(&picture)).unwrap();
        std::thread::sleep(Duration::from_millis(300));
    }

    /// Also waits until the frame is stored.
    pub fn film_one(&mut self, picture: &RgbImage) {
        let path = self.folder.path("mission/detections.jsonl");
        let stored = || std::fs::read_to_string(&path).unwrap_or_default().lines().count();
        let before = stored();
        self.film(picture);
        wait_until(|| stored() > before, || self.sarspot.output());
        // Its recording follows it.
        std::thread::sleep(Duration::from_millis(200));
    }

    #[track_caller]
    pub fn film_until(&mut self, words: &str, mut film: impl FnMut(&mut Self)) {
        let start = std::time::Instant::now();
        while !self.autopilot.has_shown(words) {
            assert!(
                start.elapsed().as_secs() < 120,
                "no {words:?} in {:#?}",
                self.autopilot.texts()
            );
            film(self);
        }
    }

    /// The autopilot is there well before the picture is.
    pub fn move_to(&mut self, spot: Spot, height_m: f64) {
        std::thread::sleep(Duration::from_millis(500));
        self.autopilot.hover_at(spot, height_m);
        std::thread::sleep(Duration::from_millis(1000));
    }
}
