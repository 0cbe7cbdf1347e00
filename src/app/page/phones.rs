//! The switch that lets the team's phones in, through a second listener that knows no operator.

use std::net::{Ipv4Addr, SocketAddr};

use anyhow::Result;
use axum::Router;
use parking_lot::Mutex;
use serde::Serialize;
use tokio::sync::oneshot;

use super::guard::{Secrets, made_up_token, url_of};
use super::server::Server;
use crate::mission::export::qr_code;
use crate::system::network_addresses;

/// A phone keeps its unsent verdicts by the page's address, so that should be the same every time.
const USUAL_PORT: u16 = 8081;

pub struct Phones {
    token: String,
    /// This has the listener's port. Dropping it ends the listener.
    open: Mutex<Option<(u16, oneshot::Sender<()>)>>,
}

#[derive(Serialize)]
pub struct PhonesView {
    /// There is none while phones are kept out.
    port: Option<u16>,
    /// There is one for each network that this computer is on.
    links: Vec<PhoneLink>,
    token: String,
}

#[derive(Serialize)]
struct PhoneLink {
    url: String,
    qr_code: String,
}

impl Phones {
    pub fn new() -> Result<Self> {
        Ok(Phones { token: made_up_token()?, open: Mutex::default() })
    }

    pub fn let_in(&self, routes: Router) -> Result<()> {
        let mut open = self.open.lock();
        if open.is_none() {
            let listen = |port: u16| {
                let secrets = Secrets { team: Some(self.token.clone()), operator: None };
                Server::new(routes.clone(), (Ipv4Addr::UNSPECIFIED, port).into(), secrets)
            };
            let (server, (end, ended)) =
                (listen(USUAL_PORT).or_else(|_| listen(0))?, oneshot::channel());
            *open = Some((server.port()?, end));
            std::thread::spawn(|| server.run_until(async { _ = ended.await }));
        }
        Ok(())
    }

    pub fn keep_out(&self) {
        self.open.lock().take();
    }

    pub fn view(&self) -> Result<PhonesView> {
        let port = self.open.lock().as_ref().map(|(port, _)| *port);
        let link = |address: SocketAddr| {
            let url = url_of(address, Some(&self.token));
            Ok(PhoneLink { qr_code: qr_code(&url)?, url })
        };
        let addresses =
            network_addresses().into_iter().filter_map(|host| Some(SocketAddr::new(host, port?)));
        Ok(PhonesView {
            port,
            links: addresses.map(link).collect::<Result<_>>()?,
            token: self.token.clone(),
        })
    }
}
