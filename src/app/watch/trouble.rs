//! What can be wrong while a stream is watched, and how the page and the terminal put it.

use std::fmt;

use crate::domain::Fault;
use crate::input::stream::Undecoded;

#[derive(PartialEq)]
pub enum Trouble {
    NoStreamYet,
    Stopped,
    Ended,
    Undecoded(Undecoded),
    /// This says why the source cannot be read.
    Unreadable(String),
    /// This says why a sender was turned away.
    Refusal(String),
    PartsLost,
    Paused,
    Late {
        behind_s: f64,
    },
    NotRecorded {
        cause: String,
    },
    TimesLost,
    Fault(Fault),
}

impl Trouble {
    /// A stream has words of its own for a source that gives no frames.
    pub fn of(fault: Fault) -> Option<Self> {
        (!matches!(fault, Fault::NoCamera | Fault::FootageEnded)).then_some(Trouble::Fault(fault))
    }

    /// Says whether they differ at most in how bad they are.
    pub fn is_like(&self, other: &Trouble) -> bool {
        match (self, other) {
            (Trouble::Late { .. }, Trouble::Late { .. }) => true,
            (Trouble::Fault(a), Trouble::Fault(b)) => a.is_like(*b),
            _ => self == other,
        }
    }
}

impl fmt::Display for Trouble {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Trouble::NoStreamYet => "NO STREAM YET, so nothing is being searched",
            Trouble::Stopped => "THE STREAM HAS STOPPED, so nothing is being searched. sarspot goes on when it returns",
            Trouble::Ended => "THE VIDEO HAS ENDED. The alerts stay here until sarspot is stopped",
            Trouble::Undecoded(Undecoded::NoVideo) => "THE CONTROLLER IS CONNECTED AND SENDS NO VIDEO, so nothing is being searched: check that it shows the camera, and start its stream again",
            Trouble::Undecoded(Undecoded::Video { codec, complaint }) => {
                let said = complaint.as_ref().map(|words| format!(" (ffmpeg says: {words})")).unwrap_or_default();
                return write!(out, "THE STREAM ARRIVES AS {codec} AND CANNOT BE DECODED{said}, so nothing is being searched: choose H.264 on the controller, and start its stream again");
            }
            Trouble::Unreadable(words) | Trouble::Refusal(words) => words,
            Trouble::PartsLost => "PARTS OF THE STREAM ARE LOST, since this computer falls behind: lower the stream's resolution",
            Trouble::Paused => "THE STREAM PAUSED AT THE CONTROLLER OR ON THE WAY, so the picture may be late: check the controller and the Wi-Fi",
            Trouble::Late { behind_s } => return write!(out, "THE PICTURE IS {behind_s:.0} s LATE: lower the stream's quality"),
            Trouble::NotRecorded { cause } => return write!(out, "THE STREAM IS NOT BEING RECORDED: {cause}"),
            Trouble::TimesLost => "PART OF THE RECORDING HAS NO POSITIONS, since the disk is slow or failing: check the disk",
            // A flight's own words send the pilot to the camera's cable or the config file.
            Trouble::Fault(Fault::Frozen) => "THE PICTURE IS FROZEN, unless the aircraft stands still: check the controller's own picture",
            Trouble::Fault(Fault::Garbled) => "THE PICTURE CANNOT BE SEARCHED: see sarspot's messages",
            Trouble::Fault(Fault::SearchStalled) => "THE SEARCH HAS STALLED: start sarspot again",
            Trouble::Fault(Fault::NoAutopilot) => "NO POSE, no pins: check that MAVLink is forwarded to --link",
            Trouble::Fault(Fault::NoLens) => "NO LENS SET, vague pins: give --fov, and --thermal-fov for a second, thermal camera",
            Trouble::Fault(Fault::WrongModel) => "WRONG MODEL, which does not suit this picture, so nobody will be found: leave out --model",
            Trouble::Fault(Fault::Disk) => "DISK FULL OR BAD, so new alerts show only as boxes and in the terminal: free some space",
            Trouble::Fault(fault) => return write!(out, "{fault}"),
        })
    }
}
