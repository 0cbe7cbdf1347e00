//! A turn, a change of scale and a shift in the plane.

use glam::DVec2;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Similarity {
    /// As a complex factor: its angle is the turn and its length the scale.
    pub turn: DVec2,
    pub shift: DVec2,
}

impl Similarity {
    /// The least-squares map from each pair's first point to its second.
    pub fn fit(pairs: &[[DVec2; 2]]) -> Option<Self> {
        let [from_mean, to_mean] = [0, 1]
            .map(|side| pairs.iter().map(|pair| pair[side]).sum::<DVec2>() / pairs.len() as f64);
        let centred = || pairs.iter().map(|&[from, to]| (from - from_mean, to - to_mean));
        let spread: f64 = centred().map(|(from, _)| from.length_squared()).sum();
        let turn =
            centred().map(|(from, to)| DVec2::new(from.dot(to), from.perp_dot(to))).sum::<DVec2>()
                / spread;
        turn.is_finite().then(|| Similarity { turn, shift: to_mean - turn.rotate(from_mean) })
    }

    pub fn apply(self, point: DVec2) -> DVec2 {
        self.turn.rotate(point) + self.shift
    }
}
