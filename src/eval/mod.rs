//! Scores detections against labels, as the AIR paper, the VOC devkit and COCO define it.
//!
//! This folder reads label files and photos, and renders reports. It writes no mission.

mod bootstrap;
mod calibration;
mod classes;
mod figures;
mod matching;
mod page;
mod pairing;
mod photos;
mod precision;
mod read;
mod scheme;
mod scores;
mod test_set;

pub use calibration::{Calibration, Goal};
pub use classes::Classes;
pub use figures::Figures;
pub use page::{calibration_page, evaluation_page};
pub use photos::{label_folder, labelled_photos, list_photos, photo_folder};
pub use read::{BoxFile, Boxes, Role, read_boxes, read_labels};
pub use scheme::{Rank, Scheme, SchemeName};
pub use scores::{Counts, Evaluation};
pub use test_set::{Joining, TestSet};
