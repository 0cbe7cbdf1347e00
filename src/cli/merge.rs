//! `sarspot merge`

use std::io::{self, BufWriter, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::options::{bad_usage, fraction};
use crate::detect::merge::{Merged, Method, MethodName, Mob, Strategy, merge};
use crate::mission::json_lines::{BoxRecord, FrameRecord, read_frames};

#[derive(clap::Args)]
pub struct Args {
    /// Frames as JSON lines, or - for standard input
    file: PathBuf,
    /// How to merge
    #[arg(long, value_enum, ignore_case = true)]
    method: MethodName,
    /// Boxes overlap when their IoU is above this [default: 0 for MOB, 0.5 for NMS]
    #[arg(long, value_name = "IOU", value_parser = fraction)]
    overlap: Option<f64>,
    /// Drop boxes that score less, before merging [default: keep all]
    #[arg(long, value_name = "T", value_parser = fraction)]
    threshold: Option<f64>,
    /// Merge the merged boxes again, up to this many rounds in all [default: 3]
    #[arg(long, value_name = "N", help_heading = "MOB", value_parser = clap::value_parser!(u32).range(1..=100))]
    rounds: Option<u32>,
    /// Split a cluster whose box exceeds this many times the largest input box [default: 100]
    #[arg(long, value_name = "FACTOR", help_heading = "MOB", value_parser = inflation)]
    inflation: Option<f64>,
    /// Use only each cluster's K strongest boxes [default: all]
    #[arg(long, value_name = "K", help_heading = "MOB")]
    top_k: Option<NonZeroUsize>,
    /// The box that stands for a cluster [default: enclose]
    #[arg(long, value_enum, ignore_case = true, help_heading = "MOB")]
    strategy: Option<Strategy>,
}

fn inflation(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|&factor| factor >= 1.0)
        .map(|factor: f64| factor.min(f64::MAX))
        .ok_or("give a number from 1 up, or inf")
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let method = args.method();
    let mut stdout = BufWriter::new(io::stdout().lock());
    read_frames(&args.file, |frame| {
        let line = serde_json::to_string(&merge_frame(frame, method, args.threshold)?)?;
        Ok(writeln!(stdout, "{line}")?)
    })?;
    stdout.flush()?;
    Ok(ExitCode::SUCCESS)
}

impl Args {
    fn method(&self) -> Method {
        let Args { overlap, rounds, inflation, top_k, strategy, .. } = *self;
        if self.method == MethodName::Nms {
            if rounds.is_some() || inflation.is_some() || top_k.is_some() || strategy.is_some() {
                bad_usage("--rounds, --inflation, --top-k and --strategy need --method mob");
            }
            return Method::Nms { overlap: overlap.unwrap_or(Method::NMS_OVERLAP) };
        }
        Method::Mob(Mob {
            overlap: overlap.unwrap_or(Mob::PAPER.overlap),
            rounds: rounds.unwrap_or(Mob::PAPER.rounds),
            inflation: inflation.unwrap_or(Mob::PAPER.inflation),
            top_k,
            strategy: strategy.unwrap_or(Mob::PAPER.strategy),
        })
    }
}

/// A merged box inherits its best member's other fields.
fn merge_frame(
    mut frame: FrameRecord,
    method: Method,
    threshold: Option<f64>,
) -> Result<FrameRecord> {
    if let (Some(threshold), Some(boxes)) = (threshold, &mut frame.detections) {
        boxes.retain(|record| record.score.is_none_or(|score| score >= threshold));
    }
    let record = |Merged { detection, best }| {
        let best: &BoxRecord = &frame.boxes()[best];
        BoxRecord { other: best.other.clone(), ..BoxRecord::new(detection, best.alert) }
    };
    frame.detections = Some(merge(frame.scored()?, method).into_iter().map(record).collect());
    Ok(frame)
}
