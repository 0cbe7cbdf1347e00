//! What can be said about an alert.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Dismissed,
    /// From a reviewer, this withdraws their verdict.
    #[default]
    Unreviewed,
    Confirmed,
}

/// Why an alert was dismissed.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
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

/// An alert's state on the ground. The whole team shares it, and anyone may change it.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FieldState {
    #[default]
    None,
    CheckedOnFoot,
    TeamSent,
    Clue,
    SubjectFound,
}

impl FieldState {
    /// Says whether people on foot need the pin, whatever anyone makes of the picture.
    pub fn keeps_open(self) -> bool {
        matches!(self, FieldState::TeamSent | FieldState::Clue | FieldState::SubjectFound)
    }

    pub fn in_words(self) -> Option<&'static str> {
        match self {
            FieldState::None => None,
            FieldState::CheckedOnFoot => Some("CHECKED ON FOOT"),
            FieldState::TeamSent => Some("TEAM SENT"),
            FieldState::Clue => Some("CLUE"),
            FieldState::SubjectFound => Some("SUBJECT FOUND"),
        }
    }
}

/// Why the dismissals so far no longer count.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reopening {
    /// What has been seen since may be someone else.
    FoundAgain,
    /// Up to schema 4, anyone could clear everyone's dismissals.
    Cleared,
}

/// The default is whoever sends a request without saying who they are.
#[derive(Clone, Debug, Default, PartialEq, PartialOrd, Serialize, Deserialize)]
pub struct Reviewer {
    /// This tells apart those who gave the same name, or none.
    pub id: String,
    pub name: String,
}

/// One thing that a reviewer said, or a reopening, which is nobody's. What it leaves out stays as it was.
///
/// Statements are ordered by their fields, so by time, and at the same time with the safest last.
#[derive(Clone, Debug, Default, PartialEq, PartialOrd, Serialize)]
pub struct Statement {
    pub given_s: f64,
    pub reopening: Option<Reopening>,
    pub verdict: Option<Verdict>,
    pub reason: Option<Reason>,
    pub field_state: Option<FieldState>,
    /// This says who was sent. Like the state on the ground, it is everyone's.
    pub team: Option<String>,
    pub note: Option<String>,
    pub reviewer: Reviewer,
    /// The reviewer's device gave it this number, and gives each later one a higher number.
    pub serial: Option<i64>,
}

impl Statement {
    pub fn is_empty(&self) -> bool {
        self.reopening.is_none()
            && self.verdict.is_none()
            && self.field_state.is_none()
            && self.team.is_none()
            && self.note.is_none()
    }
}
