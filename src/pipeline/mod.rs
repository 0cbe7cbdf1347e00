//! Frames in, alerts and coverage out. A flight and a scan both go through here.
//!
//! [`Search`] finds a frame's detections and [`Locator`] its view of the ground, which together
//! make a [`SearchedFrame`]. [`AlertBuilder`] checks that frame's heading, gives its detections
//! positions and joins them into alerts. Nothing here writes to a disk or a radio.

mod alert_builder;
mod chance_map;
mod coverage;
mod frame_facts;
mod frame_problems;
mod heading;
mod locator;
mod measured;
mod measuring;
mod model_choice;
mod overlay;
mod pixel_sample;
mod placing;
mod recall;
mod recent_ground;
mod search;
mod searched_frame;
mod spotter;
mod track;

pub use alert_builder::{
    AlertBuilder, FRAMES_THAT_BEAR, LocatedFrame, ResumeState, StoredFrame, TrackedSighting,
};
pub use coverage::{AreaCoverage, ChanceBand, Coverage, CoverageMap, union};
pub use frame_facts::{FrameDetails, FrameFacts, Outcome};
pub use frame_problems::{FrameProblems, NamedProblem};
pub use heading::{Checked, Heading, HeadingCheck, HeadingState, MOST_LEGS};
pub use locator::{LensSetting, Locator};
pub use measured::{Measured, Unplaced};
pub use measuring::{AssumedDelay, CameraMeasurement, CameraMeasurer, PossiblePoses};
pub use model_choice::{ModelChoice, StartThermal};
pub use pixel_sample::PixelSample;
pub use placing::{MeasuredFrame, Placement, placements};
pub use recall::{ASSUMED_RECALL, chance_at, chance_in_middle, recall_of};
pub use recent_ground::RecentGround;
pub use search::{Search, SearchResult, SearchSettings, all_cores, reach_of};
pub use searched_frame::{LookedOver, SearchedFrame};
pub use spotter::{Error, Person, Spotted, Spotter};
pub use track::{Estimate, RESTART_S, Tracker, in_space, same_box};
