//! Lets the things in one frame that look the same speak for each other.
//!
//! One car in a row of ten may pass for a person, but not all ten. The same holds the other way
//! for one hard person in a group.

use super::Candidate;

/// Appearances whose cosine is below this are not alike at all.
const LEAST_COSINE: f64 = 0.7;
/// Others can hide nobody who is plain to see, and make nobody out of nothing.
const MOST_SHIFT: f64 = 1.5;
/// The work grows with the square of this.
const MOST_COMPARED: usize = 512;

/// From 0 to 1. Two boxes on one thing are not two opinions.
fn likeness(one: &Candidate, other: &Candidate) -> f64 {
    if one.bbox.shared_area(other.bbox) > 0.0 {
        return 0.0;
    }
    let cosine: f32 = one.appearance.iter().zip(&other.appearance).map(|(a, b)| a * b).sum();
    ((f64::from(cosine) - LEAST_COSINE) / (1.0 - LEAST_COSINE)).max(0.0)
}

/// Moves each logit `weight` of the way to the mean of its own and its look-alikes'.
pub fn compare(candidates: &mut [Candidate], weight: f64) {
    let compared = &candidates[..candidates.len().min(MOST_COMPARED)];
    let shift = |candidate: &Candidate| {
        let (mut votes, mut differences) = (1.0, 0.0);
        for other in compared {
            let likeness = likeness(candidate, other);
            votes += likeness;
            differences += likeness * (other.logit - candidate.logit);
        }
        (weight * differences / votes).clamp(-MOST_SHIFT, MOST_SHIFT)
    };
    let shifts: Vec<f64> = compared.iter().map(shift).collect();
    candidates.iter_mut().zip(shifts).for_each(|(candidate, shift)| candidate.logit += shift);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::imaging::BBox;

    fn thing(place: usize, logit: f64, appearance: [f32; 2]) -> Candidate {
        let bbox = BBox::around([50.0 * place as f64, 0.0], [20.0; 2]);
        let mut thing = Candidate::new(bbox, logit);
        thing.appearance = appearance.into();
        thing
    }

    #[test]
    fn the_odd_car_of_a_row_falls_below_the_one_person() {
        let mut things = vec![thing(0, 0.5, [0.0, 1.0]), thing(1, 1.5, [1.0, 0.0])];
        things.extend((2..10).map(|place| thing(place, -2.0, [1.0, 0.0])));
        compare(&mut things, 0.6);
        assert_eq!([things[0].logit, things[1].logit], [0.5, 1.5 - MOST_SHIFT]);
    }

    #[test]
    fn people_who_look_the_same_lose_nothing_by_it() {
        let mut crowd: Vec<Candidate> =
            (0..50).map(|place| thing(place, 2.0, [1.0, 0.0])).collect();
        compare(&mut crowd, 1.0);
        assert!(crowd.iter().all(|person| person.logit == 2.0));
    }
}
