//! Lowers the bar on quiet ground, where a doubtful shape is rare and so more likely a person.

use super::Candidate;
use crate::domain::sigmoid;

/// A frame with so many wholly doubtful candidates, such as warm bushes, gets no bonus.
const BUSY_DOUBT: f64 = 14.0;

/// It only ever adds to a logit, so clutter can hide nobody.
pub fn favour(candidates: &mut [Candidate], bonus: f64) {
    let scores = candidates.iter().map(|candidate| sigmoid(candidate.logit + bonus));
    let doubt: f64 = scores.map(|score| 4.0 * score * (1.0 - score)).sum();
    let shift = bonus * (1.0 - doubt / BUSY_DOUBT).max(0.0);
    candidates.iter_mut().for_each(|candidate| candidate.logit += shift);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::imaging::BBox;

    #[test]
    fn a_doubtful_shape_passes_alone_or_beside_sure_people_and_not_among_many_like_it() {
        let first_among = |others: f64, count: usize| {
            let bbox = BBox::around([0.0; 2], [9.0; 2]);
            let thing = |logit| Candidate::new(bbox, logit);
            let mut all: Vec<_> =
                [-0.8].into_iter().chain(vec![others; count]).map(thing).collect();
            favour(&mut all, 1.3);
            all[0].logit
        };
        assert!(first_among(0.0, 0) > 0.0 && first_among(4.0, 30) > 0.0);
        assert_eq!(first_among(-1.0, 30), -0.8);
    }
}
