//! The numbers that settings take, each with its range.

use std::ops::RangeInclusive;
use std::str::FromStr;

use crate::geo::{FOV_RANGE_DEG, typed_numbers};
use crate::plan::{Guide, Wishes};

fn number_in(text: &str, range: &RangeInclusive<f64>) -> Result<f64, String> {
    let number = typed_numbers(text).map(|[number]| number).filter(|number| range.contains(number));
    number.ok_or_else(|| format!("give a number from {} to {}", range.start(), range.end()))
}

macro_rules! numbers {
    ($($name:ident: $range:expr,)*) => {$(
        #[derive(Clone, Copy, Debug, serde::Serialize)]
        pub struct $name(pub f64);

        impl FromStr for $name {
            type Err = String;

            fn from_str(text: &str) -> Result<Self, String> {
                number_in(text, &($range)).map($name)
            }
        }
    )*};
}

numbers! {
    HeightM: 1.0..=2000.0,
    Focal35Mm: 5.0..=5000.0,
    FovDeg: FOV_RANGE_DEG,
    PitchDeg: -90.0..=0.0,
    CmPerPx: 0.05..=100.0,
    CameraFps: 0.01..=10_000.0,
    VideoFps: 0.01..=1000.0,
    StreamFps: 0.1..=60.0,
    DelayMs: 0.0..=5000.0,
    SpeedMPerS: 1.0..=100.0,
    HoldBelowM: 0.0..=100.0,
    HoldRadiusM: 0.0..=1000.0,
    RecordMb: 0.0..=10_000_000.0,
    BytesPerS: 150.0..=5000.0,
    CeilingM: Wishes::HEIGHTS_M,
    PlanSpeedMPerS: 0.5..=40.0,
    BatteryMinutes: Wishes::BATTERY_MINUTES,
    OverlapPercent: Wishes::OVERLAPS_PERCENT,
    SlantDeg: Wishes::SLANTS_DEG,
    WithinM: Guide::WITHIN_M,
}
