//! Finds the camera that best explains many pairs of frames, and says how sure that is.

use glam::{DMat4, DVec4, dvec4};

use super::Delay;
use super::pair::{Guess, Pair, USUAL_FOCAL};
use crate::geo::Lens;

/// The first guess is the best of lenses from 127° down to 6° across, on this many of the latest pairs.
const WIDEST_FOCAL: f64 = 0.25;
const FOCAL_STEP: f64 = 1.1;
const FOCALS: i32 = 40;
const PAIRS_FOR_FIRST_GUESS: usize = 20;
const ROUNDS: usize = 12;
/// Slopes are taken over these steps each way. The delay's is long, so that the poses' noise has none.
const SLOPE_STEPS: DVec4 = dvec4(0.02, 0.02, 0.1, 0.02);
const LONGEST_STEP: DVec4 = dvec4(0.3, 0.3, 0.15, 0.1);
/// These are in squares of a pair's usual noise. A pair that fits worse than the first does not
/// agree, and one that changes by less than the second with the delay says nothing of it.
const AGREEING: f64 = 16.0;
const TELLS_DELAY: f64 = 4.0;
/// A delay this much longer or shorter must fit worse, by this many standard errors.
const OTHER_DELAY_S: f64 = 0.2;
const PLAINLY: f64 = 3.0;
const LEAST_PAIRS: usize = 5;
const LEAST_AGREEING_SHARE: f64 = 0.6;
/// These two are shares.
const MOST_LENS_SPREAD: f64 = 0.025;
const REFUTED_HEIGHT_SPREAD: f64 = 1.0;
/// No delay is claimed more finely than the first, or at all if it is vaguer than the second.
const DELAY_ERRORS_S: [f64; 2] = [0.06, 0.12];
const COMPASS_SPREAD_DEG: f64 = 4.0;

/// These are the normal equations of a least-squares step, in the order of a guess's fields.
struct Evidence {
    firmness: DMat4,
    pull: DVec4,
    agreeing: usize,
    agreeing_squares: f64,
}

impl Evidence {
    /// Adds one misfit, in its usual noises, with how it changes with the guess.
    fn add(&mut self, misfit: f64, slopes: DVec4, weight: f64) {
        self.firmness += DMat4::from_cols_array_2d(
            &slopes.to_array().map(|slope| (weight * slope * slopes).to_array()),
        );
        self.pull -= weight * misfit * slopes;
    }

    fn add_pair(&mut self, pair: &Pair, guess: Guess) -> Option<()> {
        let noise = pair.noise(guess);
        let misfit = pair.misfit(guess)? / noise;
        let mut slopes = [DVec4::ZERO; 4];
        for (field, (slope, axis)) in slopes.iter_mut().zip(DVec4::AXES).enumerate() {
            let [less, more] =
                [-1.0, 1.0].map(|sign| pair.misfit(guess.moved(sign * SLOPE_STEPS * axis)));
            *slope = (more? - less?) / noise / (2.0 * SLOPE_STEPS[field]);
        }
        // A slope that is only the poses' noise would draw the answer aside, and make it seem sure.
        let tells_delay = (2.0 * SLOPE_STEPS.z * slopes[2]).length_squared() >= TELLS_DELAY;
        slopes[1] *= f64::from(pair.is_tilting(guess));
        slopes[2] *= f64::from(tells_delay);
        let (squares, by_part) =
            (misfit.length_squared(), DMat4::from_cols_array_2d(&slopes.map(DVec4::into)));
        (0..4).for_each(|part| {
            self.add(misfit[part], by_part.row(part), (1.0 + squares / AGREEING).recip())
        });
        if squares <= AGREEING {
            self.agreeing += 1;
            self.agreeing_squares += squares;
        }
        Some(())
    }

    fn of(pairs: &[Pair], guess: Guess, height_spread: f64) -> Self {
        let (firmness, pull) = (DMat4::IDENTITY, DVec4::ZERO);
        let mut evidence = Evidence { firmness, pull, agreeing: 0, agreeing_squares: 0.0 };
        pairs.iter().for_each(|pair| _ = evidence.add_pair(pair, guess));
        let heights_off = guess.log_focal - guess.log_reach;
        evidence.add(heights_off / height_spread, dvec4(-1.0, 1.0, 0.0, 0.0) / height_spread, 1.0);
        let spread = COMPASS_SPREAD_DEG.to_radians();
        evidence.add(guess.turn / spread, DVec4::W / spread, 1.0);
        evidence
    }

    /// Gives the standard error of each of a guess's fields.
    fn spreads(&self) -> [f64; 4] {
        let scatter = (self.agreeing_squares / (4 * self.agreeing) as f64).max(1.0);
        (scatter * self.firmness.inverse().diagonal()).to_array().map(f64::sqrt)
    }
}

/// One wild pair costs little more than one that is merely bad.
fn cost_of(pair: &Pair, guess: Guess, noise: DVec4) -> f64 {
    let squares = pair.misfit(guess).map(|misfit| (misfit / noise).length_squared());
    (squares.unwrap_or(u16::MAX.into()) / AGREEING).ln_1p()
}

/// In steady flight every delay fits alike, and noise alone makes one of them the best.
fn fits_plainly_better(pairs: &[Pair], guess: Guess, other_delay_s: f64) -> bool {
    let losses = pairs.iter().map(|pair| {
        let noise = pair.noise(guess);
        cost_of(pair, Guess { delay_s: other_delay_s, ..guess }, noise)
            - cost_of(pair, guess, noise)
    });
    let (sum, squares) =
        losses.fold((0.0, 0.0), |(sum, squares), loss| (sum + loss, squares + loss * loss));
    sum > PLAINLY * f64::sqrt(squares)
}

fn first_guess(pairs: &[Pair], [least_s, most_s]: [f64; 2]) -> Option<Guess> {
    let latest = &pairs[pairs.len().saturating_sub(PAIRS_FOR_FIRST_GUESS)..];
    // The noise is the same for every guess, or a long lens would win by having more of it.
    let noises: Vec<_> =
        latest.iter().map(|pair| pair.noise(Guess::plain(USUAL_FOCAL, least_s))).collect();
    let cost = |guess: Guess| {
        latest.iter().zip(&noises).map(|(pair, &noise)| cost_of(pair, guess, noise)).sum::<f64>()
    };
    let delays_s = (0..)
        .map(|step| least_s + SLOPE_STEPS.z * f64::from(step))
        .take_while(|&delay_s| delay_s <= most_s);
    let guesses = delays_s.flat_map(|delay_s| {
        (0..FOCALS).map(move |step| Guess::plain(WIDEST_FOCAL * FOCAL_STEP.powi(step), delay_s))
    });
    guesses.map(|guess| (cost(guess), guess)).min_by(|a, b| a.0.total_cmp(&b.0)).map(|best| best.1)
}

/// Gives the best guess near this one, with the evidence for it.
fn refined(
    pairs: &[Pair],
    mut guess: Guess,
    [least_s, most_s]: [f64; 2],
    height_spread: f64,
) -> (Guess, Evidence) {
    for _ in 0..ROUNDS {
        let Evidence { firmness, pull, .. } = Evidence::of(pairs, guess, height_spread);
        guess = guess.moved((firmness.inverse() * pull).clamp(-LONGEST_STEP, LONGEST_STEP));
        guess.delay_s = guess.delay_s.clamp(least_s, most_s);
    }
    (guess, Evidence::of(pairs, guess, height_spread))
}

/// Gives each of the two only if the pairs show it plainly.
pub(super) fn fit(pairs: &[Pair]) -> Option<(Option<Lens>, Option<Delay>)> {
    let delays_s @ [least_s, most_s] =
        pairs.last().filter(|_| pairs.len() >= LEAST_PAIRS)?.delays_s();
    // Heights are all wrong together, so more pairs do not make them surer. Their error is two spreads.
    let height_spread =
        pairs.iter().map(Pair::height_error).sum::<f64>() / pairs.len() as f64 / 2.0;
    let (guess, evidence) = refined(pairs, first_guess(pairs, delays_s)?, delays_s, height_spread);
    if evidence.agreeing < LEAST_PAIRS.max((LEAST_AGREEING_SHARE * pairs.len() as f64) as usize) {
        return None;
    }
    let [reach_spread, focal_spread, delay_spread_s, _] = evidence.spreads();

    // Flying along gives the finer figure, but only if the heights are right. So it stands unless tilting refutes it.
    let apart = (guess.log_focal - guess.log_reach).abs();
    let (log_focal, error) = if apart <= PLAINLY * focal_spread && reach_spread < focal_spread {
        (guess.log_reach, focal_spread + apart.max(focal_spread))
    } else {
        let (by_tilt, evidence) = refined(pairs, guess, delays_s, REFUTED_HEIGHT_SPREAD);
        (by_tilt.log_focal, 2.0 * evidence.spreads()[1])
    };
    let lens = Lens::checked(log_focal.exp(), error.max(Lens::USUAL_ERROR));

    let error_s = (PLAINLY * delay_spread_s).max(DELAY_ERRORS_S[0]);
    let mut others_s =
        [-OTHER_DELAY_S, OTHER_DELAY_S].map(|step_s| guess.delay_s + step_s).into_iter();
    let is_timed = error_s <= DELAY_ERRORS_S[1]
        && guess.delay_s < most_s
        && others_s.all(|other_s| {
            !(least_s..=most_s).contains(&other_s) || fits_plainly_better(pairs, guess, other_s)
        });
    Some((
        lens.filter(|_| reach_spread.min(focal_spread) <= MOST_LENS_SPREAD),
        is_timed.then_some(Delay { delay_s: guess.delay_s, error_s }),
    ))
}
