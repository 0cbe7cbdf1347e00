//! CSV.

use anyhow::Result;

use super::RankedAlert;

/// The fields of `RankedAlert`. Written out, so that a mission without alerts has a header too.
const COLUMNS: &str = "id,rank,title,verdict,lat,lon,radius_m,mgrs,peak,sightings,note,label,basis,\
    height_source,position_note,mission,frame,video_time_s,taken";

pub fn csv(alerts: Vec<RankedAlert>) -> Result<String> {
    let mut table = csv::WriterBuilder::new().has_headers(false).from_writer(Vec::new());
    table.write_record(COLUMNS.split(','))?;
    for mut alert in alerts {
        // Programs count on these columns, so a dispute and a state on the ground go in the note.
        for remark in [&alert.dispute, &alert.field_remark].into_iter().flatten() {
            alert.note = format!("{remark} {}", alert.note).trim_end().to_owned();
        }
        let mut label = alert.label.as_str().to_owned();
        for text in
            [&mut alert.title, &mut alert.note, &mut label, &mut alert.mission, &mut alert.frame]
        {
            // Otherwise a spreadsheet would run it as a formula.
            if text.trim_start().starts_with(['=', '+', '-', '@']) {
                text.insert(0, '\'');
            }
        }
        alert.label = label.into();
        table.serialize(alert)?;
    }
    Ok(String::from_utf8(table.into_inner()?)?)
}
