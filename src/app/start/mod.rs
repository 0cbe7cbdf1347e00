//! `sarspot start`: a page from which to scan a card and open missions, with no terminal.
//!
//! It can read any folder and start programs, so it listens only on loopback, and behind a token.

mod folders;
mod reviews;
mod routes;
mod scan_job;

use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use anyhow::Result;
use parking_lot::Mutex;

use super::review::{Server, made_up_token};
use reviews::Reviews;
use scan_job::ScanJob;

/// What every request can reach.
pub struct Start {
    /// New missions are made in this folder.
    missions_folder: PathBuf,
    /// These were dropped on the program.
    given: Vec<PathBuf>,
    scan: Mutex<Option<ScanJob>>,
    reviews: Mutex<Reviews>,
    stop: Arc<AtomicBool>,
}

impl Start {
    /// The page's Quit button sets `stop`.
    pub fn new(missions_folder: PathBuf, given: Vec<PathBuf>, stop: Arc<AtomicBool>) -> Arc<Self> {
        Arc::new(Start {
            missions_folder,
            given,
            scan: Mutex::default(),
            reviews: Mutex::default(),
            stop,
        })
    }

    pub fn listen(self: Arc<Self>) -> Result<Server> {
        Server::new(
            routes::router().with_state(self),
            (Ipv4Addr::LOCALHOST, 0).into(),
            Some(made_up_token()?),
        )
    }

    /// The same form resumes it later.
    pub fn stop_scan(&self) {
        self.scan.lock().iter_mut().for_each(ScanJob::stop);
    }
}
