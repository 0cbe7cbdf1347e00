//! The mission folder on disk: its database, its JSON lines, and the exports that are made from it.
//!
//! This folder stores what `pipeline` gives it. It imports nothing from `link`, so that the stored
//! format and the radio format can each change without the other.

pub mod export;
pub mod json_lines;
pub mod store;
