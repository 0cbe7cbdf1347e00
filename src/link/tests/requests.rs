//! What a ground asks of an aircraft, over a radio that loses three packets in ten.

use super::KEY;
use super::rig::{Rig, person};
use crate::domain::Label;
use crate::link::*;

fn lossy(seed: u64) -> Rig {
    let mut rig = Rig::new(seed, KEY.filter(|_| seed % 2 == 1));
    (rig.down.is_bad, rig.up.is_bad) = (true, true);
    rig.tell_colours();
    rig.run_until(60.0, |rig| shown(rig).is_some()).unwrap();
    rig
}

fn contact(rig: &Rig) -> Option<&Contact> {
    rig.ground.as_ref()?.contacts().find(|contact| contact.run == rig.run)
}

fn shown(rig: &Rig) -> Option<&[String]> {
    Some(&contact(rig)?.status.as_ref()?.colours.as_ref()?.added)
}

fn wish(rig: &mut Rig, name: &str, is_wanted: bool) {
    rig.ground.as_mut().unwrap().ask(Request::Colour { system: 1, name: name.into(), is_wanted });
}

#[test]
fn a_colour_is_in_use_within_ten_seconds_while_alerts_are_sent_and_a_late_wish_undoes_nothing() {
    let mut longest_s = 0.0_f64;
    for seed in 0..200 {
        let mut rig = lossy(seed);
        (1..=5).for_each(|id| _ = rig.raise(person(id, 0.9, 1)));
        wish(&mut rig, "red", true);
        let took_s = rig.run_until(10.0, |rig| rig.colours.added == ["red"]);
        longest_s = longest_s.max(took_s.unwrap_or_else(|| panic!("seed {seed}")));
        rig.run_until(60.0, |rig| shown(rig).is_some_and(|added| added == ["red"])).unwrap();
        wish(&mut rig, "red", false);
        wish(&mut rig, "blue", true);
        rig.run_for(40.0);
        assert_eq!(
            (&rig.colours.added[..], rig.colours.revision),
            (&["blue".to_owned()][..], 3),
            "seed {seed}"
        );
        assert!(rig.ground.as_ref().unwrap().colour_wishes(contact(&rig).unwrap()).is_empty());
    }
    println!("the longest took {longest_s:.1} s");
}

#[test]
fn no_wish_takes_away_the_configs_colour_or_adds_more_than_a_status_holds() {
    let names =
        ["turquoise", "#e04020", "#20e040", "#4020e0", "#e020e0", "pink", "any", "grey", "<b>"];
    let (mut colours, mut rng) =
        (Colours { fixed: vec!["pink".into()], ..Colours::default() }, fastrand::Rng::with_seed(0));
    let mut most = 0;
    for _ in 0..2000 {
        let name = rng.choice(names).unwrap().to_owned();
        let wish = ColourWish { revision: colours.revision, name, is_wanted: rng.u8(..4) > 0 };
        colours = colours.granting(&wish).unwrap_or(colours);
        assert!(
            colours.fixed == ["pink"]
                && colours.added.iter().all(|name| names[..5].contains(&&name[..]))
        );
        most = most.max(colours.added.len());
    }
    assert_eq!(most, MOST_ADDED_COLOURS);
}

#[test]
fn a_flood_of_colour_alerts_holds_up_no_person() {
    let mut rig = Rig::new(0, None);
    rig.run_for(5.0);
    for id in 1..=300 {
        let mut patch = person(id, 0.7, 1);
        patch.best.label = Label::Colour;
        rig.raise(patch);
    }
    let key = rig.raise(person(301, 0.5, 1));
    assert!(rig.run_until(2.0, |rig| rig.store.alerts.contains_key(&key)).is_some());
}

#[test]
fn a_check_arrives_whole_beside_an_alert_and_a_newer_one_can_be_asked_for() {
    let findings = |words: &str| {
        vec![Finding { part: "camera".into(), grade: Grade::Good, words: words.into() }]
    };
    let has = |rig: &Rig, words: &str| {
        let check = contact(rig).and_then(|contact| contact.check.as_ref());
        check.is_some_and(|(report, _)| {
            report.findings == findings(words) && report.jpeg == [7; 2400]
        })
    };
    for seed in 0..40 {
        let mut rig = lossy(seed);
        rig.aircraft.offer_check(findings("first"), vec![7; 2400]);
        let key = rig.raise(person(1, 0.9, 1));
        rig.run_until(200.0, |rig| has(rig, "first")).unwrap();
        assert!(rig.store.alerts.contains_key(&key) && !rig.aircraft.check.is_wanted_again);
        rig.ground.as_mut().unwrap().ask(Request::Check { system: 1 });
        rig.run_until(20.0, |rig| rig.aircraft.check.is_wanted_again).unwrap();
        rig.aircraft.offer_check(findings("second"), vec![7; 2400]);
        rig.run_until(200.0, |rig| has(rig, "second")).unwrap();
        rig.run_for(10.0);
        assert!(
            !rig.aircraft.check.is_wanted_again && !rig.aircraft.check.is_on_its_way(rig.now_s),
            "seed {seed}"
        );
    }
}
