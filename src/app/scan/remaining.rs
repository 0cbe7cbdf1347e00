//! What a scan has still to do in a mission that holds some frames already.

use std::collections::{BTreeMap, HashMap, HashSet};

use crate::input::footage::Source;
use crate::pipeline::{FrameFacts, Outcome, SearchedFrame};

pub struct Remaining {
    /// These are the sources to read: first those after the last frame, and then the unread ones.
    pub sources: Vec<usize>,
    /// The first source is a video that goes on from here.
    pub from_s: Option<f64>,
    /// These frames are read again only to compare their next with them.
    stored: HashSet<(usize, String)>,
    /// Each source that was damaged or unreadable has the id and outcome of the frame that says so.
    unread: HashMap<usize, (usize, Outcome)>,
    /// This is the last stored frame's source, until that has been read.
    last: Option<usize>,
}

impl Remaining {
    pub fn after(frames: &BTreeMap<usize, FrameFacts>, sources: &[Source]) -> Self {
        let is_unread =
            |own: &FrameFacts| matches!(own.outcome, Outcome::Damaged | Outcome::NotSearched);
        let unread: BTreeMap<usize, (usize, Outcome)> = frames
            .iter()
            .filter(|(_, own)| is_unread(own))
            .map(|(&id, own)| (own.source, (id, own.outcome)))
            .collect();
        let last = frames.values().max_by_key(|own| own.source);
        // A video's own row comes after all its frames.
        let is_over = |own: &FrameFacts| {
            unread.contains_key(&own.source)
                && sources.get(own.source).is_some_and(Source::is_video)
        };
        let first = last.map_or(0, |last| last.source + usize::from(is_over(last)));
        let going_on = last.filter(|last| !is_over(last));
        let of_unread_videos =
            frames.values().filter(|own| own.moment.is_some() && unread.contains_key(&own.source));
        let stored = of_unread_videos.chain(going_on.filter(|last| !is_unread(last)));
        // An unread photo that is also the last frame is tried again in its turn.
        let again = unread.keys().copied().filter(|&source| source < first);
        Remaining {
            sources: (first..sources.len()).chain(again).collect(),
            from_s: going_on.and_then(|last| Some(last.moment?.time_s)),
            stored: stored.map(|own| (own.source, own.name.clone())).collect(),
            last: going_on.map(|last| last.source),
            unread: unread.into_iter().collect(),
        }
    }

    pub fn is_stored(&self, source: usize, name: &str) -> bool {
        self.stored.contains(&(source, name.to_owned()))
    }

    pub fn has_unread(&self) -> bool {
        !self.unread.is_empty()
    }

    /// Gives false for a file that is no better than at the last try, which is then not stored again.
    pub fn admit(&self, frame: &mut SearchedFrame) -> bool {
        let facts = &frame.facts;
        let Some(&(id, before)) = self.unread.get(&facts.source).filter(|_| facts.moment.is_none())
        else {
            return true;
        };
        frame.details.replaces = Some(id);
        let is_better = facts.outcome != before && facts.outcome != Outcome::NotSearched;
        frame.is_stored = !is_better && self.last == Some(facts.source);
        is_better
    }

    /// Gives the frames that are out of date, if only these sources are still unread.
    pub fn superseded(&self, still_unread: &HashSet<usize>) -> Vec<usize> {
        let read = self.unread.iter().filter(|(source, _)| !still_unread.contains(source));
        read.map(|(_, &(id, _))| id).collect()
    }
}
