//! What reviewers made of each alert.

use std::collections::HashMap;

use anyhow::Result;
use rusqlite::params;
use serde::{Deserialize, Serialize};

use super::Mission;
use super::columns::{Json, count, json};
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
    /// The latest for each alert that has one.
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

    /// On disk when this returns; false if there is no such alert.
    ///
    /// What is left out stays as it was, so one reviewer's verdict cannot wipe another's note.
    pub fn judge(
        &self,
        alert_id: usize,
        verdict: Option<Verdict>,
        note: Option<&str>,
    ) -> Result<bool> {
        let sql = "INSERT INTO verdicts
            SELECT NULL, alerts.id, coalesce(?2, verdict, 'unreviewed'), coalesce(?3, note, ''), ?4
            FROM alerts LEFT JOIN verdicts ON alert_id = alerts.id
            WHERE alerts.id = ?1 ORDER BY verdicts.id DESC LIMIT 1";
        Ok(self
            .database
            .execute(sql, params![alert_id as i64, verdict.map(Json), note, now_s()])?
            == 1)
    }
}
