//! The limit on the memory that all the elevation models take together.

use anyhow::{Result, ensure};

/// These take 1 GB in memory. They are 19 of SRTM's finest tiles, or 250 km² at 1 m.
pub const MAX_SAMPLES: u64 = 250_000_000;

pub fn check_room(samples: u64, room: u64) -> Result<()> {
    ensure!(
        samples <= room,
        "the models together are over the limit of {MAX_SAMPLES} samples; cut them down to the search area"
    );
    Ok(())
}
