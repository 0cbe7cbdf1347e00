//! What can be wrong on the ground, in words that tell its operator what to do.

use std::fmt;

#[derive(Clone, PartialEq)]
pub enum Trouble {
    /// Whatever stores the alerts has logged this already.
    Store(String),
    /// The link has logged this already.
    Link(String),
    /// Each of these has the aircraft's system id.
    SharedId(u8),
    OtherKey(u8),
    CannotHear(u8),
    /// The page shows this beside its aircraft.
    OnBoard(u8, String),
}

impl Trouble {
    pub fn is_logged_elsewhere(&self) -> bool {
        matches!(self, Trouble::Store(_) | Trouble::Link(_))
    }
}

impl fmt::Display for Trouble {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Trouble::Store(words) | Trouble::Link(words) => out.write_str(words),
            Trouble::SharedId(system) => write!(
                out,
                "Aircraft {system} is TWO AIRCRAFT with one system id, so their poses and texts may mix. Give each autopilot its own."
            ),
            Trouble::OtherKey(system) => {
                write!(
                    out,
                    "Aircraft {system} is REFUSED: its key is not this ground's. Give both the same."
                )
            }
            Trouble::CannotHear(system) => write!(
                out,
                "Aircraft {system} CANNOT HEAR this ground, so pictures and retries wait. Forward MAVLink both ways."
            ),
            Trouble::OnBoard(system, words) => write!(out, "aircraft {system}: {words}"),
        }
    }
}
