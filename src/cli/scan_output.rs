//! What `scan` prints while it runs and when it ends.

use std::path::Path;
use std::time::Duration;

use indicatif::ProgressBar;

use super::console::{count, say};
use crate::app::scan::{Observer, Summary};
use crate::domain::Alert;
use crate::input::footage::{Listing, Source};
use crate::link::status_text;
use crate::mission::export::CoverageReport;
use crate::pipeline::{FrameFacts, NamedProblem};

impl Observer for ProgressBar {
    fn alert(&self, alert: &Alert, crop: &Path) {
        let ([x, y], text) = (alert.best.bbox.centre(), status_text(alert));
        let place = format!("{} x{x:.0} y{y:.0}", alert.best.frame);
        let place = if text.ends_with(&place) { String::new() } else { format!("  {place}") };
        say(&format!("{text}{place}  {}", crop.display()));
    }

    fn frame_done(&self, frame: &FrameFacts, alerts_so_far: usize) {
        let minute = frame.moment.map(|moment| {
            format!(
                ", {}:{:02} into the video",
                moment.time_s as u64 / 60,
                moment.time_s as u64 % 60
            )
        });
        self.set_message(format!(
            "{}, {}",
            minute.unwrap_or_default(),
            count(alerts_so_far, "alert")
        ));
        self.set_position(frame.source as u64 + u64::from(frame.moment.is_none()));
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

/// `passed_over` is the footage that never reached the search.
pub fn print_summary(
    summary: &Summary,
    listing: &Listing,
    passed_over: Vec<NamedProblem>,
    ground: &CoverageReport,
    elapsed: Duration,
    out: &Path,
) {
    let (frames, coverage) = (&summary.frames, &ground.coverage);
    let whole =
        listing.sources.len().saturating_sub(frames.damaged.len() + frames.not_searched.len());
    let video_frames = if frames.video_frames > 0 {
        format!(" ({})", count(frames.video_frames, "video frame"))
    } else {
        String::new()
    };
    say("");
    let extent = match listing.unsupported.len() {
        _ if passed_over.is_empty() => {
            format!("{whole} of {} in full", footage_in_words(&listing.sources))
        }
        0 => format!("ONLY PART of the flight, in {}", count(whole, "file")),
        others => format!("ONLY {whole} of {} files", listing.sources.len() + others),
    };
    say(&format!(
        "Searched {extent}{video_frames}, in {:.1} s: {}.",
        elapsed.as_secs_f64(),
        count(summary.alerts, "alert")
    ));
    let models = frames
        .models
        .iter()
        .map(|(name, &number)| format!("{name} for {}", count(number, "frame")));
    if !frames.models.is_empty() {
        say(&format!("Models: {}.", models.collect::<Vec<_>>().join(", ")));
    }
    let [searched, coarse, gaps] =
        [&coverage.searched, &coverage.coarse, &coverage.gaps].map(|region| region.hectares());
    if searched + coarse > 0.0 {
        say(&format!(
            "Ground: {searched:.2} ha searched, {coarse:.2} ha seen too coarsely, {gaps:.2} ha of gaps."
        ));
    }
    ground.areas.iter().filter(|_| ground.has_areas).for_each(|area| say(&area.in_words()));
    ground.far_areas.iter().for_each(|own| say(&own.warning));
    let unsearched = passed_over.into_iter().chain(frames.unsearched()).map(|own| own.in_full());
    unsearched.chain(frames.doubts()).for_each(|warning| say(&warning));
    if whole < listing.sources.len() {
        say("To try those files again, put the card back and run the same command.");
    }
    if let Some(sent) = summary.sent {
        say(&format!("Sent {} of {} over the link.", sent.texts, count(summary.alerts, "alert")));
        if let Some(stored) = sent.stored {
            say(&format!("`sarspot ground` stored {stored} of them."));
        }
    }
    say("sarspot misses some people: a frame without an alert does not clear its ground.");
    say(&format!("Next: sarspot review {}", out.display()));
}
