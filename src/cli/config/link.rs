//! The radio: flags, or the `[link]` table.

use std::fmt;
use std::num::NonZeroU8;
use std::path::PathBuf;
use std::str::FromStr;

use anyhow::{Context, Result, anyhow};
use serde::Deserialize;

use super::values::{Within, as_flag};
use crate::domain::read_settings;
use crate::link::{LinkSettings, LinkUrl};

/// Whoever hears one message can try keys against it at leisure.
const LEAST_KEY_LETTERS: usize = 16;

#[derive(Clone, Debug, Default, Deserialize, clap::Args)]
#[serde(default, deny_unknown_fields)]
#[command(next_help_heading = "Link")]
pub struct LinkConfig {
    /// The aircraft's.
    #[arg(skip)]
    #[serde(deserialize_with = "as_flag")]
    pub url: Option<LinkUrl>,
    #[arg(skip)]
    pub system_id: Option<NonZeroU8>,
    /// The most that this end sends in a second, over any five [default: 500]
    #[arg(long, value_name = "BYTES")]
    #[serde(deserialize_with = "as_flag")]
    bytes_per_s: Option<Within<15_000, 500_000>>,
    #[arg(skip)]
    #[serde(deserialize_with = "as_flag")]
    key: Option<Secret>,
    /// A file with a secret of 16 letters or more, the same at both ends, against forged messages
    #[arg(long, value_name = "FILE")]
    pub key_file: Option<PathBuf>,
}

impl LinkConfig {
    /// These, with `file`'s for whatever they leave open.
    pub fn or(&self, file: &LinkConfig) -> Result<LinkSettings> {
        let read = |path: &PathBuf| {
            let secret = read_settings(path)
                .and_then(|text| text.parse().map_err(|cause| anyhow!("{cause}")));
            secret.with_context(|| format!("cannot use the key in {}", path.display()))
        };
        let key: Option<Secret> =
            self.key_file.as_ref().or(file.key_file.as_ref()).map(read).transpose()?;
        Ok(LinkSettings {
            bytes_per_s: self
                .bytes_per_s
                .or(file.bytes_per_s)
                .map_or(LinkSettings::default().bytes_per_s, |rate| rate.0),
            key: key.or(file.key.clone()).map(|secret| secret.0),
        })
    }
}

#[derive(Clone)]
struct Secret(String);

impl FromStr for Secret {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let secret = Some(text.trim()).filter(|secret| secret.chars().count() >= LEAST_KEY_LETTERS);
        secret
            .map(|secret| Secret(secret.to_owned()))
            .ok_or(format!("give at least {LEAST_KEY_LETTERS} letters"))
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("Secret")
    }
}
