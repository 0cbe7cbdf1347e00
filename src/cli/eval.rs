//! `sarspot eval`

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;

use super::console::{count, printable};
use super::options::{bad_usage, not_negative};
use super::scoring::{Loaded, ScoringOptions};
use crate::eval::{Counts, Evaluation, Figures, Rank, Scheme, evaluation_page};

#[derive(clap::Args)]
pub struct Args {
    /// Which of a merged box's scores orders it and meets --threshold
    #[arg(long, value_enum, ignore_case = true, default_value = "score", display_order = 50)]
    rank: Rank,
    /// Score only detections at least this confident [default: all]
    #[arg(long, value_name = "T", value_parser = not_negative, display_order = 51)]
    threshold: Option<f64>,
    /// Report recall at these numbers of false alerts a photo
    #[arg(long, value_name = "N,...", value_delimiter = ',', default_value = "0.5,1,2", value_parser = not_negative, display_order = 52)]
    false_alerts: Vec<f64>,
    #[command(flatten)]
    scoring: ScoringOptions,
}

pub fn run(Args { rank, threshold, false_alerts, scoring }: &Args) -> Result<ExitCode> {
    if scoring.detections.is_some() && scoring.search.merge.is_some() {
        bad_usage(
            "--merge is for a model's boxes; pipe a file through `sarspot merge` into `--detections -`",
        );
    }
    let (scheme, config) = (Scheme { rank: *rank, ..scoring.scheme() }, scoring.search.config()?);
    let Loaded { set, seconds_per_photo, exit } = scoring.load(
        &config,
        scoring.model(&config)?.as_ref(),
        Some(scoring.search.merge(&config).method()),
    )?;
    let evaluation = Evaluation::new(&set.photos, scheme, *threshold);
    let figures =
        Figures { seconds_per_photo, ..Figures::new(&set, &evaluation, *threshold, false_alerts) };
    scoring.write_report(|| evaluation_page(&set, &evaluation, &figures))?;
    let mut stdout = io::stdout().lock();
    if scoring.json {
        writeln!(stdout, "{}", serde_json::to_string(&figures)?)?;
    } else {
        print_table(&mut stdout, &figures)?;
    }
    Ok(exit)
}

fn print_table(out: &mut impl Write, figures: &Figures) -> io::Result<()> {
    let kept = figures
        .threshold
        .map_or("all detections".to_owned(), |threshold| format!("detections from {threshold} up"));
    writeln!(out, "{}\n{}, {kept}\n", figures.scheme, count(figures.photos, "photo"))?;
    let width =
        figures.classes.iter().map(|class| class.class.chars().count()).fold(5, usize::max).min(40);
    writeln!(
        out,
        "{:<width$} {:>7} {:>7} {:>7} {:>9} {:>7} {:>7} {:>7}",
        "Class", "TP", "FP", "FN", "Precision", "Recall", "F1", "AP"
    )?;
    let classes =
        figures.classes.iter().map(|class| (printable(&class.class), class.counts, class.ap));
    for (class, Counts { tp, fp, missed, precision, recall, f1 }, ap) in
        classes.chain([("All".to_owned(), figures.counts, Some(figures.ap))])
    {
        let ap = ap.map_or("-".to_owned(), |ap| format!("{ap:.4}"));
        writeln!(
            out,
            "{class:<width$} {tp:>7} {fp:>7} {missed:>7} {precision:>9.4} {recall:>7.4} {f1:>7.4} {ap:>7}"
        )?;
    }
    writeln!(out)?;
    if let Some(intervals) = figures.interval_95 {
        let [ap, precision, recall] = [intervals.ap, intervals.precision, intervals.recall]
            .map(|[low, high]| format!("{low:.2} to {high:.2}"));
        writeln!(
            out,
            "95% intervals over photos: AP {ap}, precision {precision}, recall {recall}"
        )?;
    }
    for point in &figures.recall_at {
        let threshold = point
            .threshold
            .map(|threshold| format!(" (threshold {threshold})"))
            .unwrap_or_default();
        writeln!(
            out,
            "False alerts a photo at most {}: recall {:.4}{threshold}",
            point.false_alerts_per_photo, point.recall
        )?;
    }
    figures
        .seconds_per_photo
        .map_or(Ok(()), |seconds| writeln!(out, "Time: {seconds:.2} s a photo"))
}
