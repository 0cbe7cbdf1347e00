//! `sarspot calibrate`

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Result, bail};

use super::console::count;
use super::lying_recall::{manifest_of, measure_and_save};
use super::options::{fraction, not_negative};
use super::scoring::{Loaded, ScoringOptions};
use crate::detect::Model;
use crate::eval::{Calibration, Goal, calibration_page};

#[derive(clap::Args)]
pub struct Args {
    /// The goal: find at least this share of people, with the fewest false alerts
    #[arg(long, value_name = "R", value_parser = fraction, conflicts_with = "false_alerts", display_order = 50)]
    recall: Option<f64>,
    /// The goal: find the most people with at most this many false alerts a photo
    #[arg(long, value_name = "N", value_parser = not_negative, default_value_t = 1.0, display_order = 51)]
    false_alerts: f64,
    /// Also measure how many lying people the model finds, and write that into its manifest for the probability of detection
    #[arg(long, conflicts_with = "detections", display_order = 52)]
    save: bool,
    #[command(flatten)]
    scoring: ScoringOptions,
}

pub fn run(Args { recall, false_alerts, save, scoring }: &Args) -> Result<ExitCode> {
    let (scheme, config) = (scoring.scheme(), scoring.search.config()?);
    let model = scoring.model(&config)?;
    let manifest = model.as_ref().filter(|_| *save).map(manifest_of).transpose()?;
    let Loaded { set, exit, .. } = scoring.load(&config, model.as_ref(), None)?;
    let boxes = || {
        set.photos.iter().flat_map(|photo| {
            photo.detections.iter().map(move |detection| (&photo.name, detection))
        })
    };
    if let Some((name, detection)) =
        boxes().find(|(_, detection)| !(0.0..=1.0).contains(&detection.score))
    {
        bail!("a box in {name:?} scores {}; scale the scores to run from 0 to 1", detection.score);
    }
    if boxes().any(|(_, detection)| detection.members > 1) {
        tracing::warn!(
            "these boxes are merged already, so the ways to merge will look more alike than they are"
        );
    }
    let goal = recall.map_or(Goal::FalseAlertsPerPhoto(*false_alerts), Goal::Recall);
    let calibration = Calibration::new(
        &set,
        scheme,
        goal,
        scoring.search.merge(&config),
        model.as_ref().is_some_and(Model::is_thermal),
    );
    if let Some(path) = manifest {
        for (effort, share) in measure_and_save(&set, &scoring.search, &config)? {
            let (path, effort) = (path.display(), effort.name());
            tracing::info!("{path} now says that {effort} finds at least {share} of lying people");
        }
    }
    scoring.write_report(|| calibration_page(&calibration))?;
    let mut stdout = io::stdout().lock();
    if scoring.json {
        writeln!(stdout, "{}", serde_json::to_string(&calibration)?)?;
    } else {
        writeln!(
            stdout,
            "{scheme}\n{}, {}",
            count(calibration.photos, "photo"),
            count(calibration.people, "label")
        )?;
        print_sweeps(&mut stdout, &calibration)?;
        print_study(&mut stdout, &calibration)?;
        print_recommendation(&mut stdout, &calibration)?;
        if scoring.report.is_none() {
            tracing::info!("add --report FILE.html for the plots");
        }
    }
    if calibration.recommended.is_none() {
        bail!(
            "no threshold gives {goal} and finds anyone; with every box kept, recall is {:.3}; relax the goal",
            calibration.best_recall
        );
    }
    Ok(exit)
}

fn print_sweeps(out: &mut impl Write, calibration: &Calibration) -> io::Result<()> {
    let columns = format!("{:>9} {:>7} {:>7} {:>11}", "Precision", "Recall", "AP", "False/photo");
    writeln!(
        out,
        "\n{:9}   {:-^37}   {:-^37}\nThreshold   {columns}   {columns}",
        "", " NMS ", " MOB "
    )?;
    let [nms, mob, ..] = &calibration.sweeps[..] else { return Ok(()) };
    for (nms, mob) in nms.points.iter().zip(&mob.points) {
        write!(out, "{:>9.2}", nms.point.threshold)?;
        for (point, ap) in [(nms.point, nms.ap), (mob.point, mob.ap)] {
            write!(
                out,
                "   {:>9.3} {:>7.3} {ap:>7.3} {:>11.2}",
                point.counts.precision, point.counts.recall, point.false_alerts_per_photo
            )?;
        }
        writeln!(out)?;
    }
    Ok(())
}

fn print_study(out: &mut impl Write, calibration: &Calibration) -> io::Result<()> {
    writeln!(
        out,
        "\n{:<20} {:>11} {:>10} {:>7} {:>14} {:>7} {:>11}",
        "Merging", "AP by score", "AP by peak", "VOC AP", "Goal threshold", "Recall", "False/photo"
    )?;
    for trial in &calibration.study {
        let at_goal = trial.at_goal.map_or(format!("{:>14}", "none"), |point| {
            format!(
                "{:>14} {:>7.3} {:>11.2}",
                point.threshold, point.counts.recall, point.false_alerts_per_photo
            )
        });
        writeln!(
            out,
            "{:<20} {:>11.3} {:>10.3} {:>7.3} {at_goal}",
            trial.title, trial.ap_by_score, trial.ap_by_peak, trial.voc_ap
        )?;
    }
    Ok(())
}

fn print_recommendation(out: &mut impl Write, calibration: &Calibration) -> io::Result<()> {
    let Some((point, config)) = calibration.recommended.zip(calibration.config.as_ref()) else {
        return Ok(());
    };
    writeln!(out, "\nGoal: {}.", calibration.goal)?;
    writeln!(
        out,
        "At {}, a scan of these photos finds {} of {}, with {}.",
        point.threshold,
        point.counts.tp,
        calibration.people,
        count(point.counts.fp, "false alert")
    )?;
    writeln!(
        out,
        "Expect somewhat worse on other photos. Put this in the file that you give to --config:\n\n{config}"
    )
}
