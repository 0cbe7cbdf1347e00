//! The review pages that have been opened. Each has a port of its own, and lasts as long as the program.

use std::collections::HashMap;
use std::net::Ipv4Addr;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde::Deserialize;

use crate::app::review::Review;
use crate::mission::export::GivenAreas;

const MAX_PAGES: usize = 64;

#[derive(Clone, PartialEq, Eq, Hash, Deserialize)]
pub struct ReviewForm {
    missions: Vec<PathBuf>,
    /// The missions' photos may be in these folders now.
    #[serde(default)]
    footage: Vec<PathBuf>,
}

#[derive(Default)]
pub struct Reviews(HashMap<ReviewForm, String>);

impl Reviews {
    /// Gives the page's address.
    pub fn open(&mut self, form: ReviewForm) -> Result<String> {
        ensure!(!form.missions.is_empty(), "tick at least one mission");
        if let Some(url) = self.0.get(&form) {
            return Ok(url.clone());
        }
        ensure!(
            self.0.len() < MAX_PAGES,
            "{MAX_PAGES} review pages have been opened; quit sarspot, and start it again"
        );
        let review = Review::new(
            form.missions.clone(),
            None,
            form.footage.clone(),
            GivenAreas::default(),
            None,
        )?;
        let server = review.listen((Ipv4Addr::LOCALHOST, 0).into(), None)?;
        let url = server.url();
        server.run_beside();
        Ok(self.0.entry(form).or_insert(url).clone())
    }
}
