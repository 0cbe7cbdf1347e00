//! `sarspot watch`

use std::num::NonZeroU8;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use anyhow::{Result, bail, ensure};

use super::areas::AreaOptions;
use super::config::ranges::{DelayMs, StreamFps};
use super::config::{Config, FlightSettings, LinkConfig, Listen};
use super::console::{named, say, stop_flag};
use super::events::EventOptions;
use super::fly::live_setup;
use super::options::{ColourOptions, SearchOptions, StartedSearch, ThresholdOptions};
use super::page::PageOptions;
use crate::app::events::Events;
use crate::app::live::{AircraftLink, Feed, FlightFolder, Hold, LiveOptions, NO_QUOTA, Storage};
use crate::app::page::Live;
use crate::app::watch::{self, StreamKey, addresses_for};
use crate::detect::Effort;
use crate::input::camera::FrameSize;
use crate::input::pose::Autopilot;
use crate::input::stream::{Origin, Stream, StreamSettings};
use crate::link::{Connection, LinkUrl, Radio, status_text};
use crate::mission::store::{FlightRecord, Mission, RECORDING_FOLDER};

#[derive(clap::Args)]
pub struct Args {
    /// rtmp://0.0.0.0:1935/live to wait for a controller, with a key made up unless you add /YOUR-KEY; an rtsp:// address, capture:NAME, or a video
    #[arg(long)]
    source: Origin,
    /// The mission folder; the stream joins it as a flight
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Where to serve the page; 0.0.0.0:8080 lets phones in, with a token [default: 127.0.0.1:8080, or a free port]
    #[arg(long, value_name = "ADDRESS:PORT")]
    listen: Option<Listen>,
    #[command(flatten)]
    page: PageOptions,
    #[command(flatten)]
    search: SearchOptions,
    #[command(flatten)]
    thresholds: ThresholdOptions,
    #[command(flatten)]
    colours: ColourOptions,
    #[command(flatten)]
    pub events: EventOptions,
    /// The aircraft's MAVLink, for positions: serial:PATH:BAUD, udpin:HOST:PORT, udpout:HOST:PORT or tcp:HOST:PORT
    #[arg(long, value_name = "URL")]
    link: Option<LinkUrl>,
    /// The aircraft's MAVLink system id, if the link has several
    #[arg(long, value_name = "ID", requires = "link")]
    system_id: Option<NonZeroU8>,
    /// The most frames to search in a second
    #[arg(long, value_name = "F", default_value = "4", help_heading = "Stream")]
    fps: StreamFps,
    /// The size to ask a capture stick for [default: its own choice]
    #[arg(long, value_name = "WxH", help_heading = "Stream")]
    size: Option<FrameSize>,
    /// From the exposure until the frame is here [default: 1000 for RTMP, 0 for a file, else 500]
    #[arg(long, value_name = "MS", help_heading = "Stream")]
    delay_ms: Option<DelayMs>,
    /// Keep no video of the stream
    #[arg(long, help_heading = "Stream")]
    no_recording: bool,
    #[command(flatten)]
    areas: AreaOptions,
    #[command(flatten)]
    flight: FlightSettings,
}

pub fn run(args: &Args, events: &Events) -> Result<ExitCode> {
    let (stop, config) = (stop_flag()?, args.search.config()?);
    args.check()?;
    let mission = Mission::open_to_add(&args.out)?;
    let folder = mission.folder_to_watch()?;
    let (mut origin, mut key) = (args.source.clone(), None);
    if let Some(path) = origin.path_without_key() {
        *path = format!("{path}/{}", key.insert(StreamKey::of(&args.out)?).text);
    }
    let stream = Stream::open(StreamSettings {
        origin,
        fps: args.fps.0,
        size_px: args.size.map(|size| size.0),
        delay_s: args.delay_ms.map_or(args.source.usual_delay_s(), |delay_ms| delay_ms.0 / 1e3),
        recording_folder: (!args.no_recording).then(|| folder.join(RECORDING_FOLDER)),
    })?;
    let mut settings = args.flight.or(&config.flight);
    settings.tlog.clear();
    if args.link.is_some() {
        settings.terrain = mission.terrain_with(&settings.terrain)?.paths();
    }
    let link_settings = LinkConfig::default().or(&config.link)?;
    let (options, live) =
        (args.live_options(&config, &settings, &folder, events.clone())?, Arc::<Live>::default());
    key.as_ref().map_or(Ok(()), StreamKey::keep)?;
    args.page.show_live(args.out.clone(), live.clone(), args.listen)?;
    for address in addresses_for(&stream.settings().origin) {
        say(&format!("In the controller's app, stream by RTMP to {address}"));
    }
    if matches!(&args.source, Origin::Pushed { address, .. } if address.ip().is_loopback()) {
        say(
            "Only this computer can reach that address. For a controller, put 0.0.0.0 in its place.",
        );
    }
    let system_id = args.system_id.or(config.link.system_id).map(NonZeroU8::get);
    let link = args.link.as_ref().map(|url| AircraftLink {
        radio: Radio::start(Connection::to(url)),
        settings: link_settings,
        autopilot: Autopilot::new(system_id, settings.mount()),
    });
    events.follow(&args.out, 0);
    let watching = watch::start(options, stream, link, live.clone());
    say("Ctrl-C stops the search.");
    let is_over = || {
        events.set_faults(|| live.view().troubles());
        stop.load(Ordering::Relaxed)
    };
    watching.until(is_over, || false)?;
    let (command, log) = if args.link.is_some() {
        ("review", "")
    } else {
        ("place", " --log FILE, or --photos DIR")
    };
    say(&format!("Next: sarspot {command} {}{log}", args.out.display()));
    Ok(ExitCode::SUCCESS)
}

impl Args {
    fn check(&self) -> Result<()> {
        if let Some(flag) = self.flight.flag_for_footage() {
            bail!(
                "{flag} has no effect on a live stream; give it to `sarspot place` after landing"
            );
        }
        ensure!(
            self.size.is_none() || matches!(self.source, Origin::Capture(_)),
            "--size is only for a capture stick; leave it out"
        );
        if self.link.is_none() && self.flight.needs_poses() {
            tracing::warn!(
                "without --link there are no positions yet, so give the flags for positions to `sarspot place` after landing"
            );
        }
        Ok(())
    }

    fn live_options(
        &self,
        config: &Config,
        settings: &FlightSettings,
        folder: &Path,
        events: Events,
    ) -> Result<LiveOptions> {
        let locator = settings.locator()?;
        let StartedSearch { model, models, setup } =
            self.search.start(config, Effort::Quick, self.thresholds, &self.colours)?;
        let setup = live_setup(setup, settings, self.areas.to_keep(config)?)?;
        let storage = Storage::start(
            FlightFolder::new(folder.to_owned(), setup, NO_QUOTA).into_only_record(),
        )?;
        storage.disk.claim()?;
        let prefix =
            FlightRecord::open(folder).map(|flight| flight.alert_prefix()).unwrap_or_default();
        tracing::info!(
            "searching with model {} on {}, into {}",
            model.title(),
            model.engine(),
            self.out.display()
        );
        Ok(LiveOptions {
            fps: Some(self.fps.0),
            models,
            feed: Feed::Controller,
            locator,
            assumed_delay: None,
            // There is no radio or pilot to spare, so the crew needs no mark.
            hold: Hold { below_m: 0.0, launch_radius_m: 0.0 },
            storage,
            on_alert: Box::new(move |alert, is_stored| {
                if !is_stored {
                    events.unstored(alert, &prefix);
                }
                say(&named(status_text(alert), &prefix));
            }),
        })
    }
}
