//! Tells systemd how a long run is going. Outside a service, it does nothing.

use sd_notify::NotifyState;

use crate::domain::{Timer, uptime_s};

const REPORT_PERIOD_S: f64 = 0.5;

pub struct Service {
    reported: Timer,
    status: String,
}

impl Service {
    /// Started is not yet fit to search: the camera and the autopilot may come much later.
    pub fn started() -> Self {
        notify(NotifyState::Ready);
        Service { reported: Timer::default(), status: String::new() }
    }

    /// Call it often. The watchdog is fed only if `has_progressed` since it was last fed.
    pub fn report(
        &mut self,
        has_progressed: impl FnOnce() -> bool,
        status: impl FnOnce() -> String,
    ) {
        if !self.reported.is_due(uptime_s(), REPORT_PERIOD_S) {
            return;
        }
        if has_progressed() {
            notify(NotifyState::Watchdog);
        }
        // A line break would start another message.
        let status = status().replace(char::is_control, " ");
        if status != self.status {
            notify(NotifyState::Status(&status));
            self.status = status;
        }
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        notify(NotifyState::Stopping);
    }
}

fn notify(state: NotifyState) {
    if let Err(error) = sd_notify::notify(&[state]) {
        tracing::debug!("cannot reach systemd: {error}");
    }
}
