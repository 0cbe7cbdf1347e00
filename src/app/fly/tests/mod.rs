//! Whole flights with one fault each, checked against the rules in docs/design.md.

mod measuring;
mod recording;
mod rig;
mod world;

use std::num::NonZeroUsize;

use crate::mission::store::{FlightRecord, Mission};
use crate::pipeline::all_cores;
use rig::{Injected, Injected::*, Plan, Rig, Sortie};
use world::{M_PER_PX, SIZE_PX, START, aircraft_m, is_in_view};

const FAULTS: [Injected; 16] = [
    Kill,
    Kill,
    Kill,
    FullDisk,
    FullDisk,
    SlowDisk,
    SlowDisk,
    SilentRadio,
    BrokenLink,
    StalledCamera,
    UnpluggedCamera,
    FrozenCamera,
    BlackCamera,
    DateJump(86_400.0),
    DateJump(-1.7e9),
    BootTimeJump,
];
/// The pilot knows within this long that the search is blind.
const BLIND_S: f64 = 10.0;
/// MAV_CMD_SET_MESSAGE_INTERVAL changes nothing about the flight.
const HARMLESS_COMMAND: u16 = 511;

/// The flights' faults fall evenly on the `steps` in which there are people to find.
fn plan(seed: u64, flights: u64, steps: u32) -> Plan {
    let fault = FAULTS[seed as usize % FAULTS.len()];
    let mut rng = fastrand::Rng::with_seed(seed);
    let lasts_s = match fault {
        Kill => 0.5 + 4.0 * rng.f64(),
        FullDisk | SlowDisk if rng.bool() => f64::INFINITY,
        _ => 1.0 + 30.0 * rng.f64().powi(2),
    };
    // The steps of the program's start are few, so the first flights take one each.
    let round = seed / FAULTS.len() as u64;
    let spread = ((seed as f64 + rng.f64()) / flights as f64 * f64::from(steps)) as u32;
    Plan {
        seed,
        fault,
        at_step: if round < 4 { round as u32 } else { spread },
        lasts_s,
        sortie: Sortie::SHORT,
    }
}

/// Gives the first rule that the flight broke.
fn broken_rule(plan: Plan) -> Option<String> {
    let rig = Rig::fly(plan);
    let (record, fault_s) = (&rig.record, rig.record.fault_s.unwrap());
    let open = |name| Mission::open(&[rig.path(name)]).unwrap_or_default().flights;
    let alerts_of = |missions: &[FlightRecord]| {
        missions
            .iter()
            .flat_map(|flight| flight.alerts().unwrap())
            .map(|row| row.alert)
            .collect::<Vec<_>>()
    };
    let ground = open("ground");
    let (received, stored) = (alerts_of(&ground), alerts_of(&open("air")));
    let is_disk = matches!(plan.fault, FullDisk | SlowDisk);
    let is_poseless = matches!(plan.fault, BrokenLink | FrozenCamera | Kill);

    // A kill may take the frame that is being stored with it.
    let is_kept =
        |taken_s: f64| plan.fault != Kill || !(fault_s - 0.5..=fault_s).contains(&taken_s);
    let was_seen = |person_m| {
        record.searched_s.iter().any(|&taken_s| is_kept(taken_s) && is_in_view(person_m, taken_s))
    };
    let pins = || received.iter().filter_map(|alert| alert.position);
    let pins_on = |person_m| {
        pins().filter(|pin| pin.place.distance_m(START.moved(person_m)) <= pin.radius_m).count()
    };
    let unpinned = received.len() - pins().count();
    let missed =
        rig.people_m.iter().filter(|&&person| was_seen(person) && pins_on(person) == 0).count();
    let is_on_someone = |pin: crate::geo::Position| {
        rig.people_m.iter().any(|&person| pin.place.distance_m(START.moved(person)) <= pin.radius_m)
    };
    let searched_within = |time_s: f64, span_s: f64| {
        record.searched_s.iter().any(|searched_s| (time_s - span_s..=time_s).contains(searched_s))
    };
    let longest_gap_s =
        record.searched_s.windows(2).map(|pair| pair[1] - pair[0]).fold(0.0, f64::max);
    let was_photographed = |place| {
        let reach_m = f64::from(SIZE_PX[1]) * M_PER_PX / 2.0 + 5.0;
        record
            .searched_s
            .iter()
            .any(|&taken_s| (START.offset_to(place) - aircraft_m(taken_s)).x.abs() <= reach_m)
    };
    let coverage: Vec<_> =
        ground.iter().flat_map(|flight| flight.coverage_received().unwrap()).collect();
    let pictures: usize =
        ground.iter().map(|flight| flight.pictures_received().unwrap().len()).sum();
    let was_told = |words: &str| record.texts.iter().any(|text| text.contains(words));
    let is_camera =
        matches!(plan.fault, StalledCamera | UnpluggedCamera | FrozenCamera | BlackCamera);

    // A pause also costs the frame that was being searched, and the wait for the next.
    let paused_s = match plan.fault {
        Kill => plan.lasts_s,
        SlowDisk => 5.0,
        _ => 0.0,
    };

    let rules = [
        ("an alert is on disk before it is sent", is_disk || record.sent_unstored.is_empty()),
        (
            "every stored alert reaches the ground",
            stored.iter().all(|alert| received.iter().any(|heard| heard.id == alert.id)),
        ),
        (
            "every alert is stored once the disk allows",
            plan.lasts_s.is_infinite() || stored.len() == received.len(),
        ),
        ("everyone who was seen has an alert", missed <= unpinned),
        ("only a lack of poses takes a pin away", is_poseless || unpinned == 0),
        ("nobody is pinned twice", rig.people_m.iter().all(|&person| pins_on(person) <= 1)),
        ("a radius holds a person", pins().all(is_on_someone)),
        (
            "every alert has its picture",
            pictures == received.len() || is_disk && plan.lasts_s.is_infinite(),
        ),
        ("the search goes on", is_camera || longest_gap_s <= 2.4 + paused_s),
        (
            "it never looks healthy while blind",
            record.healthy_s.iter().all(|&time_s| searched_within(time_s, BLIND_S)),
        ),
        (
            "the pilot is told of a blind camera",
            !is_camera || plan.lasts_s < BLIND_S || was_told("CAMERA"),
        ),
        ("the pilot is told of a bad disk", !is_disk || plan.lasts_s < 40.0 || was_told("DISK")),
        (
            "it is healthy again after the fault",
            plan.lasts_s.is_infinite() || record.healthy_s.last() > Some(&(fault_s + plan.lasts_s)),
        ),
        (
            "only ground that was seen counts as searched",
            !coverage.is_empty()
                && coverage
                    .iter()
                    .flat_map(|(_, footprint)| &footprint.searched)
                    .all(|&place| was_photographed(place)),
        ),
        (
            "no command changes the flight",
            record.commands.iter().all(|&command| command == HARMLESS_COMMAND),
        ),
    ];
    let (rule, _) = rules.into_iter().find(|(_, holds)| !holds)?;
    Some(format!("{plan:?} at {fault_s:.2} s broke the rule that {rule}"))
}

fn fly_all(flights: u64, threads: NonZeroUsize) {
    let harmless =
        Plan { seed: 0, fault: DateJump(0.0), at_step: 0, lasts_s: 0.0, sortie: Sortie::SHORT };
    let steps = Rig::fly(harmless).record.steps_among_people;
    let broken: Vec<String> = std::thread::scope(|scope| {
        let share = |first: usize| {
            let seeds = (first as u64..flights).step_by(threads.get());
            scope.spawn(move || {
                seeds.filter_map(|seed| broken_rule(plan(seed, flights, steps))).collect::<Vec<_>>()
            })
        };
        let shares: Vec<_> = (0..threads.get()).map(share).collect();
        shares.into_iter().flat_map(|share| share.join().unwrap()).collect()
    });
    assert!(broken.is_empty(), "{} of {flights} flights:\n{}", broken.len(), broken.join("\n"));
}

#[test]
fn flights_with_one_fault_each_lose_no_alert_and_never_look_healthy_while_blind() {
    fly_all(192, all_cores());
}

#[test]
#[ignore = "takes three minutes of CPU time"]
fn a_thousand_flights_with_one_fault_each_keep_the_rules() {
    fly_all(1000, all_cores());
}
