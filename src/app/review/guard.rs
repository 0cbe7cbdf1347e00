//! Keeps a missing person's whereabouts from other sites' pages and other people on the network.

use std::collections::HashMap;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use anyhow::{Result, anyhow};
use axum::extract::{Query, Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use sha2::{Digest, Sha256};

const PROTECTIONS: [(&str, &str); 5] = [
    (
        "content-security-policy",
        "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'; base-uri 'none'",
    ),
    ("cross-origin-resource-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "same-origin"),
    // Another mission may be served at the same address tomorrow.
    ("cache-control", "no-store"),
];

pub struct Guard {
    address: SocketAddr,
    token: Option<String>,
}

pub fn made_up_token() -> Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes)
        .map_err(|error| anyhow!("cannot make up a token ({error}); give --token"))?;
    Ok(format!("{:032x}", u128::from_le_bytes(bytes)))
}

impl Guard {
    pub fn new(address: SocketAddr, token: Option<String>) -> Result<Self> {
        let token = if token.is_none() && !address.ip().is_loopback() {
            Some(made_up_token()?)
        } else {
            token
        };
        Ok(Guard { address, token })
    }

    pub fn url(&self) -> String {
        format!(
            "http://{}/{}",
            self.address,
            self.token.as_ref().map(|token| format!("?token={token}")).unwrap_or_default()
        )
    }

    /// Cookies are shared among a host's ports.
    fn cookie_start(&self) -> String {
        format!("sarspot-{}=", self.address.port())
    }

    /// An answer instead of the one asked for, if the request may not pass.
    fn stop(&self, request: &Request) -> Option<Response> {
        let header = |name: &str| request.headers().get(name).and_then(|value| value.to_str().ok());
        let refuse =
            |status: StatusCode, reason: &'static str| Some((status, reason).into_response());
        let host = header("host").unwrap_or_default();
        let follows_a_link = request.method() == Method::GET && request.uri().path() == "/";
        let is_other_origin = header("origin").is_some_and(|origin| {
            origin.split_once("://").is_none_or(|(_, origin_host)| origin_host != host)
        });
        if is_other_origin
            || !follows_a_link
                && matches!(header("sec-fetch-site"), Some("cross-site" | "same-site"))
        {
            return refuse(StatusCode::FORBIDDEN, "Other sites may not use this page.");
        }
        let Some(token) = &self.token else {
            // Another site could point its own name at this machine.
            return if is_loopback(host) {
                None
            } else {
                refuse(
                    StatusCode::FORBIDDEN,
                    "Open this page as localhost, or start sarspot with --token.",
                )
            };
        };
        // By their hashes, so that the time taken gives nothing away.
        let is_token = |given: &str| Sha256::digest(given) == Sha256::digest(token);
        let query = Query::<HashMap<String, String>>::try_from_uri(request.uri());
        if query.is_ok_and(|query| query.get("token").is_some_and(|given| is_token(given))) {
            let cookie = format!("{}{token}; HttpOnly; SameSite=Lax; Path=/", self.cookie_start());
            return follows_a_link
                .then(|| ([(header::SET_COOKIE, cookie)], Redirect::to("/")).into_response());
        }
        let mut cookies = header("cookie")
            .unwrap_or_default()
            .split(';')
            .filter_map(|cookie| cookie.trim().strip_prefix(&self.cookie_start()));
        if cookies.any(is_token) {
            None
        } else {
            refuse(
                StatusCode::UNAUTHORIZED,
                "Open the whole address that sarspot printed, with its token.",
            )
        }
    }
}

fn is_loopback(host: &str) -> bool {
    let is_this_machine = |name: &str| {
        name.eq_ignore_ascii_case("localhost")
            || name.parse().is_ok_and(|address: IpAddr| address.is_loopback())
    };
    host.parse().is_ok_and(|host: Authority| is_this_machine(host.host().trim_matches(['[', ']'])))
}

pub async fn check(State(guard): State<Arc<Guard>>, request: Request, next: Next) -> Response {
    let mut response = match guard.stop(&request) {
        Some(response) => response,
        None => next.run(request).await,
    };
    for (name, value) in PROTECTIONS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_address_but_loopback_gets_a_token_of_its_own() {
        let token = |address: &str| Guard::new(address.parse().unwrap(), None).unwrap().token;
        assert_eq!(["127.0.0.1:80", "[::1]:80"].map(token), [None, None]);
        let [one, other, _] =
            ["0.0.0.0:80", "[::]:80", "192.0.2.1:80"].map(|address| token(address).unwrap());
        assert!(one.len() == 32 && one != other);
    }
}
