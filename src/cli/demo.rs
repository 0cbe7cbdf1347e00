//! `sarspot demo`

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::atomic::Ordering;
use std::thread;

use anyhow::{Context, Result, ensure};

use super::config::{Config, LinkConfig, Listen};
use super::console::{alert_line, count, say, stop_flag};
use super::options::{ColourOptions, SearchOptions, StartedSearch, ThresholdOptions};
use super::page::PageOptions;
use crate::app::demo::{FIELD_OF_VIEW_DEG, LOSS, OUTAGE_S, Route, SimulatedCamera, World, connect};
use crate::app::fly::Flying;
use crate::app::ground::GroundLoop;
use crate::app::live::{
    AircraftLink, Feed, FlightFolder, Hold, LiveOptions, LiveSetup, NO_QUOTA, Storage,
};
use crate::detect::Effort;
use crate::domain::{Alert, uptime_s};
use crate::input::pose::{Autopilot, Mount};
use crate::link::Radio;
use crate::mission::export::{CoverageReport, GivenAreas, ranked_alerts};
use crate::mission::store::Mission;
use crate::pipeline::{AssumedDelay, LensSetting, Locator};

/// After the last lane, the radio gets this long to catch up.
const LONGEST_WAIT_S: f64 = 180.0;

#[derive(clap::Args)]
pub struct Args {
    /// A new folder for the aircraft's mission and the ground's [default: mission-demo-N]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Where to serve the page [default: 127.0.0.1:8080, or a free port]
    #[arg(long, value_name = "ADDRESS:PORT")]
    listen: Option<Listen>,
    #[command(flatten)]
    page: PageOptions,
    #[command(flatten)]
    search: SearchOptions,
    #[command(flatten)]
    radio: LinkConfig,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let fresh = || {
        (1..u32::MAX)
            .map(|number| PathBuf::from(format!("mission-demo-{number}")))
            .find(|folder| !folder.exists())
    };
    let out = args.out.clone().or_else(fresh).context("no folder name is free; give --out")?;
    let is_taken = out.read_dir().is_ok_and(|mut files| files.next().is_some());
    ensure!(
        !is_taken,
        "{} already holds results, which are left as they are; give another --out",
        out.display()
    );
    say(
        "This flight is SYNTHETIC: the ground, the people, the autopilot and the radio are made up.",
    );
    say(
        "The onboard code and the ground's are real. It does not show how well real people are found.",
    );
    say(&format!(
        "The radio loses {:.0}% of packets, and all from second {} to {}. It takes about a minute.",
        100.0 * LOSS,
        OUTAGE_S.start,
        OUTAGE_S.end
    ));

    let (stop, config, world) = (stop_flag()?, args.search.config()?, World::generate()?);
    let (link, route, received) =
        (args.radio.or(&config.link)?, Route { start_s: uptime_s() }, out.join("ground"));
    let [on_board, on_ground] = connect(route);
    let ground = GroundLoop::open(
        &received,
        vec![on_ground],
        &link,
        Box::new(|_, alert, _| tell("ground  ", alert)),
    )?;
    args.page.show_live(received.clone(), ground.live.clone(), args.listen)?;
    let options = live_options(&args.search, &config, &out)?;
    let autopilot = Autopilot::new(Some(1), Mount::UNSTATED);
    let link = AircraftLink { radio: Radio::start(on_board), settings: link, autopilot };
    let flying = Flying::start(options, Box::new(SimulatedCamera { world, route }), link, None);
    let (is_watched, mut score) = (io::stdin().is_terminal() && io::stdout().is_terminal(), None);
    thread::scope(|scope| {
        scope.spawn(|| ground.run_until(|_| stop.load(Ordering::Relaxed)));
        let flown = flying.until(|flying| {
            let after_s = uptime_s() - route.end_s();
            let is_over = after_s > LONGEST_WAIT_S || after_s > 0.0 && flying.is_delivered();
            // A page whose server has gone looks like a crash.
            if is_over && is_watched && score.is_none() {
                score = Some(print_score(&received));
                say("The flight is over. The page stays open until you press Ctrl-C.");
            }
            stop.load(Ordering::Relaxed) || is_over && !is_watched
        });
        stop.store(true, Ordering::Relaxed);
        flown
    })?;
    score.unwrap_or_else(|| print_score(&received))?;
    Ok(ExitCode::SUCCESS)
}

fn live_options(options: &SearchOptions, config: &Config, out: &Path) -> Result<LiveOptions> {
    let StartedSearch { models, setup, .. } = options.start(
        config,
        Effort::Quick,
        ThresholdOptions::default(),
        &ColourOptions::default(),
    )?;
    let setup = LiveSetup { run: setup, ..LiveSetup::default() };
    let storage = Storage::start(FlightFolder::new(out.join("aircraft"), setup, NO_QUOTA))?;
    Ok(LiveOptions {
        fps: None,
        models,
        feed: Feed::Camera,
        locator: Locator {
            lens: Some(LensSetting::FieldOfViewDeg(FIELD_OF_VIEW_DEG)),
            ..Locator::default()
        },
        assumed_delay: Some(AssumedDelay { delay_s: 0.0, is_given: true }),
        hold: Hold::default(),
        storage,
        on_alert: Box::new(|alert, _| tell("aircraft", alert)),
    })
}

fn tell(who: &str, alert: &Alert) {
    say(&format!("{:4.0} s  {who}  {}", uptime_s(), alert_line(alert)));
}

/// From what the ground has stored.
fn print_score(received: &Path) -> Result<()> {
    let mission = Mission::open(&[received.to_owned()])?;
    let (mut alerts, mut errors_m) = (ranked_alerts(&mission.flights)?, Vec::new());
    // The one at the launch point is the pilot.
    alerts.retain(|alert| !alert.is_near_launch);
    for person in World::LOST_M.map(|spot_m| Route::LAUNCH.moved(spot_m)) {
        let within = alerts.iter().enumerate().filter_map(|(index, alert)| {
            let error_m = alert.place()?.distance_m(person);
            (error_m <= alert.radius_m?).then_some((index, error_m))
        });
        if let Some((index, error_m)) = within.min_by(|a, b| a.1.total_cmp(&b.1)) {
            alerts.remove(index);
            errors_m.push(error_m);
        }
    }
    let pictures = mission
        .flights
        .iter()
        .map(|flight| Ok(flight.pictures_received()?.len()))
        .sum::<Result<usize>>()?;
    let (found, all) = (errors_m.len(), World::LOST_M.len());
    say("");
    say(&format!(
        "Found {found} of {all} people and missed {}, with {}.",
        all - found,
        count(alerts.len(), "false alert")
    ));
    if let Some(worst_m) = errors_m.iter().copied().reduce(f64::max) {
        say(&format!(
            "Position error: {:.1} m on average, and {worst_m:.1} m at worst.",
            errors_m.iter().sum::<f64>() / found as f64
        ));
    }
    say(&format!(
        "The ground has {} and {:.2} ha of coverage.",
        count(pictures, "picture"),
        CoverageReport::of(&mission, &GivenAreas::default())?.coverage.searched.hectares()
    ));
    say(&format!("Next: sarspot review {}", received.display()));
    Ok(())
}
