//! What reviewers made of each alert.

use std::collections::HashMap;

use anyhow::{Context, Result};
use rusqlite::params;
use serde::{Deserialize, Serialize};

use super::columns::{Json, count, json};
use super::reader::Mission;
use crate::domain::now_s;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    #[default]
    Unreviewed,
    Confirmed,
    Dismissed,
}

#[derive(Clone, Default, Serialize)]
pub struct Judgement {
    pub verdict: Verdict,
    pub note: String,
}

impl Mission {
    /// Gives the latest for each alert that has one.
    pub fn judgements(&self) -> Result<HashMap<usize, Judgement>> {
        self.rows(
            "SELECT alert_id, verdict, note, max(id) FROM verdicts GROUP BY alert_id",
            [],
            |row| {
                Ok((
                    count(row, "alert_id")?,
                    Judgement { verdict: json(row, "verdict")?, note: row.get("note")? },
                ))
            },
        )
    }

    /// The verdict is on disk when this returns. It gives false if there is no such alert.
    ///
    /// What is left out stays as it was, so one reviewer's verdict cannot wipe another's note.
    pub fn judge(
        &self,
        alert_id: usize,
        verdict: Option<Verdict>,
        note: Option<&str>,
    ) -> Result<bool> {
        let sql = "INSERT INTO verdicts (alert_id, verdict, note, given_s)
            SELECT alerts.id, coalesce(?2, verdict, 'unreviewed'), coalesce(?3, note, ''), ?4
            FROM alerts LEFT JOIN verdicts ON alert_id = alerts.id
            WHERE alerts.id = ?1 ORDER BY verdicts.id DESC LIMIT 1";
        let added =
            self.database.execute(sql, params![alert_id as i64, verdict.map(Json), note, now_s()]);
        let added = added.with_context(|| {
            format!(
                "cannot save the verdict in {}; copy the folder to a disk that can be written, or stop an older sarspot that is still writing to it",
                self.folder.display()
            )
        })?;
        Ok(added == 1)
    }
}
