//! What reviewers made of each alert.

use std::collections::HashMap;

use anyhow::{Context, Result};
use rusqlite::{Transaction, params};
use serde::{Deserialize, Serialize};

use super::columns::{Json, count, json};
use super::database::in_plain_words;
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
    /// It was dismissed, and has been found again since.
    pub is_reopened: bool,
}

/// Takes back the alert's dismissal, if it has one: what has been seen since may be someone else.
pub(super) fn reopen(database: &Transaction, alert_id: usize) -> Result<()> {
    let sql = "INSERT INTO verdicts (alert_id, verdict, note, given_s, is_reopened)
        SELECT alert_id, 'unreviewed', note, ?2, 1 FROM verdicts
        WHERE id = (SELECT max(id) FROM verdicts WHERE alert_id = ?1) AND verdict = 'dismissed'";
    database.prepare_cached(sql)?.execute(params![alert_id as i64, now_s()])?;
    Ok(())
}

impl Mission {
    /// Gives the latest for each alert that has one.
    pub fn judgements(&self) -> Result<HashMap<usize, Judgement>> {
        self.rows(
            "SELECT alert_id, verdict, note, is_reopened, max(id) FROM verdicts GROUP BY alert_id",
            [],
            |row| {
                Ok((
                    count(row, "alert_id")?,
                    Judgement {
                        verdict: json(row, "verdict")?,
                        note: row.get("note")?,
                        is_reopened: row.get("is_reopened")?,
                    },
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
        let sql = "INSERT INTO verdicts (alert_id, verdict, note, given_s, is_reopened)
            SELECT alerts.id, coalesce(?2, verdict, 'unreviewed'), coalesce(?3, note, ''), ?4,
                ?2 ISNULL AND is_reopened IS 1
            FROM alerts LEFT JOIN verdicts ON alert_id = alerts.id
            WHERE alerts.id = ?1 ORDER BY verdicts.id DESC LIMIT 1";
        let added =
            self.database.execute(sql, params![alert_id as i64, verdict.map(Json), note, now_s()]);
        let added = added.map_err(|error| in_plain_words(error.into())).with_context(|| {
            format!(
                "cannot save the verdict in {}; copy the folder to a disk that can be written, or stop an older sarspot that is still writing to it",
                self.folder.display()
            )
        })?;
        Ok(added == 1)
    }
}
