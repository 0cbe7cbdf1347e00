//! How much time a frame may take. Only a flight varies it, and only the cascade heeds it.

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Pace {
    /// The effort's own looks are taken, so the result is the same on any computer.
    #[default]
    Usual,
    /// Ground would pass unseen, so the finest scale and the looks that seldom pay are left out.
    Behind,
    /// The last look goes on to more candidates, until this time on `uptime_s`'s clock.
    Ahead { until_s: f64 },
}
