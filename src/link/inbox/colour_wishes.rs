//! The changes of colour that a ground asks for until an aircraft's status shows them.

use std::collections::BTreeMap;

use crate::link::protocol::{ColourWish, Colours};

const MOST_WISHES: usize = 64;

/// They go by an aircraft's system id, so that they outlast its restart. Each says if the colour is wanted.
#[derive(Default)]
pub struct ColourWishes(BTreeMap<(u8, String), bool>);

impl ColourWishes {
    pub fn add(&mut self, system: u8, name: String, is_wanted: bool) {
        if self.0.len() < MOST_WISHES {
            self.0.insert((system, name), is_wanted);
        }
    }

    /// Drops those that the aircraft's colours leave no need for.
    pub fn settle(&mut self, system: u8, colours: &Colours) {
        let makes_room = self.open(system, colours).any(|wish| !wish.is_wanted);
        self.0.retain(|(whose, name), &mut is_wanted| {
            *whose != system || makes_room || colours.would_change(name, is_wanted)
        });
    }

    pub fn open(&self, system: u8, colours: &Colours) -> impl Iterator<Item = ColourWish> {
        let own = self.0.iter().filter(move |((whose, _), _)| *whose == system);
        let open = own.filter(|((_, name), is_wanted)| colours.would_change(name, **is_wanted));
        open.map(|((_, name), &is_wanted)| ColourWish {
            revision: colours.revision,
            name: name.clone(),
            is_wanted,
        })
    }
}
