//! `sarspot review`

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::Result;

use super::areas::AreaOptions;
use super::config::{Config, GroundConfig, Listen, Token};
use super::console::say;
use crate::app::review::{Live, Review, Server};
use crate::mission::export::GivenAreas;
use crate::mission::store::{Mission, TerrainFiles};

#[derive(clap::Args)]
pub struct Args {
    /// The mission, or several to take together
    #[arg(required = true, value_name = "DIR")]
    missions: Vec<PathBuf>,
    /// Where to serve the page; 0.0.0.0:8080 lets phones on this network in, with a token
    #[arg(long, value_name = "ADDRESS:PORT", default_value = "127.0.0.1:8080")]
    listen: Listen,
    #[command(flatten)]
    page: PageOptions,
    /// Where the photos and videos are now, if they have moved since the scan; may be repeated
    #[arg(long, value_name = "DIR")]
    footage: Vec<PathBuf>,
    #[command(flatten)]
    areas: AreaOptions,
}

#[derive(Clone, clap::Args)]
pub struct PageOptions {
    /// The secret that browsers must give [default: none on loopback, else a random one]
    #[arg(long)]
    token: Option<Token>,
    /// A map to show under the flight, as an MBTiles file of pictures
    #[arg(long, value_name = "FILE")]
    mbtiles: Option<PathBuf>,
}

impl PageOptions {
    /// These, with `file`'s for whatever they leave open.
    pub fn or(self, file: &GroundConfig) -> Self {
        PageOptions {
            token: self.token.or(file.token.clone()),
            mbtiles: self.mbtiles.or(file.mbtiles.clone()),
        }
    }

    /// Prints the page's address.
    pub fn listen(
        self,
        missions: Vec<PathBuf>,
        footage: Vec<PathBuf>,
        areas: GivenAreas,
        live: Option<Arc<Live>>,
        Listen(address): Listen,
    ) -> Result<Server> {
        let server = Review::new(missions, self.mbtiles.as_deref(), footage, areas, live)?
            .listen(address, self.token.map(|token| token.0))?;
        say(&format!("Open {}", server.url()));
        if address.ip().is_unspecified() {
            say(&format!(
                "On another device, put this computer's address in place of {}.",
                address.ip()
            ));
        }
        Ok(server)
    }
}

pub fn run(args: Args) -> Result<ExitCode> {
    let given = args.areas.read(&Config::default())?;
    if let Err(error) =
        Mission::open(&args.missions)?.keep(&given.or(Vec::new()), &TerrainFiles::default())
    {
        tracing::warn!("the mission cannot keep the area, so give it again next time: {error:#}");
    }
    let server = args.page.listen(args.missions, args.footage, given, None, args.listen)?;
    say("Verdicts are saved as they are given. Ctrl-C stops the page.");
    server.run()?;
    Ok(ExitCode::SUCCESS)
}
