//! Which CSI sensor a board has, and the tuning that keeps a Pi camera's exposures short.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use tempfile::{NamedTempFile, TempPath};

/// The sensor lowers this to the most that it can do.
const MOST_GAIN: f64 = 16.0;

/// Each is such as `imx219 10-0010` on a Pi, or `vi-output, imx219 7-0010` on a Jetson.
fn device_names() -> Vec<String> {
    let devices = fs::read_dir("/sys/class/video4linux").into_iter().flatten().flatten();
    devices.filter_map(|device| fs::read_to_string(device.path().join("name")).ok()).collect()
}

/// JetPack comes set up for the IMX219, so that is assumed unless Linux names another sensor.
pub fn is_jetson_with_imx219() -> bool {
    !device_names().iter().any(|name| name.starts_with("vi-output") && !name.contains("imx219"))
}

/// Gives a copy of the camera's tuning file in which no exposure is longer than `exposure_us`.
///
/// rpicam-vid's own `--shutter` would fix the exposure, and so burn out a sunlit scene.
pub fn capped_tuning(exposure_us: u32) -> Result<TempPath> {
    let path =
        std::env::var_os("LIBCAMERA_RPI_TUNING_FILE").map(PathBuf::from).or_else(usual_tuning);
    let path =
        path.context("its tuning file is not found; name it in LIBCAMERA_RPI_TUNING_FILE")?;
    let read = || anyhow::Ok(serde_json::from_slice::<Value>(&fs::read(&path)?)?);
    let mut tuning = read().with_context(|| format!("cannot read {}", path.display()))?;
    ensure!(cap(&mut tuning, exposure_us), "{} has no exposure modes", path.display());
    let mut copy = NamedTempFile::with_suffix(".json")?;
    std::io::Write::write_all(&mut copy, &serde_json::to_vec_pretty(&tuning)?)?;
    Ok(copy.into_temp_path())
}

fn usual_tuning() -> Option<PathBuf> {
    let names = device_names();
    let is_pi_5 = names.iter().any(|name| name.starts_with("pispbe"));
    let folders = [if is_pi_5 { "rpi/pisp" } else { "rpi/vc4" }, "raspberrypi"];
    let sensors = names.iter().filter_map(|name| name.split_whitespace().next());
    let paths = sensors.flat_map(|sensor| {
        folders
            .map(|folder| PathBuf::from(format!("/usr/share/libcamera/ipa/{folder}/{sensor}.json")))
    });
    paths.into_iter().find(|path| path.is_file())
}

/// The modes lie at different depths in different versions of the file. It gives false if there are none.
fn cap(tuning: &mut Value, exposure_us: u32) -> bool {
    if let Some(modes) = tuning.get_mut("exposure_modes").and_then(Value::as_object_mut) {
        let capped = json!({ "shutter": [100, exposure_us], "gain": [1.0, MOST_GAIN] });
        modes.values_mut().for_each(|mode| *mode = capped.clone());
        return true;
    }
    let parts: Vec<&mut Value> = match tuning {
        Value::Object(parts) => parts.values_mut().collect(),
        Value::Array(parts) => parts.iter_mut().collect(),
        _ => Vec::new(),
    };
    parts.into_iter().map(|part| usize::from(cap(part, exposure_us))).sum::<usize>() > 0
}
