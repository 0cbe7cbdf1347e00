//! Tells systemd how a long run is going. Outside a service, it does nothing.

use crate::domain::{Timer, uptime_s};
use crate::system::{ServiceNews, tell_service_manager};

const REPORT_PERIOD_S: f64 = 0.5;

pub struct Service {
    reported: Timer,
    status: String,
}

impl Service {
    /// Started is not yet fit to search: the camera and the autopilot may come much later.
    pub fn started() -> Self {
        notify(ServiceNews::Started);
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
            notify(ServiceNews::Alive);
        }
        // A line break would start another message.
        let status = status().replace(char::is_control, " ");
        if status != self.status {
            notify(ServiceNews::Status(&status));
            self.status = status;
        }
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        notify(ServiceNews::Stopping);
    }
}

fn notify(news: ServiceNews) {
    if let Err(error) = tell_service_manager(news) {
        tracing::debug!("cannot reach systemd: {error}");
    }
}
