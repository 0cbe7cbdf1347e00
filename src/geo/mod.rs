//! The earth: where the camera was, and which ground each of its pixels shows.
//!
//! This folder is arithmetic only. It reads no file, and imports only boxes from `imaging`.
//!
//! Vectors in the world run north, east and down. In the camera they run forward, right and down.

mod aircraft;
mod area;
mod cells;
mod footprint;
mod georeference;
mod hidden;
mod kept_view;
mod latlon;
mod lens;
mod line_index;
mod notation;
mod pose;
mod surface;
mod terrain;
#[cfg(test)]
mod tests;
mod typed;
mod utm;
mod view;
mod web_tile;

pub use aircraft::{Aircraft, FittedCamera, RouteApp};
pub use area::{Marker, Plane, Polygons, SearchArea};
pub use cells::for_each_run;
pub use footprint::{Footprint, Sightlines};
pub use georeference::Georeference;
pub use kept_view::KeptView;
pub use latlon::{LatLon, METRES_A_DEGREE};
pub use lens::{Distortion, FOV_RANGE_DEG, Lens};
pub use line_index::LineIndex;
pub use notation::{GridLine, Notation, round_step};
pub use pose::{Attitude, Band, Capture, Facing, GPS_ERROR_M, Heights, Pose, rotation_of};
pub use surface::{Height, HeightSource, Surface};
pub use terrain::{Grid, Terrain};
pub use typed::typed_numbers;
pub use view::{Basis, NoPosition, Position, View};
pub use web_tile::WebTile;
