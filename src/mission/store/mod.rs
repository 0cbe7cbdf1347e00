//! A mission on disk: its flights, each with a database of what was searched, what was found and
//! what people made of it, and what the team has given the mission as a whole.
//!
//! A frame goes in with its sightings and alerts in one transaction, so a crash leaves a flight
//! that is whole up to some frame, from which its run can go on.

mod basemap;
mod browsing;
mod cameras;
mod changes;
mod columns;
mod copies;
mod copying;
mod database;
mod earlier_runs;
mod folder;
mod footing;
mod ground_writer;
mod history;
mod inserts;
mod joining;
mod judgement;
mod kept_files;
mod letters;
mod live_writer;
mod lookups;
mod migrations;
mod mission;
mod pictures;
mod placing;
mod prepared;
mod reader;
mod recordings;
mod rows;
mod run_setup;
mod run_writer;
mod scan_writer;
mod snapshot;
mod sources;
mod statement;
mod summaries;
mod verdicts;

pub use basemap::Basemap;
pub use browsing::Original;
pub use cameras::FlownCamera;
pub use changes::ChangeWatch;
pub use copies::gather_detections;
pub use folder::{
    ANNOTATED_FOLDER, DATABASE_FILE, DOWNLOADS_FOLDER, FRAMES_FOLDER, PREPARED_FILE,
    RECORDING_FOLDER, Refusal, TERRAIN_FOLDER, flight_folders, free_flight_folder, is_mission,
    is_own_output, lock_ground, mission_folder_of, missions_put_aside, put_aside,
};
pub use footing::{Elevation, Placed};
pub use ground_writer::GroundWriter;
pub use history::{History, LastFrame};
pub use joining::{Home, NewFlight};
pub use judgement::Judgement;
pub use kept_files::{KeptFile, TerrainFiles};
pub use live_writer::LiveWriter;
pub use lookups::FrameView;
pub use mission::Mission;
pub use pictures::{ByPicture, PictureMarks};
pub use prepared::{Given, Particulars, Prepared};
pub use reader::FlightRecord;
pub use recordings::{Recorder, recorder_of};
pub use rows::{AlertRow, Kind, LAST_DETECTED_ID, SightingRow, SourceRow};
pub use run_setup::{RunSettings, RunSetup};
pub use run_writer::LockedFlight;
pub use scan_writer::{ScanSetup, ScanWriter};
pub use snapshot::Extent;
pub use sources::known_sources;
pub use statement::{FieldState, Reason, Verdict};
pub use summaries::{FlightSummary, MissionSummary};
pub use verdicts::Change;
