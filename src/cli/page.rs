//! The options of every command that serves the page.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;

use super::config::{CotUrl, GroundConfig, Listen, Token};
use super::console::say;
use super::for_page;
use super::terrain_download::terrain_url;
use crate::app::page::{Live, Page, PageSetup, Server};

#[derive(Clone, clap::Args)]
pub struct PageOptions {
    /// The secret that browsers must give [default: none on loopback, else a random one]
    #[arg(long)]
    pub token: Option<Token>,
    /// A map to show in place of the mission's own, as an MBTiles file of pictures
    #[arg(long, value_name = "FILE")]
    mbtiles: Option<PathBuf>,
    /// Feed the alerts to TAK as Cursor-on-Target, at udp:HOST:PORT or tcp:HOST:PORT
    #[arg(long, value_name = "URL")]
    cot: Option<CotUrl>,
    /// Where the page fetches terrain from, in place of the Copernicus bucket
    #[arg(long, value_name = "URL")]
    terrain_url: Option<String>,
}

impl PageOptions {
    /// These, with `file`'s for whatever they leave open.
    pub fn or(self, file: &GroundConfig) -> Self {
        PageOptions {
            token: self.token.or(file.token.clone()),
            mbtiles: self.mbtiles.or(file.mbtiles.clone()),
            cot: self.cot.or(file.cot.clone()),
            ..self
        }
    }

    pub fn setup(&self, missions: Vec<PathBuf>) -> PageSetup {
        PageSetup {
            missions,
            mbtiles: self.mbtiles.clone(),
            terrain_url: terrain_url(self.terrain_url.as_deref()),
            cot: self.cot.clone().map(|url| url.0),
            ..PageSetup::default()
        }
    }

    /// Prints the page's addresses. Without `listen`, it takes the usual port, or else any that is free.
    pub fn listen(&self, setup: PageSetup, listen: Option<Listen>) -> Result<Server> {
        let page = Page::new(setup)?;
        let at = |Listen(address)| page.listen(address, self.token.clone().map(|token| token.0));
        let server =
            listen.map_or_else(|| at(Listen::default()).or_else(|_| at(Listen::ANY_PORT)), at)?;
        say(&format!("Open {}", server.url()));
        if let Some(host) = listen.map(|listen| listen.0.ip()).filter(|host| host.is_unspecified())
        {
            say(&format!("On another device, put this computer's address in place of {host}."));
        }
        say(&format!(
            "To add cards or let phones in from the page, open it on this computer as {}",
            server.operators_url()
        ));
        Ok(server)
    }

    /// Shows a stream or a radio on the page that started this command, or else on one of its own.
    pub fn show_live(
        &self,
        mission: PathBuf,
        live: Arc<Live>,
        listen: Option<Listen>,
    ) -> Result<()> {
        if for_page::is_on() {
            for_page::relay(live);
        } else {
            self.listen(PageSetup { live: Some(live), ..self.setup(vec![mission]) }, listen)?
                .run_beside();
        }
        Ok(())
    }
}
