//! What a scan has still to do in a run that holds some frames already.
//!
//! A frame's heading is checked against its neighbours, and people are followed from frame to frame.
//! So where a file could not be read, the frames before it are played again without a search, and
//! those beside it are placed again.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use anyhow::Result;

use crate::input::footage::Source;
use crate::mission::store::ScanWriter;
use crate::pipeline::{
    AlertBuilder, FRAMES_THAT_BEAR, FrameFacts, Heading, MOST_LEGS, Outcome, SearchedFrame,
};

pub struct Remaining {
    /// These are the sources to read, in order.
    pub sources: Vec<usize>,
    /// The first source is a video that goes on from here.
    pub from_s: Option<f64>,
    /// These stored frames are read again, and are known by their source and name.
    again: HashMap<(usize, String), Again>,
    /// Each source that was damaged or unreadable has the id and outcome of the frame that says so.
    unread: HashMap<usize, (usize, Outcome)>,
    /// From this frame on, a heading that cannot be checked is not believed.
    first_corrected_id: Option<usize>,
}

/// What to do with a stored frame that is read again.
#[derive(Clone, Copy, PartialEq)]
enum Again {
    /// The stored state is the one that followed it, so the next frame need only be compared with it.
    GoOn,
    /// It leads up to frames that are still to be searched, or is the one that they look ahead to.
    Replay { id: usize },
    /// It lacked a neighbour when it was placed. It had this outcome.
    Place { id: usize, outcome: Outcome },
}

fn is_unread(frame: &FrameFacts) -> bool {
    matches!(frame.outcome, Outcome::Damaged | Outcome::NotSearched)
}

impl Remaining {
    pub fn after(frames: &BTreeMap<usize, FrameFacts>, sources: &[Source]) -> Self {
        let unread: HashMap<usize, (usize, Outcome)> = (frames.iter())
            .filter(|(_, frame)| is_unread(frame))
            .map(|(&id, frame)| (frame.source, (id, frame.outcome)))
            .collect();
        let last = frames.values().max_by_key(|frame| frame.source);
        let first_new = last.map_or(0, |last| last.source + 1);
        // A video may be unfinished. After a photo, the stored state serves only if nothing came between.
        let going_on = last.filter(|last| match last.moment {
            Some(_) => !unread.contains_key(&last.source),
            None => {
                unread.is_empty()
                    && frames
                        .values()
                        .next_back()
                        .is_some_and(|latest| latest.source == last.source)
            }
        });
        let mut gaps: BTreeSet<usize> = unread.keys().copied().collect();
        gaps.extend((going_on.is_none() && first_new < sources.len()).then_some(first_new));

        let mut again = HashMap::new();
        let mut later_in_source: HashMap<usize, usize> = HashMap::new();
        for (&id, frame) in frames.iter().rev().filter(|(_, frame)| !is_unread(frame)) {
            let (source, later) = (frame.source, later_in_source.entry(frame.source).or_default());
            *later += 1;
            let (is_read, is_beside_gap) = if frame.moment.is_some() {
                (unread.contains_key(&source), *later <= MOST_LEGS)
            } else {
                let mut near = gaps.range(source.saturating_sub(2)..=source + 1 + FRAMES_THAT_BEAR);
                let beside = [source.wrapping_sub(1), source + 1];
                (near.next().is_some(), beside.iter().any(|other| unread.contains_key(other)))
            };
            let why = if is_beside_gap && frame.heading != Heading::Absent {
                Again::Place { id, outcome: frame.outcome }
            } else {
                Again::Replay { id }
            };
            again.extend(is_read.then(|| ((source, frame.name.clone()), why)));
        }
        let earlier: BTreeSet<usize> =
            again.keys().map(|&(source, _)| source).chain(unread.keys().copied()).collect();
        again.extend(going_on.map(|last| ((last.source, last.name.clone()), Again::GoOn)));
        let mut order: Vec<usize> = match going_on {
            Some(last) => (last.source..sources.len()).chain(earlier).collect(),
            None => earlier.into_iter().chain(first_new..sources.len()).collect(),
        };
        order.retain(|&source| source < sources.len());
        let corrected = frames.iter().filter(|(_, frame)| frame.heading == Heading::Corrected);
        Remaining {
            sources: order,
            from_s: going_on.and_then(|last| Some(last.moment?.time_s)),
            again,
            unread,
            first_corrected_id: corrected.min_by_key(|(_, frame)| frame.source).map(|(&id, _)| id),
        }
    }

    /// Tells the builder of the stored frames that bear on those to come. Their alerts must be restored.
    pub fn remind<T>(&self, builder: &mut AlertBuilder<T>, writer: &ScanWriter) -> Result<()> {
        let to_place = self.again.values().filter_map(|&why| match why {
            Again::Place { id, .. } => Some(id),
            Again::GoOn | Again::Replay { .. } => None,
        });
        let ids = to_place.chain(self.first_corrected_id);
        writer.recall(ids, |id, stored, overview| builder.recall(id, stored, overview))
    }

    /// Says whether a frame needs no search.
    pub fn is_stored(&self, source: usize, name: &str) -> bool {
        let why = self.again.get(&(source, name.to_owned()));
        matches!(why, Some(Again::GoOn | Again::Replay { .. }))
    }

    pub fn has_unread(&self) -> bool {
        !self.unread.is_empty()
    }

    /// Gives false for a file that is no better than at the last try, which is then not stored again.
    pub fn admit(&self, frame: &mut SearchedFrame) -> bool {
        let FrameFacts { source, outcome: now, moment, .. } = frame.facts;
        if let Some(&(id, before)) = self.unread.get(&source).filter(|_| moment.is_none()) {
            let is_better = now != before && now != Outcome::NotSearched;
            (frame.details.replaces, frame.is_stored) = (Some(id), !is_better);
            return is_better;
        }
        match self.again.get(&(source, frame.facts.name.clone())) {
            Some(&Again::Replay { id }) => frame.details.replaces = Some(id),
            // A file that has gone bad since must not undo what was found in it.
            Some(&Again::Place { id, outcome }) => {
                (frame.details.replaces, frame.is_stored) = (Some(id), now != outcome);
            }
            Some(Again::GoOn) | None => {}
        }
        true
    }

    /// Gives the frames that are out of date, if only these sources are still unread.
    pub fn superseded(&self, still_unread: &HashSet<usize>) -> Vec<usize> {
        let read = self.unread.iter().filter(|(source, _)| !still_unread.contains(source));
        read.map(|(_, &(id, _))| id).collect()
    }
}
