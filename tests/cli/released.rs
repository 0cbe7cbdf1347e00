//! A config and a recorded frame, as they were released.

use crate::flight::distance_m;
use crate::onboard::assert_every_line_is_accepted;
use crate::program::Folder;

#[test]
fn every_key_of_the_released_config_is_still_accepted() {
    assert_every_line_is_accepted(include_str!("../fixtures/config-1.toml"));
}

#[test]
fn a_frame_that_the_release_recorded_keeps_its_pose_and_lens() {
    let folder = Folder::new();
    folder.write("frame.jpg", include_bytes!("../fixtures/recorded-frame-1.jpg"));
    // It was flown east at 40 m with a 24 mm lens, so by hand its top edge is 21.6 m to the east.
    let placed = folder.json("locate frame.jpg 32 0");
    assert!(distance_m(&placed, [46.55, 7.980_282]) < 0.05, "{placed}");
}
