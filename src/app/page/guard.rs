//! Keeps a missing person's whereabouts from other sites' pages and other people on the network.

use std::collections::HashMap;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;

use anyhow::{Result, anyhow};
use axum::extract::{Query, Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use sha2::{Digest, Sha256};

/// A phone must still be let in when its browser has been closed overnight.
const COOKIE_KEPT_S: u32 = 7 * 86_400;
const PROTECTIONS: [(&str, &str); 5] = [
    (
        "content-security-policy",
        "default-src 'self'; img-src 'self' data: blob:; frame-ancestors 'none'; base-uri 'none'",
    ),
    ("cross-origin-resource-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "same-origin"),
    // Another mission may be served at the same address tomorrow.
    ("cache-control", "no-store"),
];

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Team,
    Operator,
}

pub struct Secrets {
    /// Without it, any browser on this computer is of the team.
    pub team: Option<String>,
    pub operator: Option<String>,
}

pub struct Guard {
    address: SocketAddr,
    secrets: Secrets,
}

pub fn url_of(address: SocketAddr, token: Option<&String>) -> String {
    format!("http://{address}/{}", token.map(|token| format!("?token={token}")).unwrap_or_default())
}

pub fn made_up_token() -> Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes)
        .map_err(|error| anyhow!("cannot make up a token ({error}); give --token"))?;
    Ok(format!("{:032x}", u128::from_le_bytes(bytes)))
}

impl Guard {
    pub fn new(address: SocketAddr, mut secrets: Secrets) -> Result<Self> {
        if secrets.team.is_none() && !address.ip().is_loopback() {
            secrets.team = Some(made_up_token()?);
        }
        Ok(Guard { address, secrets })
    }

    pub fn url(&self, role: Role) -> String {
        let (Secrets { team, operator }, mut address) = (&self.secrets, self.address);
        if role == Role::Operator && address.ip().is_unspecified() {
            address.set_ip(if address.is_ipv4() {
                Ipv4Addr::LOCALHOST.into()
            } else {
                Ipv6Addr::LOCALHOST.into()
            });
        }
        url_of(address, if role == Role::Operator { operator } else { team }.as_ref())
    }

    /// Cookies are shared among a host's ports.
    fn cookie_start(&self) -> String {
        format!("sarspot-{}=", self.address.port())
    }

    /// A request that may not pass gets an answer in place of the one that it asked for.
    fn admit(&self, request: &Request) -> Result<Role, Box<Response>> {
        let header = |name: &str| request.headers().get(name).and_then(|value| value.to_str().ok());
        let refuse = |status: StatusCode, reason: &'static str| {
            Err(Box::new((status, reason).into_response()))
        };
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
        // They are compared by their hashes, so that the time taken gives nothing away.
        let role_of = |given: &str| {
            let secrets =
                [(Role::Operator, &self.secrets.operator), (Role::Team, &self.secrets.team)];
            let is_given = |secret: &String| Sha256::digest(given) == Sha256::digest(secret);
            secrets
                .into_iter()
                .find_map(|(role, secret)| secret.as_ref().is_some_and(is_given).then_some(role))
        };
        let cookies = header("cookie").unwrap_or_default().split(';');
        let by_cookie = cookies
            .filter_map(|cookie| cookie.trim().strip_prefix(&self.cookie_start()))
            .find_map(role_of);
        let query = Query::<HashMap<String, String>>::try_from_uri(request.uri());
        let given = query.ok().and_then(|mut query| query.remove("token"));
        match given.and_then(|token| Some((role_of(&token)?, token))) {
            Some((_, token)) if follows_a_link => {
                let cookie = format!(
                    "{}{token}; HttpOnly; SameSite=Lax; Path=/; Max-Age={COOKIE_KEPT_S}",
                    self.cookie_start()
                );
                // The team's address must not cost the operator their rights.
                let cookie =
                    (by_cookie != Some(Role::Operator)).then_some([(header::SET_COOKIE, cookie)]);
                Err(Box::new((cookie, Redirect::to("/")).into_response()))
            }
            Some((role, _)) => Ok(role),
            None => match (by_cookie, &self.secrets.team) {
                (Some(role), _) => Ok(role),
                (None, Some(_)) => refuse(
                    StatusCode::UNAUTHORIZED,
                    "Open the whole address that sarspot gave, with its token, or scan its QR code.",
                ),
                // Another site could point its own name at this machine.
                (None, None) if is_loopback(host) => Ok(Role::Team),
                (None, None) => refuse(
                    StatusCode::FORBIDDEN,
                    "Open this page as localhost, or start sarspot with --token.",
                ),
            },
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

/// A route may state a protection of its own, which then holds.
pub async fn check(State(guard): State<Arc<Guard>>, mut request: Request, next: Next) -> Response {
    let mut response = match guard.admit(&request) {
        Err(response) => *response,
        Ok(role) => {
            request.extensions_mut().insert(role);
            next.run(request).await
        }
    };
    for (name, value) in PROTECTIONS {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_address_but_loopback_gets_a_token_of_its_own() {
        let token = |address: &str| {
            Guard::new(address.parse().unwrap(), Secrets { team: None, operator: None })
                .unwrap()
                .secrets
                .team
        };
        assert_eq!(["127.0.0.1:80", "[::1]:80"].map(token), [None, None]);
        let [one, other, _] =
            ["0.0.0.0:80", "[::]:80", "192.0.2.1:80"].map(|address| token(address).unwrap());
        assert!(one.len() == 32 && one != other);
    }
}
