//! How prominently a stock ground station shows each kind of text.

use std::str::FromStr;

use mavlink::dialects::common::MavSeverity::{self, *};

#[derive(Clone, Copy, Debug)]
pub struct Severity(pub(super) MavSeverity);

impl Severity {
    pub fn is_at_least(self, other: Severity) -> bool {
        self.0 as u8 <= other.0 as u8
    }
}

impl FromStr for Severity {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Ok(Severity(match text.trim().to_lowercase().as_str() {
            "emergency" | "0" => MAV_SEVERITY_EMERGENCY,
            "alert" | "1" => MAV_SEVERITY_ALERT,
            "critical" | "2" => MAV_SEVERITY_CRITICAL,
            "error" | "3" => MAV_SEVERITY_ERROR,
            "warning" | "4" => MAV_SEVERITY_WARNING,
            "notice" | "5" => MAV_SEVERITY_NOTICE,
            "info" | "6" => MAV_SEVERITY_INFO,
            _ => return Err("give emergency, alert, critical, error, warning, notice or info"),
        }))
    }
}

#[derive(Clone, Copy)]
pub struct Severities {
    pub alert: Severity,
    pub fault: Severity,
    /// This is for READY, and for other news that is no fault.
    pub ready: Severity,
}

impl Default for Severities {
    /// QGroundControl pops up only ERROR and worse, and Mission Planner shows only WARNING and worse.
    fn default() -> Self {
        let (alert, fault) = (Severity(MAV_SEVERITY_CRITICAL), Severity(MAV_SEVERITY_ERROR));
        Severities { alert, fault, ready: Severity(MAV_SEVERITY_WARNING) }
    }
}
