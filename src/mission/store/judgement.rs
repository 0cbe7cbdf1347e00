//! What stands for an alert, once all that was said about it is taken together.

use std::cmp::Ordering;
use std::collections::HashSet;

use serde::Serialize;

use super::statement::{FieldState, Reason, Reopening, Reviewer, Statement, Verdict};

/// A reviewer's confirmation or dismissal, which they have not withdrawn.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct StandingVerdict {
    pub reviewer: Reviewer,
    pub verdict: Verdict,
    pub reason: Option<Reason>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Judgement {
    /// It is confirmed if anyone holds it so. Otherwise it is dismissed if anyone holds it so,
    /// unless its state on the ground keeps it open.
    pub verdict: Verdict,
    /// It is dismissed, and everyone who holds it so gave this reason.
    pub reason: Option<Reason>,
    /// This has each reviewer's latest note.
    pub note: String,
    pub field_state: FieldState,
    pub team: String,
    /// It was dismissed and then found again, and nobody has a verdict on it now.
    pub is_reopened: bool,
    pub standing: Vec<StandingVerdict>,
    /// The oldest comes first. A note is stored as it is typed, so only each reviewer's last is here.
    pub history: Vec<Statement>,
}

impl Judgement {
    /// The statements may come in any order, more than once, and from several databases.
    pub fn of(statements: impl IntoIterator<Item = Statement>) -> Self {
        let history = history(statements.into_iter().collect());
        let mut standing: Vec<StandingVerdict> = Vec::new();
        for Statement { reopening, verdict, reason, reviewer, .. } in &history {
            if reopening.is_some() {
                standing.retain(|held| held.verdict != Verdict::Dismissed);
            } else if let Some(verdict) = *verdict {
                standing.retain(|held| held.reviewer.id != reviewer.id);
                if verdict != Verdict::Unreviewed {
                    let (reviewer, reason) = (reviewer.clone(), *reason);
                    standing.push(StandingVerdict { reviewer, verdict, reason });
                }
            }
        }
        let latest_first = || history.iter().rev();
        let field_state = latest_first().find_map(|said| said.field_state).unwrap_or_default();
        let team = latest_first().find_map(|said| said.team.clone()).unwrap_or_default();
        let verdict = if standing.iter().any(|held| held.verdict == Verdict::Confirmed) {
            Verdict::Confirmed
        } else if standing.is_empty() || field_state.keeps_open() {
            Verdict::Unreviewed
        } else {
            Verdict::Dismissed
        };
        let reason = standing.first().and_then(|held| held.reason).filter(|&reason| {
            verdict == Verdict::Dismissed && standing.iter().all(|held| held.reason == Some(reason))
        });
        let is_reopened = standing.is_empty()
            && latest_first().find_map(|said| said.reopening) == Some(Reopening::FoundAgain);
        let note = joined_notes(&history);
        Judgement { verdict, reason, note, field_state, team, is_reopened, standing, history }
    }

    /// Says whether this is anyone's standing verdict.
    pub fn is_held(&self, verdict: Verdict) -> bool {
        self.standing.iter().any(|held| held.verdict == verdict)
    }

    pub fn is_disputed(&self) -> bool {
        self.is_held(Verdict::Confirmed) && self.is_held(Verdict::Dismissed)
    }

    /// Says who disagrees with whom.
    pub fn dispute_in_words(&self) -> Option<String> {
        let [confirmed, dismissed] =
            [Verdict::Confirmed, Verdict::Dismissed].map(|verdict| self.names_holding(verdict));
        self.is_disputed()
            .then(|| format!("DISPUTED: confirmed by {confirmed}, and dismissed by {dismissed}."))
    }

    /// Gives the state on the ground, with any dismissal that it overrules.
    pub fn field_state_in_words(&self) -> Option<String> {
        let team = (!self.team.is_empty()).then(|| format!(" ({})", self.team));
        let state = self.field_state.in_words()?.to_owned() + &team.unwrap_or_default();
        Some(if self.verdict == Verdict::Unreviewed && self.is_held(Verdict::Dismissed) {
            let names = self.names_holding(Verdict::Dismissed);
            format!("{state}, so it stays open, although {names} dismissed it.")
        } else {
            format!("{state}.")
        })
    }

    fn names_holding(&self, verdict: Verdict) -> String {
        let holders = self.standing.iter().filter(|held| held.verdict == verdict);
        let names = holders.map(|held| match held.reviewer.name.as_str() {
            "" => "someone",
            name => name,
        });
        names.collect::<Vec<_>>().join(" and ")
    }
}

fn history(mut statements: Vec<Statement>) -> Vec<Statement> {
    statements.sort_by(|a, b| {
        a.given_s.total_cmp(&b.given_s).then_with(|| a.partial_cmp(b).unwrap_or(Ordering::Equal))
    });
    statements.dedup();
    let mut noted_later = HashSet::new();
    for statement in statements.iter_mut().rev() {
        if statement.note.is_some() && !noted_later.insert(statement.reviewer.id.clone()) {
            statement.note = None;
        }
    }
    statements.retain(|statement| !statement.is_empty());
    statements
}

/// Gives the notes as one text, in which several are told apart by their names.
fn joined_notes(history: &[Statement]) -> String {
    let notes: Vec<(&str, &str)> = history
        .iter()
        .filter_map(|said| Some((said.reviewer.name.as_str(), said.note.as_deref()?)))
        .filter(|(_, note)| !note.is_empty())
        .collect();
    let line = |&(name, note): &(&str, &str)| {
        if notes.len() == 1 || name.is_empty() {
            note.to_owned()
        } else {
            format!("{name}: {note}")
        }
    };
    notes.iter().map(line).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn statements_from_several_databases_give_one_judgement_in_any_order_and_with_repeats() {
        let said = |given_s: f64, name: &str, verdict: Verdict, note: &str| Statement {
            given_s,
            verdict: Some(verdict),
            note: Some(note.to_owned()),
            reviewer: Reviewer { id: name.to_owned(), name: name.to_owned() },
            ..Statement::default()
        };
        let statements = [
            said(1.0, "Cy", Verdict::Dismissed, "a rock"),
            Statement { given_s: 2.0, reopening: Some(Reopening::FoundAgain), ..<_>::default() },
            said(3.0, "Ann", Verdict::Dismissed, "red"),
            said(3.0, "Ann", Verdict::Confirmed, "red hat"),
            said(4.0, "Bo", Verdict::Confirmed, "waving"),
            said(5.0, "Bo", Verdict::Unreviewed, ""),
        ];
        let judgement = Judgement::of(statements.clone());
        assert_eq!(judgement.names_holding(Verdict::Confirmed), "Ann");
        assert_eq!((judgement.verdict, judgement.is_disputed()), (Verdict::Confirmed, false));
        assert_eq!(judgement.note, "Cy: a rock\nAnn: red hat");
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..50 {
            let mut mixed = [&statements[..], &statements[random.usize(..6)..]].concat();
            random.shuffle(&mut mixed);
            assert_eq!(Judgement::of(mixed), judgement);
        }
    }
}
