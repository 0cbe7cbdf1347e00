//! `sarspot check`

use std::process::ExitCode;
use std::sync::Arc;

use anyhow::Result;
use parking_lot::Mutex;

use super::aircraft::AircraftOptions;
use super::console::say;
use super::options::StartedSearch;
use crate::app::check::{
    CameraTrial, CheckResult, RecordingRate, check_disk, check_link, check_model, finding,
    judge_camera, judge_lens, judge_speed, picture_of, send_report, try_camera,
};
use crate::app::live::{FrameSearcher, SearchedExposure};
use crate::detect::Effort;
use crate::input::pose::Autopilot;
use crate::link::Grade;

pub fn run(options: &AircraftOptions) -> Result<ExitCode> {
    let mut findings = Vec::new();
    let mut tell = |part: &str, result: Result<CheckResult>| {
        let found = finding(part, result);
        let grade = match found.grade {
            Grade::Good => "ok",
            Grade::Doubtful => "WARN",
            Grade::Failed => "FAIL",
        };
        let mut lines = found.words.lines();
        say(&format!("{grade:4}  {part:9}  {}", lines.next().unwrap_or_default()));
        lines.for_each(|line| say(&format!("{:17}{line}", "")));
        findings.push(found);
    };
    let configured = options.search.config().and_then(|config| {
        options.areas.to_keep(&config)?;
        Ok((options.link.or(&config.link)?, options.locator(&config)?, config))
    });
    let (link, (locator, mount, _), config) = match configured {
        Ok(configured) => configured,
        Err(error) => {
            tell("config", Err(error));
            return Ok(ExitCode::FAILURE);
        }
    };
    let path = options
        .search
        .config_path()
        .map_or("the defaults".into(), |path| path.display().to_string());
    tell("config", Ok(CheckResult::Good(path)));

    let onboard = options.onboard.or(&config.onboard);
    let system_id = options.system_id(&config);
    let started =
        options.search.start(&config, Effort::Quick, options.thresholds, &options.colours);
    let (mut rate, mut picture) = (None, Vec::new());
    match started {
        Ok(StartedSearch { model, models, .. }) => {
            tell("model", check_model(&model, &models));
            let autopilot = Some(Arc::new(Mutex::new(Autopilot::new(system_id, mount))));
            // A parked aircraft's stream is still, so only a picture that repeats exactly counts as frozen.
            let mut searcher =
                FrameSearcher::new(models, locator, autopilot, onboard.hold, false, None);
            match try_camera(&options.camera.or(&config.camera), &mut searcher) {
                Ok(CameraTrial { last: SearchedExposure { seen, condition, .. }, fps }) => {
                    let camera = judge_camera(Some(&seen), &condition.symptoms);
                    let can_see = camera.is_ok();
                    tell("camera", camera);
                    if can_see {
                        tell("lens", Ok(judge_lens(&seen, &condition.symptoms)));
                        tell("speed", Ok(judge_speed(&seen, fps)));
                        rate = Some(RecordingRate {
                            frame_bytes: seen.recording_bytes,
                            period_s: fps.recip(),
                        });
                    }
                    picture = picture_of(Some(&seen));
                }
                Err(error) => tell("camera", Err(error)),
            }
        }
        Err(error) => tell("model", Err(error.context("without it, the camera is not tried"))),
    }
    tell("disk", check_disk(&onboard.out, onboard.quota_bytes, rate));
    let ([autopilot, alert], radio_loop) =
        check_link(options.connection(&config), &link, Autopilot::new(system_id, mount))?;
    tell("autopilot", autopilot);
    tell("alert", alert);
    let has_failed = findings.iter().any(|found| found.grade == Grade::Failed);
    say(if has_failed { "NOT READY" } else { "READY" });
    send_report(radio_loop, findings, picture);
    Ok(if has_failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}
