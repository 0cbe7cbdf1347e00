//! Which of an aircraft's cameras took a file, by the file's name.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use crate::geo::Band;

/// Such as `DJI_20260623163304_0007_T`, to which a waypoint's name may be added.
static SUFFIX: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u)\d{3}_(T|THRM|W|WIDE|V|Z|ZOOM|S|SCRN)(?:$|[-_ .])").expect("a valid pattern")
});

/// A scan takes them in this order, so that a night card's useful pictures come first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum NamedCamera {
    Thermal,
    Wide,
    Zoom,
    /// This is a recording of the pilot's screen, which may show any of the others.
    Screen,
}

impl NamedCamera {
    pub fn of(path: &Path) -> Option<Self> {
        let stem = path.file_stem()?.to_string_lossy().to_uppercase();
        // This is Autel's name for a thermal file.
        if stem.starts_with("IRX_") {
            return Some(NamedCamera::Thermal);
        }
        Some(match &SUFFIX.captures(&stem)?[1] {
            "T" | "THRM" => NamedCamera::Thermal,
            "Z" | "ZOOM" => NamedCamera::Zoom,
            "S" | "SCRN" => NamedCamera::Screen,
            _ => NamedCamera::Wide,
        })
    }

    pub fn band(self) -> Option<Band> {
        match self {
            NamedCamera::Thermal => Some(Band::Thermal),
            NamedCamera::Wide | NamedCamera::Zoom => Some(Band::Visible),
            NamedCamera::Screen => None,
        }
    }
}
