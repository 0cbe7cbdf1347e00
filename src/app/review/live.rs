//! What `sarspot ground` shares with the page, beyond what is stored.

use parking_lot::Mutex;
use serde_json::Value;

use crate::link::AlertKey;

#[derive(Default)]
pub struct Live {
    pub state: Mutex<State>,
}

#[derive(Default)]
pub struct State {
    /// The aircraft and the links, as the page takes them.
    pub view: Value,
    /// Rises whenever something is stored.
    pub changes: u32,
    /// Larger pictures that the operator has just asked for.
    pub asked: std::collections::BTreeSet<AlertKey>,
}
