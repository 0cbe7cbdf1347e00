//! What reviewers made of each alert.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use rusqlite::{Transaction, params};
use serde::{Deserialize, Serialize};

use super::columns::{Json, count, json, optional_json};
use super::database::in_transaction;
use super::reader::FlightRecord;
use crate::domain::now_s;

const MAX_NOTE_CHARACTERS: usize = 4000;
const MAX_NAME_CHARACTERS: usize = 40;
const MAX_AGE_S: f64 = 7.0 * 86_400.0;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    #[default]
    Unreviewed,
    Confirmed,
    Dismissed,
}

/// Why an alert was dismissed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reason {
    NotAPerson,
    OneOfOurs,
    Animal,
}

impl Reason {
    pub fn in_words(self) -> &'static str {
        match self {
            Reason::NotAPerson => "not a person",
            Reason::OneOfOurs => "one of ours",
            Reason::Animal => "an animal",
        }
    }
}

/// This is what stands for an alert.
#[derive(Clone, Default, Serialize)]
pub struct Judgement {
    pub verdict: Verdict,
    /// This has each reviewer's latest note.
    pub note: String,
    /// It was dismissed, and has been found again since.
    pub is_reopened: bool,
    /// This rises with every change.
    pub version: usize,
    /// Everyone who holds the alert dismissed gave this reason.
    pub reason: Option<Reason>,
    /// These are the names of those whose own latest verdict confirms it.
    #[serde(skip)]
    pub confirmed_by: Vec<String>,
    #[serde(skip)]
    pub dismissed_by: Vec<String>,
}

impl Judgement {
    pub fn is_disputed(&self) -> bool {
        !self.confirmed_by.is_empty() && !self.dismissed_by.is_empty()
    }

    /// Outside the review page, an alert counts as confirmed for as long as anyone holds it so.
    pub fn safest_verdict(&self) -> Verdict {
        if self.confirmed_by.is_empty() { self.verdict } else { Verdict::Confirmed }
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Reviewer {
    /// This tells apart those who gave the same name, or none.
    pub id: String,
    pub name: String,
}

/// One reviewer gives a verdict, rewrites their own note, or does both.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Change {
    pub verdict: Option<Verdict>,
    pub reason: Option<Reason>,
    pub note: Option<String>,
    pub reviewer: Reviewer,
    /// This is the version that they were looking at. Without it, they are taken to know the latest.
    pub seen: Option<u32>,
    /// It was made this long ago, on a device that could not send it then.
    pub age_s: f64,
}

/// This is a verdict that someone gave, whether or not it stands, or their latest note.
#[derive(Serialize)]
pub struct Opinion {
    reviewer: Reviewer,
    verdict: Option<Verdict>,
    reason: Option<Reason>,
    note: Option<String>,
    given_s: f64,
}

impl Change {
    pub fn check(&self) -> Result<()> {
        ensure!(
            self.reason.is_none() || self.verdict == Some(Verdict::Dismissed),
            "a reason goes only with the verdict `dismissed`"
        );
        let is_within = |text: &str, most: usize| text.chars().count() <= most;
        ensure!(
            is_within(self.note.as_deref().unwrap_or_default(), MAX_NOTE_CHARACTERS),
            "the note is over the limit of {MAX_NOTE_CHARACTERS} characters; shorten it"
        );
        ensure!(
            [&self.reviewer.id, &self.reviewer.name]
                .iter()
                .all(|own| is_within(own, MAX_NAME_CHARACTERS)),
            "the reviewer's name is over the limit of {MAX_NAME_CHARACTERS} characters; shorten it"
        );
        Ok(())
    }
}

/// Takes back the alert's dismissal, if it has one: what has been seen since may be someone else.
pub(super) fn reopen(database: &Transaction, alert_id: usize) -> Result<()> {
    let sql = "INSERT INTO verdicts SELECT NULL, alert_id, 'unreviewed', note, ?2 FROM verdicts
        WHERE id = (SELECT max(id) FROM verdicts WHERE alert_id = ?1) AND verdict = 'dismissed'";
    if database.prepare_cached(sql)?.execute(params![alert_id as i64, now_s()])? == 1 {
        database.execute(
            "INSERT INTO verdict_sources (id, is_reopened) VALUES (last_insert_rowid(), 1)",
            [],
        )?;
    }
    Ok(())
}

/// A confirmation stands against anyone who has not seen it, and so does a new pass against a dismissal.
fn may_stand(database: &Transaction, alert_id: i64, change: &Change) -> Result<bool> {
    let sql = "SELECT count(*) = 0 FROM changes WHERE alert_id = ?1 AND id > ?2 AND (
        own_verdict = 'confirmed' AND reviewer_id != ?3 AND 'confirmed'
            = (SELECT verdict FROM verdicts WHERE alert_id = ?1 ORDER BY id DESC LIMIT 1)
        OR ?4 = 'dismissed' AND is_reopened AND own_verdict ISNULL AND own_note ISNULL)";
    let values = params![alert_id, change.seen, change.reviewer.id, change.verdict.map(Json)];
    Ok(change.verdict == Some(Verdict::Confirmed)
        || database.query_row(sql, values, |row| row.get(0))?)
}

/// Gives everyone's latest notes as one text, in which several are told apart by their names.
fn joined_notes(
    database: &Transaction,
    alert_id: i64,
    reviewer: &Reviewer,
    note: &str,
) -> Result<String> {
    let mut others = database.prepare_cached(
        "SELECT reviewer, own_note, max(id) FROM changes
         WHERE alert_id = ? AND reviewer_id != ? AND own_note NOT NULL GROUP BY reviewer_id ORDER BY 3",
    )?;
    let others =
        others.query_map(params![alert_id, reviewer.id], |row| Ok((row.get(0)?, row.get(1)?)))?;
    let mut notes: Vec<(String, String)> = others.collect::<Result<_, _>>()?;
    notes.push((reviewer.name.clone(), note.to_owned()));
    notes.retain(|(_, note)| !note.is_empty());
    let line = |(name, note): &(String, String)| {
        if notes.len() == 1 || name.is_empty() { note.clone() } else { format!("{name}: {note}") }
    };
    Ok(notes.iter().map(line).collect::<Vec<_>>().join("\n"))
}

/// Gives false if there is no such alert. What the change leaves out stays as it was.
pub(super) fn insert_change(
    database: &Transaction,
    alert_id: usize,
    change: &Change,
) -> Result<bool> {
    let sql = "INSERT INTO verdicts
        SELECT NULL, alerts.id, coalesce(?2, verdict, 'unreviewed'), coalesce(?3, note, ''), ?4
        FROM alerts LEFT JOIN verdicts ON alert_id = alerts.id
        WHERE alerts.id = ?1 ORDER BY verdicts.id DESC LIMIT 1";
    let (Change { verdict, note, reviewer, age_s, .. }, alert_id) = (change, alert_id as i64);
    let stands = may_stand(database, alert_id, change)?;
    let notes =
        note.as_deref().map(|own| joined_notes(database, alert_id, reviewer, own)).transpose()?;
    let (standing, given_s) =
        (verdict.filter(|_| stands).map(Json), now_s() - age_s.clamp(0.0, MAX_AGE_S));
    if database.execute(sql, params![alert_id, standing, notes, given_s])? == 0 {
        return Ok(false);
    }
    let sql = "INSERT INTO verdict_sources VALUES (?1, ?2, ?3, ?4, ?5, ?6 AND 1 IS
        (SELECT is_reopened FROM changes WHERE alert_id = ?7 AND id < ?1 ORDER BY id DESC LIMIT 1), ?8)";
    let id = database.last_insert_rowid();
    let values = params![
        id,
        reviewer.id,
        reviewer.name,
        verdict.map(Json),
        note,
        standing.is_none(),
        alert_id,
        change.reason.map(Json)
    ];
    Ok(database.execute(sql, values)? == 1)
}

impl FlightRecord {
    /// Gives one for each alert that has any.
    pub fn judgements(&self) -> Result<HashMap<usize, Judgement>> {
        let sql = "SELECT alert_id, verdict, note, is_reopened, max(id) AS version FROM changes GROUP BY alert_id";
        let mut all: HashMap<usize, Judgement> = self.rows(sql, [], |row| {
            let judgement = Judgement {
                verdict: json(row, "verdict")?,
                note: row.get("note")?,
                is_reopened: row.get("is_reopened")?,
                version: count(row, "version")?,
                ..Judgement::default()
            };
            Ok((count(row, "alert_id")?, judgement))
        })?;
        let sql = "SELECT alert_id, reviewer, own_verdict, reason, max(id) FROM changes
            WHERE own_verdict NOT NULL GROUP BY alert_id, reviewer_id ORDER BY 5";
        let latest: Vec<(usize, String, Verdict, Option<Reason>)> = self.rows(sql, [], |row| {
            let (name, reason) = (row.get("reviewer")?, optional_json(row, "reason")?);
            Ok((count(row, "alert_id")?, name, json(row, "own_verdict")?, reason))
        })?;
        for (alert_id, name, verdict, reason) in latest {
            let Some(own) = all.get_mut(&alert_id) else { continue };
            if verdict == Verdict::Confirmed {
                own.confirmed_by.push(name);
            } else if verdict == Verdict::Dismissed {
                own.reason = reason.filter(|_| own.dismissed_by.is_empty() || own.reason == reason);
                own.dismissed_by.push(name);
            }
        }
        Ok(all)
    }

    /// Each comes with its alert's id, in the order in which they arrived.
    pub fn opinions(&self) -> Result<Vec<(usize, Opinion)>> {
        let sql = "SELECT *, iif(is_latest, own_note, NULL) AS latest_note FROM (SELECT *,
            id IN (SELECT max(id) FROM changes WHERE own_note NOT NULL GROUP BY alert_id, reviewer_id) AS is_latest
            FROM changes) WHERE own_verdict NOT NULL OR is_latest ORDER BY id";
        self.rows(sql, [], |row| {
            let opinion = Opinion {
                reviewer: Reviewer { id: row.get("reviewer_id")?, name: row.get("reviewer")? },
                verdict: optional_json(row, "own_verdict")?,
                reason: optional_json(row, "reason")?,
                note: row.get("latest_note")?,
                given_s: row.get("given_s")?,
            };
            Ok((count(row, "alert_id")?, opinion))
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
