//! A thread that shows whether it still gets on with its work.

use std::thread::{self, JoinHandle};

use crate::domain::Progress;

pub struct WatchedThread {
    handle: JoinHandle<()>,
    pub progress: Progress,
}

impl WatchedThread {
    /// `work` must advance `progress` whenever it gets something done.
    pub fn start(progress: Progress, work: impl FnOnce(&Progress) + Send + 'static) -> Self {
        let for_thread = progress.clone();
        WatchedThread { handle: thread::spawn(move || work(&for_thread)), progress }
    }

    pub fn has_ended(&self) -> bool {
        self.handle.is_finished()
    }

    pub fn join(self) {
        _ = self.handle.join();
    }
}
