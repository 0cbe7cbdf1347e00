//! `sarspot check`

use std::process::ExitCode;
use std::sync::Arc;

use anyhow::Result;
use parking_lot::Mutex;

use super::aircraft::AircraftOptions;
use super::console::say;
use super::options::StartedSearch;
use crate::app::check::{CheckResult, check_camera, check_disk, check_link, check_model};
use crate::app::live::FrameSearcher;
use crate::detect::Effort;
use crate::input::pose::Autopilot;

pub fn run(options: &AircraftOptions) -> Result<ExitCode> {
    let mut has_failed = false;
    let mut tell = |part: &str, result: Result<CheckResult>| {
        let (grade, words) = match result {
            Ok(CheckResult::Good(words)) => ("ok", words),
            Ok(CheckResult::Doubtful(words)) => ("WARN", words),
            Err(error) => ("FAIL", format!("{error:#}")),
        };
        has_failed |= grade == "FAIL";
        let mut lines = words.lines();
        say(&format!("{grade:4}  {part:9}  {}", lines.next().unwrap_or_default()));
        lines.for_each(|line| say(&format!("{:17}{line}", "")));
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
    let mut rate = None;
    match started {
        Ok(StartedSearch { model, models, .. }) => {
            tell("model", check_model(&model, &models));
            let autopilot = Some(Arc::new(Mutex::new(Autopilot::new(system_id, mount))));
            // A parked aircraft's stream is still, so only a picture that repeats exactly counts as frozen.
            let mut searcher =
                FrameSearcher { models, locator, autopilot, hold: onboard.hold, is_stream: false };
            let range_for = |is_thermal| {
                if is_thermal == model.manifest.input.grey {
                    return Ok(model.manifest.input.ground_cm_per_px);
                }
                let other = options.search.model.load_for(is_thermal, &config, Effort::Quick)?;
                Ok(other.manifest.input.ground_cm_per_px)
            };
            let (camera, measured) =
                check_camera(&options.camera.or(&config.camera), &mut searcher, range_for);
            tell("camera", camera);
            if let Some((speed, recording_rate)) = measured {
                tell("speed", Ok(speed));
                rate = Some(recording_rate);
            }
        }
        Err(error) => tell("model", Err(error.context("without it, the camera is not tried"))),
    }
    tell("disk", check_disk(&onboard.out, onboard.quota_bytes, rate));
    let [autopilot, alert] =
        check_link(options.connection(&config), &link, Autopilot::new(system_id, mount));
    tell("autopilot", autopilot);
    tell("alert", alert);
    say(if has_failed { "NOT READY" } else { "READY" });
    Ok(if has_failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}
