//! Settings' values, which read the same from a flag as from the file.

use std::fmt::Display;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::str::FromStr;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};
use toml::Value;

use crate::domain::parse_duration_s;
use crate::geo::typed_numbers;

/// Reads a number, a list or text in the file as the flag of the same name would.
pub fn as_flag<'de, D: Deserializer<'de>, T: FromStr<Err: Display>>(
    file: D,
) -> Result<Option<T>, D::Error> {
    parse(Value::deserialize(file)?).map(Some)
}

/// For a flag that may be repeated: one value, or a list of them.
pub fn as_flags<'de, D: Deserializer<'de>, T: FromStr<Err: Display>>(
    file: D,
) -> Result<Vec<T>, D::Error> {
    match Value::deserialize(file)? {
        Value::Array(values) => values.into_iter().map(parse).collect(),
        value => Ok(vec![parse(value)?]),
    }
}

fn parse<T: FromStr<Err: Display>, E: Error>(value: Value) -> Result<T, E> {
    let text = match value {
        Value::String(text) => text,
        other => other.to_string().replace(['[', ']'], ""),
    };
    text.parse().map_err(E::custom)
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Angles(pub [f64; 3]);

impl FromStr for Angles {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        typed_numbers(text)
            .map(Angles)
            .ok_or("give yaw, pitch and roll in degrees, such as 0,-90,0".into())
    }
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Seconds(pub f64);

impl FromStr for Seconds {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        parse_duration_s(text)
            .map(Seconds)
            .ok_or("give seconds, or a length of time such as 2h17s or -02:00:17".into())
    }
}

/// Where a page is served.
#[derive(Clone, Copy, Debug)]
pub struct Listen(pub SocketAddr);

impl Listen {
    pub const ANY_PORT: Listen = Listen(SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), 0));
}

impl Default for Listen {
    fn default() -> Self {
        Listen((Ipv4Addr::LOCALHOST, 8080).into())
    }
}

impl FromStr for Listen {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let address = text.trim().to_lowercase().replace("localhost", "127.0.0.1").parse();
        address.map(Listen).map_err(|_| "write it like 127.0.0.1:8080")
    }
}
