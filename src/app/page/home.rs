//! The folder in which `sarspot start` makes missions, and the list of those that it has.

use std::cmp::Reverse;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use anyhow::{Result, ensure};
use serde::Serialize;

use super::folders::{Entry, described, entries};
use crate::mission::store::{Mission, MissionSummary, TerrainFiles, is_mission};

const MOST_MISSIONS: usize = 100;
const MOST_NAME_CHARACTERS: usize = 80;

pub struct Home {
    pub folder: PathBuf,
    /// These cards or folders were dropped on the program.
    pub dropped: Vec<PathBuf>,
    /// The page's Quit button sets this.
    pub stop: Arc<AtomicBool>,
}

#[derive(Serialize)]
pub struct HomeListing {
    folder: String,
    dropped: Vec<Entry>,
    missions: Vec<ListedMission>,
}

#[derive(Serialize)]
struct ListedMission {
    #[serde(flatten)]
    entry: Entry,
    /// It has none if it cannot be read. Opening it then says why.
    summary: Option<MissionSummary>,
}

impl Home {
    /// The mission that changed last comes first.
    pub fn listing(&self) -> HomeListing {
        let mut missions = entries(&self.folder).unwrap_or_default();
        missions.retain(|path| is_mission(path));
        missions.sort_by_cached_key(|path| {
            Reverse(path.metadata().and_then(|folder| folder.modified()).ok())
        });
        let listed = |path: &PathBuf| {
            Some(ListedMission { entry: described(path)?, summary: MissionSummary::of(path).ok() })
        };
        HomeListing {
            folder: self.folder.to_string_lossy().into_owned(),
            dropped: self.dropped.iter().filter_map(described).collect(),
            missions: missions.iter().take(MOST_MISSIONS).filter_map(listed).collect(),
        }
    }

    /// A mission may be copied to any system, so its name must suit them all.
    pub fn make_mission(&self, name: &str) -> Result<PathBuf> {
        let (name, marks) = (name.trim(), r#"/\:*?"<>|"#);
        let has_mark = name.contains(|letter: char| letter.is_control() || marks.contains(letter));
        ensure!(
            (1..=MOST_NAME_CHARACTERS).contains(&name.chars().count())
                && !has_mark
                && name.trim_matches('.') == name,
            "give the mission a name of up to {MOST_NAME_CHARACTERS} characters, without {marks} or a dot at either end"
        );
        let folder = self.folder.join(name);
        ensure!(
            !is_mission(&folder),
            "there is a mission called {name} already; open it from the list, or give another name"
        );
        Mission::open_to_add(&folder)?.prepare(&TerrainFiles::default(), |_, _| Ok(()))?;
        Ok(folder)
    }
}
