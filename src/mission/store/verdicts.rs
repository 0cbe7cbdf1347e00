//! Stores what is said about each alert. Statements are only ever added.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use rusqlite::{Connection, OptionalExtension, Row, Transaction, params};
use serde::Deserialize;

use super::columns::{Json, count, optional_json};
use super::database::in_transaction;
use super::judgement::Judgement;
use super::reader::FlightRecord;
use super::statement::{FieldState, Reason, Reopening, Reviewer, Statement, Verdict};
use crate::domain::now_s;

const MAX_NOTE_CHARACTERS: usize = 4000;
const MAX_NAME_CHARACTERS: usize = 40;
const MAX_ID_CHARACTERS: usize = 100;
const MAX_AGE_S: f64 = 7.0 * 86_400.0;
/// A change that is younger than this follows all that is stored, whatever the clocks say.
const JUST_MADE_S: f64 = 0.5;
/// A statement that must follow another is put at least this long after it.
const STEP_S: f64 = 1e-3;
/// An alert's version rises with each encounter after its first, and with each radioed picture of one.
const VERSIONS: &str =
    "SELECT alert_id, max(sightings.encounter) + ifnull(pictures.encounter, 1) - 2 AS version
    FROM sightings LEFT JOIN pictures USING (alert_id)";

/// What a reviewer sends: any of a verdict, their note, the state on the ground, and who was sent.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Change {
    pub verdict: Option<Verdict>,
    pub reason: Option<Reason>,
    pub note: Option<String>,
    pub field_state: Option<FieldState>,
    pub team: Option<String>,
    pub reviewer: Reviewer,
    /// This orders one reviewer's changes, and shows which are repeats.
    pub serial: Option<i64>,
    /// They were looking at this version of the alert. Without it, they are taken to know the latest.
    pub seen: Option<u32>,
    /// It was made this long ago, on a device that could not send it then.
    pub age_s: f64,
}

impl Change {
    pub fn check(&self) -> Result<()> {
        ensure!(
            self.reason.is_none() || self.verdict == Some(Verdict::Dismissed),
            "a reason goes only with the verdict `dismissed`"
        );
        for (what, text, most) in [
            ("note", self.note.as_deref().unwrap_or_default(), MAX_NOTE_CHARACTERS),
            ("team's name", self.team.as_deref().unwrap_or_default(), MAX_NAME_CHARACTERS),
            ("reviewer's name", &self.reviewer.name, MAX_NAME_CHARACTERS),
            ("reviewer's id", &self.reviewer.id, MAX_ID_CHARACTERS),
        ] {
            ensure!(
                text.chars().count() <= most,
                "the {what} is over the limit of {most} characters; shorten it"
            );
        }
        Ok(())
    }

    /// Gives this change's serial and the statement's, if one reviewer numbered both.
    fn serials(&self, stored: &Statement) -> Option<(i64, i64)> {
        self.serial.zip(stored.serial).filter(|_| stored.reviewer.id == self.reviewer.id)
    }

    /// Its age gives only a rough time, since the network's delay varies and clocks get set. That
    /// must never turn round the order of what one reviewer said.
    fn given_s(&self, stored: &[Statement]) -> f64 {
        let (mut given_s, mut before_s) = (now_s() - self.age_s.clamp(0.0, MAX_AGE_S), f64::MAX);
        for statement in stored {
            match self.serials(statement) {
                Some((new, old)) if new < old => before_s = before_s.min(statement.given_s),
                None if self.age_s >= JUST_MADE_S => {}
                _ => given_s = given_s.max(statement.given_s + STEP_S),
            }
        }
        given_s.min(before_s.next_down())
    }
}

fn statement_row(row: &Row) -> rusqlite::Result<Statement> {
    Ok(Statement {
        given_s: row.get("given_s")?,
        reopening: optional_json(row, "reopening")?,
        verdict: optional_json(row, "verdict")?,
        reason: optional_json(row, "reason")?,
        field_state: optional_json(row, "field_state")?,
        team: row.get("team")?,
        note: row.get("note")?,
        reviewer: Reviewer { id: row.get("reviewer_id")?, name: row.get("reviewer")? },
        serial: row.get("serial")?,
    })
}

fn statements_about(database: &Connection, alert_id: usize) -> Result<Vec<Statement>> {
    let mut select = database.prepare_cached("SELECT * FROM statements WHERE alert_id = ?")?;
    Ok(select.query_map([alert_id as i64], statement_row)?.collect::<Result<_, _>>()?)
}

fn insert(database: &Transaction, alert_id: usize, statement: &Statement) -> Result<()> {
    let sql = "INSERT INTO statements (alert_id, given_s, reviewer_id, reviewer, serial, verdict,
        reason, note, field_state, team, reopening) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
    let values = params![
        alert_id as i64,
        statement.given_s,
        statement.reviewer.id,
        statement.reviewer.name,
        statement.serial,
        statement.verdict.map(Json),
        statement.reason.map(Json),
        statement.note,
        statement.field_state.map(Json),
        statement.team,
        statement.reopening.map(Json),
    ];
    Ok(database.execute(sql, values).map(drop)?)
}

fn found_again(given_s: f64) -> Statement {
    Statement { given_s, reopening: Some(Reopening::FoundAgain), ..Statement::default() }
}

pub(super) fn is_confirmed(database: &Connection, alert_id: usize) -> Result<bool> {
    Ok(Judgement::of(statements_about(database, alert_id)?).verdict == Verdict::Confirmed)
}

/// Takes back the alert's dismissals, if it has any: what has been seen since may be someone else.
pub(super) fn reopen(database: &Transaction, alert_id: usize) -> Result<()> {
    let judgement = Judgement::of(statements_about(database, alert_id)?);
    match judgement.history.last().filter(|_| judgement.is_held(Verdict::Dismissed)) {
        Some(last) => insert(database, alert_id, &found_again(now_s().max(last.given_s + STEP_S))),
        None => Ok(()),
    }
}

/// Gives false if there is no such alert. A change that is stored already is not stored again.
pub(super) fn insert_change(
    database: &Transaction,
    alert_id: usize,
    change: &Change,
) -> Result<bool> {
    let sql = format!("{VERSIONS} WHERE alert_id = ? GROUP BY alert_id");
    let version = database.query_row(&sql, [alert_id as i64], |row| row.get::<_, u32>("version"));
    let Some(version) = version.optional()? else { return Ok(false) };
    let stored = statements_about(database, alert_id)?;
    let statement = Statement {
        given_s: change.given_s(&stored),
        reopening: None,
        verdict: change.verdict,
        reason: change.reason,
        field_state: change.field_state,
        team: change.team.clone(),
        note: change.note.clone(),
        reviewer: change.reviewer.clone(),
        serial: change.serial,
    };
    let is_repeat = stored.iter().filter_map(|said| change.serials(said)).any(|(a, b)| a == b);
    if is_repeat || statement.is_empty() {
        return Ok(true);
    }
    insert(database, alert_id, &statement)?;
    // A dismissal from before the latest encounter fares as if it had arrived in time.
    let is_outdated = change.seen.is_some_and(|seen| seen < version);
    let is_taken_back =
        stored.iter().any(|said| said.reopening.is_some() && said.given_s >= statement.given_s);
    if change.verdict == Some(Verdict::Dismissed) && is_outdated && !is_taken_back {
        insert(database, alert_id, &found_again(statement.given_s))?;
    }
    Ok(true)
}

impl FlightRecord {
    /// They come by alert, for each that has any, and in no order.
    pub fn statements(&self) -> Result<HashMap<usize, Vec<Statement>>> {
        let rows: Vec<_> = self.rows("SELECT * FROM statements", [], |row| {
            Ok((count(row, "alert_id")?, statement_row(row)?))
        })?;
        let mut by_alert: HashMap<usize, Vec<Statement>> = HashMap::new();
        for (alert_id, statement) in rows {
            by_alert.entry(alert_id).or_default().push(statement);
        }
        Ok(by_alert)
    }

    /// Gives one for each alert that has any statement.
    pub fn judgements(&self) -> Result<HashMap<usize, Judgement>> {
        let by_alert = self.statements()?.into_iter();
        Ok(by_alert.map(|(alert_id, statements)| (alert_id, Judgement::of(statements))).collect())
    }

    /// Gives each alert's version, which a reviewer sends back as `Change::seen`.
    pub fn alert_versions(&self) -> Result<HashMap<usize, u32>> {
        self.rows(&format!("{VERSIONS} GROUP BY alert_id"), [], |row| {
            Ok((count(row, "alert_id")?, row.get("version")?))
        })
    }

    /// The change is on disk when this returns. It gives false if there is no such alert.
    pub fn judge(&mut self, alert_id: usize, change: &Change) -> Result<bool> {
        self.review(|database| insert_change(database, alert_id, change))
    }

    /// Writes something that a reviewer did, whole or not at all.
    pub(super) fn review<T>(&mut self, write: impl FnOnce(&Transaction) -> Result<T>) -> Result<T> {
        in_transaction(&mut self.database, write).with_context(|| {
            format!(
                "cannot save the verdict in {}; copy the folder to a disk that can be written, or stop an older sarspot that is still writing to it",
                self.folder.display()
            )
        })
    }
}
