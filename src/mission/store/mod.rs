//! The mission's database: what was searched, what was found, and what people made of it.
//!
//! A frame goes in with its sightings and alerts in one transaction, so a crash leaves a mission
//! that is whole up to some frame, from which the scan can go on.

mod browsing;
mod columns;
mod copies;
mod database;
mod flight_writer;
mod folder;
mod ground_writer;
mod history;
mod inserts;
mod kept_ground;
mod migrations;
mod placing;
mod reader;
mod recording_gaps;
mod rows;
mod setup;
mod verdicts;
mod writer;

pub use flight_writer::FlightWriter;
pub use folder::{
    ANNOTATED_FOLDER, FRAMES_FOLDER, RECORDING_FOLDER, Refusal, free_late_folder, is_mission,
    is_own_output, lock_ground_folder, put_aside,
};
pub use ground_writer::GroundWriter;
pub use history::{History, LastFrame};
pub use placing::Placer;
pub use reader::FlightRecord;
pub use recording_gaps::recording_gaps;
pub use rows::{AlertRow, LAST_DETECTED_ID, SightingRow};
pub use setup::{Kind, MissionSetup};
pub use verdicts::{Change, Judgement, Reason, Verdict};
pub use writer::MissionWriter;
