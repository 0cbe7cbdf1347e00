//! `sarspot telemetry`

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use serde_json::json;

use crate::domain::{SOME_UNREADABLE, clock_text};
use crate::input::footage::{VIDEO_EXTENSIONS, find_poses, has_extension, probe};
use crate::input::pose::{Mount, read_logs, read_srt_file};

#[derive(clap::Args)]
pub struct Args {
    /// DJI subtitles (.srt), a DJI video, or a flight log (.tlog, .BIN, .ulg, .gpx or .csv)
    file: PathBuf,
    /// Which aircraft in a MAVLink log
    #[arg(long, value_name = "ID")]
    tlog_system: Option<u8>,
}

pub fn run(Args { file, tlog_system }: &Args) -> Result<ExitCode> {
    let of_video = if has_extension(file, VIDEO_EXTENSIONS) {
        Some(probe(file).and_then(|probe| {
            find_poses(file, &probe)?
                .context("it holds no positions, having no subtitles inside or beside it, and no track of poses")
        }))
    } else {
        has_extension(file, &["srt"]).then(|| read_srt_file(file))
    };
    let (log, clock_start_s) = match of_video
        .transpose()
        .with_context(|| file.display().to_string())?
    {
        Some(poses) => (poses.log, poses.start_s),
        None => (
            read_logs(std::slice::from_ref(file), *tlog_system, Mount::Unstated([0.0; 3], None))?,
            Some(0.0),
        ),
    };
    log.span_s().with_context(|| {
        format!(
            "{} holds no positions; the aircraft did not write them, or had no fix",
            file.display()
        )
    })?;
    let mut stdout = BufWriter::new(io::stdout().lock());
    for (time_s, pose) in log.poses.samples() {
        let place = pose.place.rounded();
        let line = json!({
            "time_s": time_s,
            "clock": clock_start_s.map(|start_s| clock_text(start_s + time_s)),
            "lat": place.lat,
            "lon": place.lon,
            "heights": pose.heights,
            "yaw_pitch_roll_deg": pose.attitude.map(|attitude| attitude.angles_deg()),
            "launch": pose.launch,
        });
        writeln!(stdout, "{line}")?;
    }
    stdout.flush()?;
    let damage = log.damage.inspect(|damage| tracing::warn!("{damage}"));
    Ok(if damage.is_some() { ExitCode::from(SOME_UNREADABLE) } else { ExitCode::SUCCESS })
}
