//! Pixels and boxes: pictures, scaling, drawing, thermal ranges, and the motion between frames.
//!
//! This folder knows nothing of the earth, of people or of files, and imports only `system`.

mod appearance;
mod bbox;
mod buffer;
mod drawing;
mod edges;
mod encode;
mod flat_profile;
mod grey_grid;
mod lettering;
mod motion;
mod palette;
mod patches;
mod picture;
mod progressive;
mod quality;
mod red_tint;
mod scale;
mod scene;
mod square_sums;
mod temperatures;
mod thermal;
mod turned;
mod video_levels;
mod ycc;

pub use appearance::Appearance;
pub use bbox::{BBox, IndexedBox};
pub use buffer::Buffer;
pub use drawing::mark;
pub use edges::Edges;
pub use encode::{
    Crop, alert_crop, encode_jpeg, encode_overview, encode_png, encode_recording, encode_within,
    shrink,
};
pub use flat_profile::restore_colours;
pub use grey_grid::GreyGrid;
pub use lettering::{is_in_text_border, looks_drawn};
pub use motion::{Features, Motion, Similarity};
pub use palette::Palette;
pub use patches::Patches;
pub use picture::{MAX_MEGAPIXELS, Picture, check_size};
pub use progressive::preview;
pub use quality::Quality;
pub use scale::{overview, scaled};
pub use scene::{NIGHT_SCENE, SCENE, night_scene_people, scene_people};
pub use square_sums::SquareSums;
pub use temperatures::{Temperatures, ZERO_CELSIUS_K};
pub use thermal::{stretched, stretched_bytes};
pub use turned::TurnedSquare;
pub use video_levels::VideoLevels;
