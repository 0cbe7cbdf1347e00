//! Where the ground listens and what it feeds: flags, or the `[ground]` table.

use std::path::PathBuf;
use std::str::FromStr;

use serde::Deserialize;

use super::values::{Listen, as_flag, as_flags};
use crate::link::LinkUrl;

const LEAST_TOKEN_LETTERS: usize = 12;

#[derive(Clone, Debug, Default, Deserialize, clap::Args)]
#[serde(default, deny_unknown_fields)]
pub struct GroundConfig {
    /// Where the aircraft's MAVLink arrives; repeat it for each radio [default: udpin:127.0.0.1:14445]
    #[arg(long, value_name = "URL")]
    #[serde(deserialize_with = "as_flags")]
    link: Vec<LinkUrl>,
    /// The folder for all that is received; an earlier one is added to [default: mission-ground]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Where to serve the page; 0.0.0.0:8080 lets phones in, with a token [default: 127.0.0.1:8080]
    #[arg(long, value_name = "ADDRESS:PORT")]
    #[serde(deserialize_with = "as_flag")]
    listen: Option<Listen>,
    #[arg(skip)]
    #[serde(deserialize_with = "as_flag")]
    pub cot: Option<CotUrl>,
    #[arg(skip)]
    #[serde(deserialize_with = "as_flag")]
    pub token: Option<Token>,
    #[arg(skip)]
    pub mbtiles: Option<PathBuf>,
}

pub struct GroundSettings {
    pub links: Vec<LinkUrl>,
    pub out: PathBuf,
    pub listen: Listen,
}

impl GroundConfig {
    /// These, with `file`'s for whatever they leave open.
    pub fn or(&self, file: &GroundConfig) -> GroundSettings {
        // Where QGroundControl forwards to, unless told otherwise.
        let usual = vec![LinkUrl::UdpIn(("127.0.0.1".into(), 14445))];
        GroundSettings {
            links: [&self.link, &file.link]
                .into_iter()
                .find(|links| !links.is_empty())
                .cloned()
                .unwrap_or(usual),
            out: self.out.clone().or(file.out.clone()).unwrap_or("mission-ground".into()),
            listen: self.listen.or(file.listen).unwrap_or_default(),
        }
    }
}

/// The secret that browsers must give.
#[derive(Clone, Debug)]
pub struct Token(pub String);

impl FromStr for Token {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let is_fit = text.len() >= LEAST_TOKEN_LETTERS
            && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
        is_fit
            .then(|| Token(text.to_owned()))
            .ok_or(format!("give at least {LEAST_TOKEN_LETTERS} letters, digits or dashes"))
    }
}

#[derive(Clone, Debug)]
pub struct CotUrl(pub LinkUrl);

impl FromStr for CotUrl {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.to_lowercase().replacen("udp:", "udpout:", 1).parse() {
            Ok(url @ (LinkUrl::UdpOut(_) | LinkUrl::Tcp(_))) => Ok(CotUrl(url)),
            _ => Err("write udp:HOST:PORT or tcp:HOST:PORT"),
        }
    }
}
