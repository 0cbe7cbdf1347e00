//! What `scan` prints while it runs and when it ends.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use indicatif::ProgressBar;

use super::console::{count, named, progress_bar, say};
use super::for_page;
use crate::app::events::Events;
use crate::app::page::{News, ScanSummary};
use crate::app::scan::{Observer, Summary};
use crate::domain::Alert;
use crate::input::footage::{Listing, Source};
use crate::link::status_text;
use crate::mission::export::{CoverageReport, GivenAreas};
use crate::mission::store::Mission;
use crate::pipeline::{FrameFacts, FrameProblems, NamedProblem};

/// This is how one flight's part of a scan went.
pub struct Searched {
    pub letter: String,
    pub files: usize,
    pub alerts: usize,
    /// This is given if another run has searched the flight too.
    pub new_alerts: Option<usize>,
    /// The very same scan had come to its end before.
    pub was_finished: bool,
    /// This footage never reached the search.
    pub passed_over: Vec<NamedProblem>,
    pub summary: Summary,
}

impl Searched {
    pub fn is_whole(&self) -> bool {
        self.passed_over.is_empty() && self.summary.frames.unsearched().next().is_none()
    }

    pub fn unsent(&self) -> usize {
        self.summary.sent.map_or(0, |sent| self.alerts.saturating_sub(sent.texts))
    }

    fn in_words(&self) -> String {
        let run = match self.new_alerts {
            _ if self.was_finished => ", which had been searched in this way before".to_owned(),
            Some(new) => {
                format!(", of which {new} new. The others keep their names, verdicts and notes")
            }
            None => String::new(),
        };
        format!(
            "Flight {}: {} and {}{run}.",
            self.letter,
            count(self.files, "file"),
            count(self.alerts, "alert")
        )
    }
}

pub struct Output {
    bar: ProgressBar,
    events: Events,
    files: usize,
    /// This goes before the numbers of the flight that is being searched.
    prefix: String,
    /// The flights before it had this many.
    files_before: usize,
    alerts_before: usize,
}

impl Observer for Output {
    fn alert(&self, alert: &Alert, crop: &Path, is_stored: bool) {
        if !is_stored {
            self.events.unstored(alert, &self.prefix);
        }
        let ([x, y], text) = (alert.best.bbox.centre(), named(status_text(alert), &self.prefix));
        let place = format!("{} x{x:.0} y{y:.0}", alert.best.frame);
        let place = if text.ends_with(&place) { String::new() } else { format!("  {place}") };
        say(&format!("{text}{place}  {}", crop.display()));
    }

    fn frame_done(&self, frame: &FrameFacts, alerts_so_far: usize) {
        let (source, alerts) =
            (self.files_before + frame.source, self.alerts_before + alerts_so_far);
        let minute = frame.moment.map(|moment| {
            let time_s = moment.time_s as u64;
            format!(", {}:{:02} into the video", time_s / 60, time_s % 60)
        });
        self.bar.set_message(format!("{}, {}", minute.unwrap_or_default(), count(alerts, "alert")));
        self.bar.set_position((source + usize::from(frame.moment.is_none())) as u64);
        let words = format!("File {} of {}{}", source + 1, self.files, self.bar.message());
        for_page::tell(&News::Progress {
            share: self.bar.position() as f64 / self.files.max(1) as f64,
            words,
        });
    }
}

/// Such as "12 photos and 1 video".
pub fn footage_in_words(sources: &[Source]) -> String {
    let videos = sources.iter().filter(|source| source.is_video()).count();
    let kinds = [(sources.len() - videos, "photo"), (videos, "video")]
        .into_iter()
        .filter(|&(number, _)| number > 0);
    kinds.map(|(number, noun)| count(number, noun)).collect::<Vec<_>>().join(" and ")
}

impl Output {
    pub fn new(files: usize, events: Events) -> Self {
        Output {
            bar: progress_bar(files, "files"),
            events,
            files,
            prefix: String::new(),
            files_before: 0,
            alerts_before: 0,
        }
    }

    pub fn begin_flight(&mut self, prefix: String, searched: &[Searched]) {
        self.prefix = prefix;
        self.files_before = searched.iter().map(|flight| flight.files).sum();
        self.alerts_before = searched.iter().map(|flight| flight.alerts).sum();
    }

    pub fn end_progress(&self) {
        self.bar.finish_and_clear();
    }
}

/// `placing` says which flights were placed again.
pub fn tell_summary(
    searched: &[Searched],
    listing: &Listing,
    mission: &Mission,
    placing: Vec<String>,
    elapsed: Duration,
    events: &Events,
) -> Result<()> {
    let frames = FrameProblems::together(searched.iter().map(|flight| &flight.summary.frames));
    let passed_over =
        searched.iter().flat_map(|flight| &flight.passed_over).map(NamedProblem::in_full);
    let summary = ScanSummary {
        files: listing.sources.len() + listing.unsupported.len(),
        whole_files: listing
            .sources
            .len()
            .saturating_sub(frames.damaged.len() + frames.not_searched.len()),
        alerts: searched.iter().map(|flight| flight.alerts).sum(),
        new_alerts: searched
            .iter()
            .filter(|flight| !flight.was_finished)
            .map(|flight| flight.new_alerts.unwrap_or(flight.alerts))
            .sum(),
        elapsed_s: elapsed.as_secs_f64(),
        flights: searched.iter().map(|flight| flight.letter.clone()).collect(),
        unsearched: passed_over
            .chain(frames.unsearched().map(|problem| problem.in_full()))
            .collect(),
        doubts: frames.doubts(),
    };
    events.set_faults(|| summary.unsearched.clone());
    if for_page::is_on() {
        for_page::tell(&News::Summary(summary));
        return Ok(());
    }
    let report = CoverageReport::of(mission, &GivenAreas::default())?;
    let mut lines = in_lines(summary, &frames, searched, listing, mission, &report);
    lines.splice(1..1, placing);
    say("");
    lines.iter().for_each(|line| say(line));
    say(&format!("Next: sarspot review {}", mission.folder().display()));
    Ok(())
}

/// The coverage is the whole mission's.
fn in_lines(
    summary: ScanSummary,
    frames: &FrameProblems,
    searched: &[Searched],
    listing: &Listing,
    mission: &Mission,
    report: &CoverageReport,
) -> Vec<String> {
    let ScanSummary { whole_files: whole, alerts, elapsed_s, unsearched, doubts, .. } = summary;
    let video_frames = (frames.video_frames > 0)
        .then(|| format!(" ({})", count(frames.video_frames, "video frame")));
    let extent = match listing.unsupported.len() {
        0 if searched.iter().all(|flight| flight.passed_over.is_empty()) => {
            format!("{whole} of {} in full", footage_in_words(&listing.sources))
        }
        0 => format!("ONLY PART of the flight, in {}", count(whole, "file")),
        others => format!("ONLY {whole} of {} files", listing.sources.len() + others),
    };
    let mut lines = vec![format!(
        "Searched {extent}{}, in {:.1} s: {}.",
        video_frames.unwrap_or_default(),
        elapsed_s,
        count(alerts, "alert")
    )];
    let is_news = |flight: &&Searched| {
        mission.flights.len() > 1 || flight.new_alerts.is_some() || flight.was_finished
    };
    lines.extend(searched.iter().filter(is_news).map(Searched::in_words));
    let models = frames
        .models
        .iter()
        .map(|(name, &number)| format!("{name} for {}", count(number, "frame")));
    let models: Vec<String> = models.collect();
    lines.extend((!models.is_empty()).then(|| format!("Models: {}.", models.join(", "))));
    let coverage = &report.coverage;
    let [searched_ha, coarse_ha, gaps_ha] =
        [&coverage.searched, &coverage.coarse, &coverage.gaps].map(|region| region.hectares());
    lines.extend((searched_ha + coarse_ha > 0.0).then(|| {
        format!("Ground: {searched_ha:.2} ha searched, {coarse_ha:.2} ha seen too coarsely, {gaps_ha:.2} ha of gaps.")
    }));
    lines.extend(report.areas.iter().filter(|_| report.has_areas).map(|area| area.in_words()));
    lines.extend(report.far_areas.iter().map(|area| area.warning.clone()));
    lines.extend(unsearched.into_iter().chain(doubts));
    if whole < listing.sources.len() {
        lines.push(
            "To try those files again, put the card back and run the same command.".to_owned(),
        );
    }
    let sent = || searched.iter().filter_map(|flight| flight.summary.sent);
    if sent().next().is_some() {
        let texts: usize = sent().map(|sent| sent.texts).sum();
        lines.push(format!("Sent {texts} of {} over the link.", count(alerts, "alert")));
        let stored = sent().filter_map(|sent| sent.stored).reduce(|a, b| a + b);
        lines.extend(stored.map(|stored| format!("`sarspot ground` stored {stored} of them.")));
    }
    lines.push(
        "sarspot misses some people: a frame without an alert does not clear its ground."
            .to_owned(),
    );
    lines
}
