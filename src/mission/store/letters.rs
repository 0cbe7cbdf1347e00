//! Each flight's number in its mission, and the letter that stands for it.

use std::path::Path;

use anyhow::Result;

use super::database::NotBegun;
use super::folder::flight_folders;
use super::reader::FlightRecord;

/// I and O pass for digits, and R is for reviewers' own alerts.
const LETTERS: &[u8] = b"ABCDEFGHJKLMNPQSTUVWXYZ";

/// After Z come AA, BB and so on.
pub fn letter_of(number: u32) -> String {
    let index = number.saturating_sub(1) as usize;
    char::from(LETTERS[index % LETTERS.len()]).to_string().repeat(index / LETTERS.len() + 1)
}

/// Opens a mission's flights, in the order in which they joined. Those from before schema 5 have no
/// number, and are given the first by their age.
pub fn numbered_flights(mission: &Path) -> Result<Vec<FlightRecord>> {
    let opened = flight_folders(mission)?.into_iter().map(|folder| FlightRecord::open(&folder));
    let begun = opened.filter(|flight| !flight.as_ref().is_err_and(anyhow::Error::is::<NotBegun>));
    let mut flights = begun.collect::<Result<Vec<_>>>()?;
    flights.sort_by(|a, b| {
        a.number.cmp(&b.number).then(a.started_s.total_cmp(&b.started_s)).then(a.uid.cmp(&b.uid))
    });
    let mut last_number = 0;
    for flight in &mut flights {
        if flight.is_check {
            flight.number = None;
        } else if flight.number != Some(0) {
            // Someone may have moved another mission's flight in, which has a number that is taken.
            last_number = flight.number.unwrap_or(0).max(last_number + 1);
            flight.number = Some(last_number);
        }
    }
    Ok(flights)
}

impl FlightRecord {
    pub fn letter(&self) -> String {
        self.number.filter(|&number| number > 0).map(letter_of).unwrap_or_default()
    }

    /// This is what a message calls it.
    pub fn title(&self) -> String {
        match self.letter().as_str() {
            "" => self.name.clone(),
            letter => format!("Flight {letter}"),
        }
    }

    /// This goes before each alert's number. The first flight has none, so that a search of one
    /// flight has the very names that the pilot heard.
    pub fn alert_prefix(&self) -> String {
        if self.number > Some(1) { self.letter() } else { String::new() }
    }
}
