//! What changes in a search while it runs: the camera as it is measured, and the colours that a ground adds.

use std::sync::Arc;

use parking_lot::Mutex;

use super::frame_store::FrameStore;
use crate::link::{ColourWish, Colours};
use crate::pipeline::{CameraMeasurement, CameraMeasurer};

/// The alert writer decides these, the search takes them up, and the radio tells of them.
#[derive(Default)]
pub struct Adjustments {
    pub measured: CameraMeasurement,
    pub(super) colours_granted: Colours,
    pub colours_in_use: Colours,
}

/// This is the alert writer's part.
pub struct Adjuster {
    pub shared: Arc<Mutex<Adjustments>>,
    measurer: CameraMeasurer,
    /// These colours were added before this start, and perhaps for another search.
    earlier: Vec<String>,
}

/// More of the config's colours would not fit in a status.
const FIXED_COLOURS_TOLD: usize = 4;

impl Adjuster {
    pub fn new(fixed: &[String], earlier: Vec<String>) -> Self {
        let fixed = fixed.iter().take(FIXED_COLOURS_TOLD).cloned().collect();
        let none = Colours { fixed, ..Colours::default() };
        // The file may have been edited, so its colours are judged as a ground's are.
        let colours_granted = earlier.iter().cloned().fold(none.clone(), |colours, name| {
            let wish = ColourWish { revision: colours.revision, name, is_wanted: true };
            colours.granting(&wish).unwrap_or(colours)
        });
        let shared =
            Adjustments { colours_granted, colours_in_use: none, ..Adjustments::default() };
        Adjuster {
            shared: Arc::new(Mutex::new(shared)),
            measurer: CameraMeasurer::default(),
            earlier,
        }
    }

    pub fn measure(&mut self, push: impl FnOnce(&mut CameraMeasurer)) {
        push(&mut self.measurer);
        self.shared.lock().measured = self.measurer.found;
    }

    pub fn grant(&mut self, wish: &ColourWish, store: &mut FrameStore) {
        let granted = self.shared.lock().colours_granted.granting(wish);
        if let Some(colours) = granted {
            tracing::info!("the added colours are now {:?}", colours.added);
            self.earlier.retain(|name| *name != wish.name);
            self.keep_and_use(colours, store);
        }
    }

    /// The last search's colours are another person's.
    pub fn begin_new_search(&mut self, store: &mut FrameStore) {
        let colours = self.shared.lock().colours_granted.clone();
        if !colours.added.is_empty() {
            let own = colours.added.iter().filter(|name| !self.earlier.contains(name));
            self.keep_and_use(colours.with_added(own.cloned().collect()), store);
        }
    }

    /// They are on disk before the ground hears of them, and are used even if the disk fails.
    fn keep_and_use(&self, colours: Colours, store: &mut FrameStore) {
        let added = colours.added.clone();
        store.write(move |folder| folder.keep_added_colours(&added));
        self.shared.lock().colours_granted = colours;
    }
}
