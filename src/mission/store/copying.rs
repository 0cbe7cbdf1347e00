//! Copies a live run from one record of a flight into another, with its alerts and what was said of them.

use anyhow::Result;
use rusqlite::types::Value;
use rusqlite::{OptionalExtension, Transaction, params_from_iter};

use super::inserts::next_sighting_id;
use super::reader::FlightRecord;
use super::run_writer::LockedFlight;

/// Copies the rows that `filter` chooses. `changes` gives some columns an expression in place of their value.
///
/// `from` may be a migrated copy in memory, so it cannot be attached.
fn copy_rows(
    (from, to): (&FlightRecord, &Transaction),
    table: &str,
    filter: &str,
    changes: &[(&str, String)],
) -> Result<()> {
    let names: Vec<String> = (to.prepare(&format!("SELECT * FROM {table}"))?.column_names())
        .map(str::to_owned)
        .collect();
    let expression = |name: &String| {
        let change = changes.iter().find(|(column, _)| column == name);
        change.map_or(name.clone(), |(_, expression)| expression.clone())
    };
    let expressions = names.iter().map(expression).collect::<Vec<_>>().join(", ");
    let mut read =
        from.database.prepare(&format!("SELECT {expressions} FROM {table} WHERE {filter}"))?;
    let marks = vec!["?"; names.len()].join(", ");
    let mut insert = to.prepare(&format!("INSERT OR IGNORE INTO {table} VALUES ({marks})"))?;
    let mut rows = read.query([])?;
    while let Some(row) = rows.next()? {
        let values =
            (0..names.len()).map(|index| row.get(index)).collect::<Result<Vec<Value>, _>>();
        insert.execute(params_from_iter(values?))?;
    }
    Ok(())
}

impl LockedFlight {
    /// Adds whatever this flight lacks of that run of `from`, and says whether there was anything.
    pub(super) fn copy_run(&mut self, from: &FlightRecord, run_id: i64) -> Result<bool> {
        let _one_moment = from.database.unchecked_transaction()?;
        let sql = "SELECT radio_run, started_s FROM runs WHERE id = ?";
        let identity: (Option<u32>, f64) =
            from.database.query_row(sql, [run_id], |row| row.try_into())?;
        self.write(|to| {
            let number = |sql: &str| to.query_row(sql, [], |row| row.get::<_, i64>(0));
            let sql =
                "SELECT id FROM runs WHERE kind = 'flight' AND radio_run IS ? AND started_s = ?";
            let copied_run = to.query_row(sql, identity, |row| row.get(0)).optional()?;
            let to_run = copied_run.unwrap_or(number("SELECT ifnull(max(id), 0) + 1 FROM runs")?);
            let copied = number(&format!("SELECT count(*) FROM frames WHERE run_id = {to_run}"))?;
            let sql =
                "SELECT (SELECT id FROM frames WHERE run_id = ? ORDER BY id LIMIT 1 OFFSET ?)";
            let Some(first) = from.value::<Option<i64>>(sql, [run_id, copied])? else {
                return Ok(false);
            };

            let is_new = format!("run_id = {run_id} AND id >= {first}");
            let of_frames = format!("frame_id IN (SELECT id FROM frames WHERE {is_new})");
            let alert_ids = format!("(SELECT alert_id FROM sightings WHERE {of_frames})");
            let (of_alerts, run) = (format!("alert_id IN {alert_ids}"), to_run.to_string());
            let frame_shift = number("SELECT ifnull(max(id), 0) + 1 FROM frames")? - first;
            let sighting_shift = next_sighting_id(to)? - 1;
            let frame_id = || ("frame_id", format!("frame_id + {frame_shift}"));
            let new_frame = || format!("id + {frame_shift}");
            let copy =
                |table, filter: &str, changes: &[_]| copy_rows((from, to), table, filter, changes);

            copy("runs", &format!("id = {run_id}"), &[("id", run.clone())])?;
            let frame = [
                ("id", new_frame()),
                ("picture_id", new_frame()),
                ("run_id", run.clone()),
                ("is_latest", "1".to_owned()),
            ];
            copy("frames", &is_new, &frame)?;
            for table in ["overviews", "measurements", "weak_detections", "looks"] {
                copy(table, &of_frames, &[frame_id()])?;
            }
            copy("alerts", &format!("id IN {alert_ids}"), &[("run_id", run)])?;
            copy("deliveries", &of_alerts, &[])?;
            copy("statements", &of_alerts, &[("id", "NULL".to_owned())])?;
            copy("sightings", &of_frames, &[("id", format!("id + {sighting_shift}")), frame_id()])?;
            let of_sightings =
                format!("sighting_id IN (SELECT id FROM sightings WHERE {of_frames})");
            copy(
                "crops",
                &of_sightings,
                &[("sighting_id", format!("sighting_id + {sighting_shift}"))],
            )?;

            // What the radio brought of an alert is one of these sightings, unless the copy is from before it.
            to.execute_batch(&format!(
                "CREATE TEMP TABLE outdone AS SELECT alert_id, count(*) AS revision FROM sightings
                    JOIN frames ON frames.id = frame_id JOIN alerts ON alerts.id = alert_id
                    WHERE frames.run_id = {to_run} AND (SELECT kind FROM mission) = 'received'
                    GROUP BY alert_id HAVING count(*) >= radio_revision;
                DELETE FROM crops WHERE sighting_id IN (SELECT alert_id FROM outdone);
                DELETE FROM sightings WHERE id IN (SELECT alert_id FROM outdone) AND id = alert_id;
                UPDATE alerts SET radio_revision = revision FROM outdone WHERE id = alert_id;
                DROP TABLE outdone;
                UPDATE mission SET placed_with = iif(placed_with = '', '', NULL)"
            ))?;
            Ok(true)
        })
    }

    /// Takes a live run out, with the alerts that it raised.
    pub(super) fn remove_run(&mut self, run_id: i64) -> Result<()> {
        let of_frames = format!("frame_id IN (SELECT id FROM frames WHERE run_id = {run_id})");
        let of_alerts = format!("alert_id IN (SELECT id FROM alerts WHERE run_id = {run_id})");
        // A row goes before those that it refers to.
        let rows = [
            ("crops", format!("sighting_id IN (SELECT id FROM sightings WHERE {of_frames})")),
            ("sightings", of_frames.clone()),
            ("deliveries", of_alerts.clone()),
            ("statements", of_alerts),
            ("alerts", format!("run_id = {run_id}")),
            ("overviews", of_frames.clone()),
            ("measurements", of_frames.clone()),
            ("weak_detections", of_frames.clone()),
            ("looks", of_frames),
            ("frames", format!("run_id = {run_id}")),
            ("runs", format!("id = {run_id}")),
        ];
        self.write(|database| {
            let delete = |(table, filter)| {
                database.execute(&format!("DELETE FROM {table} WHERE {filter}"), [])
            };
            Ok(rows.into_iter().try_for_each(|table| delete(table).map(drop))?)
        })
    }
}
