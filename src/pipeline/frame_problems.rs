//! What went wrong with a scan's frames, in words for a coordinator.

use std::collections::BTreeMap;

use super::frame_facts::{FrameFacts, Outcome};
use super::heading::Heading;

#[derive(Debug, Default)]
pub struct FrameProblems {
    pub video_frames: usize,
    /// This counts the frames that each model searched.
    pub models: BTreeMap<String, usize>,
    pub damaged: Vec<String>,
    pub not_searched: Vec<String>,
    pub blank: Vec<String>,
    pub unsuited: Vec<String>,
    /// Frames in which people were too small to find.
    pub coarse: Vec<String>,
    pub wrong_heading: Vec<String>,
    pub unknown_heading: Vec<String>,
    /// Frames that were searched, but whose ground is unknown.
    pub without_footprint: usize,
}

impl FrameProblems {
    pub fn of<'a>(frames: impl Iterator<Item = &'a FrameFacts>) -> Self {
        let mut problems = FrameProblems::default();
        frames.for_each(|frame| problems.count(frame));
        problems
    }

    pub fn together<'a>(parts: impl Iterator<Item = &'a FrameProblems>) -> Self {
        let mut all = FrameProblems::default();
        for part in parts {
            all.video_frames += part.video_frames;
            all.without_footprint += part.without_footprint;
            for (model, frames) in &part.models {
                *all.models.entry(model.clone()).or_default() += frames;
            }
            all.damaged.extend_from_slice(&part.damaged);
            all.not_searched.extend_from_slice(&part.not_searched);
            all.blank.extend_from_slice(&part.blank);
            all.unsuited.extend_from_slice(&part.unsuited);
            all.coarse.extend_from_slice(&part.coarse);
            all.wrong_heading.extend_from_slice(&part.wrong_heading);
            all.unknown_heading.extend_from_slice(&part.unknown_heading);
        }
        all
    }

    pub fn count(&mut self, frame: &FrameFacts) {
        let lists = [
            (frame.outcome == Outcome::Damaged, &mut self.damaged),
            (frame.outcome == Outcome::NotSearched, &mut self.not_searched),
            (frame.outcome == Outcome::Blank, &mut self.blank),
            (frame.outcome == Outcome::Unsuited, &mut self.unsuited),
            (frame.is_coarse, &mut self.coarse),
            (frame.heading == Heading::Corrected, &mut self.wrong_heading),
            (frame.heading == Heading::Unknown, &mut self.unknown_heading),
        ];
        lists
            .into_iter()
            .filter(|(belongs, _)| *belongs)
            .for_each(|(_, list)| list.push(frame.name.clone()));
        if let Some(model) = &frame.model {
            *self.models.entry(model.clone()).or_default() += 1;
        }
        self.video_frames += usize::from(frame.moment.is_some());
        self.without_footprint +=
            usize::from(frame.outcome == Outcome::Searched && frame.footprint.is_none());
    }

    /// Names the files that were not searched, or only in part.
    pub fn unsearched(&self) -> impl Iterator<Item = NamedProblem> {
        let lists = [
            ("DAMAGED, searched only in part", &self.damaged),
            ("NOT SEARCHED, unreadable", &self.not_searched),
        ];
        lists.into_iter().filter_map(|(problem, names)| NamedProblem::of(problem, names))
    }

    /// What a coordinator must be told of the frames that were searched, one line each.
    pub fn doubts(&self) -> Vec<String> {
        let lists = [
            ("BLACK OR BURNT OUT, so their ground is not searched", &self.blank),
            (
                "WRONG MODEL, which does not suit these pictures, so their ground is not searched; leave out --model, unless they show one band of a multispectral camera",
                &self.unsuited,
            ),
            (
                "TOO COARSE, people would be too small to find; fly lower, or point the camera further down",
                &self.coarse,
            ),
            ("HEADING WRONG, corrected from how the picture moves", &self.wrong_heading),
            ("HEADING UNKNOWN, so radii are wide", &self.unknown_heading),
        ];
        let unplaced = format!(
            "Frames that were searched but cannot be placed on the map: {}",
            self.without_footprint
        );
        let named =
            lists.into_iter().filter_map(|(problem, names)| NamedProblem::of(problem, names));
        named
            .map(|problem| problem.in_brief())
            .chain((self.without_footprint > 0).then_some(unplaced))
            .collect()
    }
}

/// A problem, and the files or frames that have it.
pub struct NamedProblem {
    problem: &'static str,
    names: Vec<String>,
}

impl NamedProblem {
    /// Gives `None` if there are no names.
    pub fn of(problem: &'static str, names: &[String]) -> Option<Self> {
        (!names.is_empty()).then(|| NamedProblem { problem, names: names.to_vec() })
    }

    pub fn in_full(&self) -> String {
        self.naming(&self.names)
    }

    pub fn in_brief(&self) -> String {
        const NAMES_SHOWN: usize = 10;
        self.naming(&self.names[..self.names.len().min(NAMES_SHOWN)])
    }

    fn naming(&self, shown: &[String]) -> String {
        let more = if shown.len() < self.names.len() { ", ..." } else { "" };
        format!("{} ({}): {}{more}", self.problem, self.names.len(), shown.join(", "))
    }
}
