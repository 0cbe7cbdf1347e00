//! The radio: flags, or the `[link]` table.

use std::fmt;
use std::num::NonZeroU8;
use std::path::PathBuf;
use std::str::FromStr;

use anyhow::{Context, Result, anyhow, ensure};
use serde::Deserialize;

use super::ranges::BytesPerS;
use super::values::as_flag;
use crate::domain::read_settings;
use crate::link::{LinkSettings, LinkUrl, Severities, Severity, SigningKey};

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
    bytes_per_s: Option<BytesPerS>,
    #[arg(skip)]
    #[serde(deserialize_with = "as_flag")]
    key: Option<Secret>,
    /// A file with a secret of 16 letters or more, the same at both ends, against forged messages
    #[arg(long, value_name = "FILE")]
    pub key_file: Option<PathBuf>,
    #[arg(skip)]
    #[serde(deserialize_with = "as_flag")]
    pub signing_key: Option<SigningKey>,
    /// A file with the autopilot's MAVLink signing key, as its passphrase or as 64 hex digits
    #[arg(long, value_name = "FILE")]
    pub signing_key_file: Option<PathBuf>,
    #[arg(skip)]
    #[serde(deserialize_with = "as_flag")]
    pub alert_severity: Option<Severity>,
    #[arg(skip)]
    #[serde(deserialize_with = "as_flag")]
    fault_severity: Option<Severity>,
    #[arg(skip)]
    #[serde(deserialize_with = "as_flag")]
    ready_severity: Option<Severity>,
}

fn read_key<T: FromStr<Err: fmt::Display>>(path: Option<&PathBuf>) -> Result<Option<T>> {
    let Some(path) = path else { return Ok(None) };
    let key = read_settings(path).and_then(|text| text.parse().map_err(|cause| anyhow!("{cause}")));
    key.map(Some).with_context(|| format!("cannot use the key in {}", path.display()))
}

impl LinkConfig {
    fn signing_key(&self, file: &LinkConfig) -> Result<Option<SigningKey>> {
        let read = read_key(self.signing_key_file.as_ref().or(file.signing_key_file.as_ref()))?;
        Ok(read.or(file.signing_key.clone()))
    }

    /// Gives settings with which a failure can reach the pilot, whichever of these are wrong.
    pub fn for_failure(&self, file: &LinkConfig) -> LinkSettings {
        self.or(file).unwrap_or_else(|_| LinkSettings {
            signing_key: self.signing_key(file).unwrap_or(file.signing_key.clone()),
            ..LinkSettings::default()
        })
    }

    /// These, with `file`'s for whatever they leave open.
    pub fn or(&self, file: &LinkConfig) -> Result<LinkSettings> {
        let key: Option<Secret> = read_key(self.key_file.as_ref().or(file.key_file.as_ref()))?;
        let signing_key = self.signing_key(file)?;
        let usual = Severities::default();
        let severities = Severities {
            alert: file.alert_severity.unwrap_or(usual.alert),
            fault: file.fault_severity.unwrap_or(usual.fault),
            ready: file.ready_severity.unwrap_or(usual.ready),
        };
        ensure!(
            severities.alert.is_at_least(severities.fault),
            "a fault would be shown more prominently than a person; raise `link.alert_severity`, or lower `link.fault_severity`"
        );
        Ok(LinkSettings {
            bytes_per_s: self
                .bytes_per_s
                .or(file.bytes_per_s)
                .map_or(LinkSettings::default().bytes_per_s, |rate| rate.0),
            key: key.or(file.key.clone()).map(|secret| secret.0),
            signing_key,
            severities,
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
