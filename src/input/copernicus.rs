//! Fetches tiles of the Copernicus GLO-30 elevation model. Nothing else in sarspot uses the internet.

use std::collections::BTreeSet;
use std::fmt;
use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use glam::dvec2;
use ureq::Agent;
use ureq::tls::TlsConfig;

use super::pose::read_terrain;
use crate::geo::LatLon;

pub const BUCKET: &str = "https://copernicus-dem-30m.s3.amazonaws.com";
/// Its licence asks for these words wherever it is shown.
pub const CREDIT: &str = "Terrain produced using Copernicus WorldDEM-30 © DLR e.V. 2010-2014 and © Airbus Defence and Space GmbH 2014-2018 provided under COPERNICUS by the European Union and ESA; all rights reserved.";
const NAME_START: &str = "Copernicus_DSM_COG_10_";
/// Routes and slanting views reach beyond an area's edge.
const MARGIN_M: f64 = 1000.0;
/// A tile has about 40 MB.
const MOST_BYTES: u64 = 200_000_000;
const ANSWER_TIMEOUT: Duration = Duration::from_secs(15);
/// A slow download then goes on from where it was, and a dead one is noticed.
const STRETCH_TIMEOUT: Duration = Duration::from_secs(60);
const MOST_FRUITLESS_TRIES: u32 = 2;

/// This is a square of one degree, by its south-west corner.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Square {
    lat: i16,
    lon: i16,
}

impl fmt::Display for Square {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let [lat, lon] = self.names();
        write!(out, "{lat} {lon}")
    }
}

impl Square {
    /// Gives those that reach into the box round some places, with a margin.
    pub fn round(places: &[LatLon]) -> BTreeSet<Square> {
        let Some(&first) = places.first() else { return BTreeSet::new() };
        let with_margin = places.iter().flat_map(|place| {
            [-MARGIN_M, MARGIN_M].map(|margin_m| place.moved(dvec2(margin_m, margin_m)))
        });
        let corners = with_margin.map(|place| dvec2(place.lat, place.lon_near(first)).floor());
        let start = dvec2(first.lat, first.lon).floor();
        let (low, high) =
            corners.fold((start, start), |(low, high), at| (low.min(at), high.max(at)));
        let row = |lat| {
            (low.y as i16..=high.y as i16)
                .map(move |lon| Square { lat, lon: (lon + 180).rem_euclid(360) - 180 })
        };
        (low.x as i16..=high.x as i16).flat_map(row).collect()
    }

    fn names(self) -> [String; 2] {
        let Square { lat, lon } = self;
        [
            format!("{}{:02}", if lat < 0 { 'S' } else { 'N' }, lat.abs()),
            format!("{}{:03}", if lon < 0 { 'W' } else { 'E' }, lon.abs()),
        ]
    }

    fn stem(self) -> String {
        let [lat, lon] = self.names();
        format!("{NAME_START}{lat}_00_{lon}_00_DEM")
    }

    pub fn is_in(self, files: &[PathBuf]) -> bool {
        files.iter().any(|file| file.file_stem().is_some_and(|stem| *stem == *self.stem()))
    }
}

pub fn is_its_tile(file: &Path) -> bool {
    file.file_name().is_some_and(|name| name.to_string_lossy().starts_with(NAME_START))
}

pub struct Bucket {
    url: String,
    agent: Agent,
}

enum Stretch {
    Whole,
    NoSuchTile,
    Broken(anyhow::Error),
}

impl Bucket {
    pub fn at(url: &str) -> Result<Self> {
        let is_web = |uri: ureq::http::Uri| matches!(uri.scheme_str(), Some("http" | "https"));
        ensure!(url.parse().is_ok_and(is_web), "{url} is no web address; write it like {BUCKET}");
        #[expect(
            deprecated,
            reason = "it lacks post-quantum ciphers, which public terrain does not need"
        )]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let config = Agent::config_builder()
            .tls_config(TlsConfig::builder().unversioned_rustls_crypto_provider(provider).build())
            .http_status_as_error(false)
            .timeout_resolve(Some(ANSWER_TIMEOUT))
            .timeout_connect(Some(ANSWER_TIMEOUT))
            .timeout_recv_response(Some(STRETCH_TIMEOUT))
            .timeout_recv_body(Some(STRETCH_TIMEOUT));
        Ok(Bucket { url: url.trim_end_matches('/').to_owned(), agent: config.build().into() })
    }

    /// Gives the tile's file in `folder`, or `None` if there is no such tile. It goes on from what an
    /// earlier try left there. `report` is told the bytes so far, and how many there will be.
    pub fn fetch(
        &self,
        square: Square,
        folder: &Path,
        report: impl Fn(u64, Option<u64>),
    ) -> Result<Option<PathBuf>> {
        let path = folder.join(square.stem() + ".tif");
        let length = || path.metadata().map_or(0, |file| file.len());
        let (mut longest, mut fruitless) = (length(), 0);
        loop {
            match self.fetch_stretch(square, &path, length(), &report)? {
                Stretch::Whole => break,
                Stretch::NoSuchTile => return Ok(None),
                Stretch::Broken(_) if length() > longest => (longest, fruitless) = (length(), 0),
                Stretch::Broken(_) if fruitless + 1 < MOST_FRUITLESS_TRIES => fruitless += 1,
                Stretch::Broken(error) => {
                    tracing::debug!("{}: {error:#}", self.url);
                    bail!(
                        "the terrain's server cannot be reached, so this computer seems to be offline; connect to the internet and try again, which goes on from where it stopped"
                    );
                }
            }
        }
        if let Err(error) = read_terrain(std::slice::from_ref(&path)) {
            tracing::debug!("{error:#}");
            fs::remove_file(&path)?;
            bail!(
                "what came for {square} is not terrain; if this network has a login page, log in with a browser, and try again"
            );
        }
        Ok(Some(path))
    }

    fn fetch_stretch(
        &self,
        square: Square,
        path: &Path,
        from: u64,
        report: impl Fn(u64, Option<u64>),
    ) -> Result<Stretch> {
        let request = self.agent.get(format!("{}/{1}/{1}.tif", self.url, square.stem()));
        let request =
            if from > 0 { request.header("Range", format!("bytes={from}-")) } else { request };
        let response = match request.call() {
            Ok(response) => response,
            Err(error) => return Ok(Stretch::Broken(error.into())),
        };
        let mut done = match response.status().as_u16() {
            200 => 0,
            206 => from,
            404 => return Ok(Stretch::NoSuchTile),
            // Nothing comes after what is here.
            416 if from > 0 => return Ok(Stretch::Whole),
            _ => bail!("the terrain's server answers \"{}\"; try again later", response.status()),
        };
        let total = response.body().content_length().map(|rest| done.saturating_add(rest));
        let failed = || format!("cannot write {}; free some space", path.display());
        let open = |()| File::options().create(true).append(true).open(path);
        let mut file =
            fs::create_dir_all(path.with_file_name("")).and_then(open).with_context(failed)?;
        if done == 0 {
            File::create(path).with_context(failed)?;
        }
        let (mut body, mut piece) = (response.into_body().into_reader(), vec![0; 1 << 16]);
        loop {
            ensure!(
                total.unwrap_or(0).max(done) <= MOST_BYTES,
                "what comes for {square} is over the limit of {MOST_BYTES} bytes, so it is no tile"
            );
            match body.read(&mut piece) {
                Ok(0) => return Ok(Stretch::Whole),
                Ok(count) => {
                    file.write_all(&piece[..count]).with_context(failed)?;
                    done += count as u64;
                    report(done, total);
                }
                Err(error) => return Ok(Stretch::Broken(anyhow!(error))),
            }
        }
    }
}
