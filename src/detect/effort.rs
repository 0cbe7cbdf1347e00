//! How hard to look.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Effort {
    /// What a Raspberry Pi can do in flight
    #[serde(alias = "Quick", alias = "QUICK")]
    Quick,
    /// Several times slower, and misses fewer people
    #[serde(alias = "Thorough", alias = "THOROUGH")]
    Thorough,
}

impl Effort {
    pub fn name(self) -> &'static str {
        match self {
            Effort::Quick => "quick",
            Effort::Thorough => "thorough",
        }
    }
}
