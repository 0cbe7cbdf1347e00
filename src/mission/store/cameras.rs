//! The cameras that a mission's frames were taken with, for the next plan.

use anyhow::Result;

use super::mission::Mission;
use crate::geo::Aircraft;

pub struct FlownCamera {
    pub aircraft: Option<&'static Aircraft>,
    pub is_thermal: bool,
    /// This is in lengths of the picture's longer side.
    pub focal: f64,
    pub size_px: [u32; 2],
}

impl Mission {
    /// Gives those of the latest flight that has searched any ground with a known lens. The widest
    /// lenses come first, and of those the one that took the most pictures.
    pub fn flown_cameras(&self) -> Result<Vec<FlownCamera>> {
        let sql = "SELECT measured ->> 'aircraft' AS aircraft, measured ->> 'is_thermal' AS is_thermal,
                avg(measured ->> '$.lens.focal') AS focal, record ->> 'width' AS width, record ->> 'height' AS height
            FROM frames JOIN measurements ON frame_id = id
            WHERE is_latest AND outcome = 'searched' AND measured ->> '$.lens.focal' > 0 AND width > 0 AND height > 0
            GROUP BY aircraft, is_thermal, width, height, round(measured ->> '$.lens.focal', 1)
            ORDER BY round(focal, 1), count(*) DESC";
        for flight in self.flights.iter().rev() {
            let cameras: Vec<_> = flight.rows(sql, [], |row| {
                let name: Option<String> = row.get("aircraft")?;
                Ok(FlownCamera {
                    aircraft: name.and_then(|name| Aircraft::named(&name).ok()),
                    is_thermal: row.get("is_thermal")?,
                    focal: row.get("focal")?,
                    size_px: [row.get("width")?, row.get("height")?],
                })
            })?;
            if !cameras.is_empty() {
                return Ok(cameras);
            }
        }
        Ok(Vec::new())
    }
}

impl FlownCamera {
    /// Says whether only a thermal camera saw anything, as at night.
    pub fn are_thermal(cameras: &[FlownCamera]) -> bool {
        !cameras.is_empty() && cameras.iter().all(|camera| camera.is_thermal)
    }

    pub fn aircraft_of(cameras: &[FlownCamera]) -> Option<&'static Aircraft> {
        cameras.iter().find_map(|camera| camera.aircraft)
    }
}
