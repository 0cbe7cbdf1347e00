//! Where frames come from: photos and videos in folders, as a card holds them.

mod camera_names;
mod chapters;
mod covered_photos;
mod decode;
mod ffmpeg;
mod ffmpeg_frames;
mod files;
mod frames;
mod glance;
mod jpeg;
mod lanes;
mod lent_settings;
mod listing;
mod other_files;
mod probe;
mod radiometric;
mod recovery;
mod stream_times;
mod tiled_tiff;
mod video;
mod video_decoder;
mod video_tracks;

pub use camera_names::NamedCamera;
pub use decode::{photo_size, read_photo, read_picture};
pub use ffmpeg::{ffmpeg, file_url, input, require_ffmpeg};
pub use ffmpeg_frames::{FfmpegFrames, Pixels, by_time};
pub use files::{files_below, has_extension, name_below};
pub use frames::{FootageFrame, Trouble, read_footage};
pub use glance::{Glance, recorded_poses, stamps, take_offs};
pub use jpeg::is_padding;
pub use lanes::map_photos;
pub use listing::{Listing, PHOTO_EXTENSIONS, Source, VIDEO_EXTENSIONS, list_sources};
pub use probe::probe;
pub use stream_times::{RecordedMoment, SearchedMoment, TimesLine, times_path};
pub use video::VideoSettings;
pub use video_decoder::{MOST_FRAMES_A_SECOND, Sampling, VideoDecoder};
pub use video_tracks::find_poses;

/// A picture, and why part of it may be missing.
type Decoded = (crate::imaging::Picture, Option<String>);

fn refuse_blank(damaged_rgb: &[u8], damage: &str) -> anyhow::Result<()> {
    anyhow::ensure!(
        damaged_rgb.iter().any(|&byte| byte != 0),
        "none of it decodes ({damage}); copy it from the card again"
    );
    Ok(())
}
