//! Where frames and poses come from: live cameras, footage on a card, and autopilots and their logs.
//!
//! This folder reads devices, files and other programs' output. It searches and stores nothing.

pub mod area;
pub mod camera;
pub mod copernicus;
pub mod footage;
mod geo_keys;
pub mod map_picture;
pub mod packet;
pub mod pose;
pub mod stream;
mod tiff_samples;
