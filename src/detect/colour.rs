//! Finds small patches of a garment's colour that are rare in their surroundings.
//!
//! It goes by hue and saturation, which shade changes far less than it does the levels.

use std::fmt;
use std::str::FromStr;

use image::RgbImage;

use crate::domain::{Detection, Label, rounded_score};
use crate::imaging::{BBox, Picture};

/// Each has its hue and how far that may be out, in degrees, and its least saturation.
const NAMED: [(&str, f32, f32, f32); 9] = [
    ("red", 0.0, 16.0, 0.5),
    ("orange", 25.0, 14.0, 0.65),
    ("yellow", 58.0, 17.0, 0.62),
    ("lime", 82.0, 18.0, 0.68),
    ("green", 135.0, 35.0, 0.6),
    ("turquoise", 180.0, 20.0, 0.45),
    ("blue", 220.0, 28.0, 0.55),
    ("purple", 280.0, 28.0, 0.4),
    ("pink", 328.0, 22.0, 0.33),
];
/// Rock, soil and shadows have every colour that is duller.
const LEAST_SATURATION: f32 = 0.3;
/// A second search asks for this much more saturation, to find a jacket among autumn leaves.
const VIVID_BY: f32 = 0.18;
/// In levels between the strongest and the weakest channel. Less is noise.
const LEAST_CHROMA: f32 = 24.0;
const LEAST_SAMPLES: usize = 4;
/// A tent is no longer. Without a resolution, a pixel is taken to span 2 cm.
const LARGEST_CM: f64 = 400.0;
const USUAL_CM_PER_PX: f64 = 2.0;
/// A patch is rare if less than this share of the samples within this many of it are like it.
const MOST_COMMON: f64 = 0.02;
const SURROUND_SAMPLES: usize = 40;
/// A colour that nobody named counts only if less than this share of the whole frame is like it.
/// Nature has few vivid colours, so the second search may allow more.
const MOST_COMMON_IN_FRAME: [f64; 2] = [0.0005, 0.005];
const ANY: &str = "any";
const MOST_A_FRAME: usize = 3;

const UNLIKE: u8 = 0;
const LIKE: u8 = 1;
const MATCH: u8 = 2;

#[derive(Clone, Debug)]
pub struct Colour {
    name: String,
    /// This is `None` for whichever colour is rare on the ground.
    hues: Option<Hues>,
}

#[derive(Clone, Copy, Debug)]
struct Hues {
    hue_deg: f32,
    within_deg: f32,
    least_saturation: f32,
}

/// Gives the hue in degrees, the saturation and the chroma.
fn hue_of([red, green, blue]: [f32; 3]) -> (f32, f32, f32) {
    let highest = red.max(green).max(blue);
    let chroma = highest - red.min(green).min(blue);
    let sixths = match chroma {
        0.0 => 0.0,
        _ if highest == red => (green - blue) / chroma,
        _ if highest == green => 2.0 + (blue - red) / chroma,
        _ => 4.0 + (red - green) / chroma,
    };
    // The few levels keep near-black from seeming vivid.
    (60.0 * sixths, chroma / (highest + 8.0), chroma)
}

pub fn colour_names() -> Vec<&'static str> {
    NAMED.iter().map(|&(name, ..)| name).chain([ANY]).collect()
}

fn named_hues() -> impl Iterator<Item = (&'static str, Hues)> {
    let named = |(name, hue_deg, within_deg, least_saturation)| {
        (name, Hues { hue_deg, within_deg, least_saturation })
    };
    NAMED.into_iter().map(named)
}

impl FromStr for Colour {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        const DULL: &str = "is too like rock, soil or shadow to search for; give a vivid colour";
        let name =
            text.trim().to_lowercase().replace("violet", "purple").replace("cyan", "turquoise");
        let hues = named_hues().find(|named| named.0 == name).map(|named| named.1);
        if hues.is_some() || name == ANY {
            return Ok(Colour { name, hues });
        }
        let mut levels = [0; 3];
        if hex::decode_to_slice(name.trim_start_matches('#'), &mut levels).is_err() {
            let is_dull = ["black", "white", "grey", "gray", "brown", "beige", "khaki"]
                .contains(&name.as_str());
            let names = colour_names().join(", ");
            return Err(if is_dull {
                format!("{name} {DULL}")
            } else {
                format!("give #RRGGBB, or one of {names}")
            });
        }
        let (hue_deg, saturation, chroma) = hue_of(levels.map(f32::from));
        if saturation < LEAST_SATURATION || chroma < LEAST_CHROMA {
            return Err(format!("{name} {DULL}"));
        }
        let least_saturation = (0.68 * saturation).max(0.25);
        Ok(Colour { name, hues: Some(Hues { hue_deg, within_deg: 16.0, least_saturation }) })
    }
}

impl Colour {
    /// Searching for whichever colour is rare costs as much as searching for all the named ones.
    pub fn is_any(&self) -> bool {
        self.hues.is_none()
    }
}

impl fmt::Display for Colour {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.name)
    }
}

impl Hues {
    fn likeness(self, levels: [f32; 3], more_saturation: f32) -> u8 {
        let (hue_deg, saturation, chroma) = hue_of(levels);
        let out_deg = ((hue_deg - self.hue_deg + 540.0) % 360.0 - 180.0).abs() - self.within_deg;
        match (out_deg, saturation - self.least_saturation - more_saturation, chroma / LEAST_CHROMA)
        {
            (..=0.0, 0.0.., 1.0..) => MATCH,
            (..=10.0, -0.15.., 0.6..) => LIKE,
            _ => UNLIKE,
        }
    }
}

/// Each colour has two tables.
pub struct ColourFinder(Vec<Table>);

struct Table {
    /// This says how like the colour every pixel is, at five bits a channel.
    likeness: Vec<u8>,
    /// This is `None` if the team knows that the missing person has the colour.
    most_in_frame: Option<f64>,
}

/// What one frame showed.
#[derive(Default)]
pub struct ColourFinds {
    /// Each finder's surest comes first.
    pub detections: Vec<Detection>,
    /// These are all the patches of a named colour, rare or not.
    patches: Vec<BBox>,
}

/// A colour find on a person is part of that person's alert, and raises none of its own.
pub fn is_worn(find: &Detection, person: &Detection) -> bool {
    find.label == Label::Colour
        && person.label != Label::Colour
        && is_mostly_in(find.bbox, person.bbox)
}

fn is_mostly_in(patch: BBox, person: BBox) -> bool {
    patch.shared_area(person) >= 0.5 * patch.area()
}

impl ColourFinds {
    pub fn is_on(&self, person: BBox) -> bool {
        self.patches.iter().any(|&patch| is_mostly_in(patch, person))
    }

    /// Adds what another finder saw. Every find that these have stays.
    pub fn with(mut self, mut more: ColourFinds) -> Self {
        let is_known =
            |new: BBox| self.detections.iter().any(|find| find.bbox.shared_area(new) > 0.0);
        more.detections.retain(|new| !is_known(new.bbox));
        self.detections.extend(more.detections);
        self.patches.extend(more.patches);
        self
    }
}

impl ColourFinder {
    pub fn new(colours: &[Colour]) -> Self {
        let table = |(hues, is_named): (Hues, bool), search: usize| {
            let levels =
                |key: u16| [10, 5, 0].map(|shift| f32::from(key >> shift & 31) * 8.0 + 3.5);
            let more_saturation = [0.0, VIVID_BY][search];
            let likeness = (0..1 << 15).map(|key| hues.likeness(levels(key), more_saturation));
            let most_in_frame = (!is_named).then_some(MOST_COMMON_IN_FRAME[search]);
            Table { likeness: likeness.collect(), most_in_frame }
        };
        let named = colours.iter().filter_map(|colour| Some((colour.hues?, true)));
        let has_any = colours.iter().any(|colour| colour.hues.is_none());
        let others = named_hues().filter(|_| has_any).map(|named| (named.1, false));
        ColourFinder(
            named.chain(others).flat_map(|wanted| [table(wanted, 0), table(wanted, 1)]).collect(),
        )
    }

    /// A patch that `is_unwanted` uses up none of the frame's few finds.
    pub fn find(
        &self,
        picture: &Picture,
        cm_per_px: Option<f64>,
        is_unwanted: impl Fn(BBox) -> bool,
    ) -> ColourFinds {
        let mut finds = ColourFinds::default();
        if self.0.is_empty() {
            return finds;
        }
        let step_px = if picture.width() * picture.height() > 3_000_000 { 3 } else { 2 };
        let samples = picture.lattice(picture.whole(), step_px);
        let largest_px = LARGEST_CM / cm_per_px.unwrap_or(USUAL_CM_PER_PX);
        for table in &self.0 {
            let (grid, mut patches) = (Grid::of(&samples, &table.likeness), 0);
            let rarity = table.most_in_frame.map_or(1.0, |most| 1.0 - grid.share_like() / most);
            if rarity <= 0.0 {
                continue;
            }
            for (edges, count) in grid.patches().filter(|&(_, count)| count >= LEAST_SAMPLES) {
                let [left, top, right, bottom] = edges.map(|edge| edge as f64 * f64::from(step_px));
                let bbox = BBox { left, top, right, bottom }
                    .clipped([picture.width(), picture.height()].map(f64::from));
                if bbox.size().iter().any(|&side| side > largest_px) {
                    continue;
                }
                finds.patches.extend(table.most_in_frame.is_none().then_some(bbox));
                patches += 1;
                // A field of flowers would otherwise cost a count of its surroundings for each one.
                let common = if patches < 1000 { grid.share_around(edges) } else { 1.0 };
                if common < MOST_COMMON {
                    let score = 0.3
                        + 0.4
                            * (count as f64 / 40.0).min(1.0).sqrt()
                            * (1.0 - common / MOST_COMMON)
                            * rarity;
                    finds.detections.push(Detection::new(
                        Label::Colour,
                        bbox,
                        rounded_score(score),
                    ));
                }
            }
        }
        finds.detections.sort_by(|a, b| b.peak.total_cmp(&a.peak));
        let mut kept: Vec<Detection> = Vec::new();
        for find in finds.detections {
            let beside = BBox::around(
                find.bbox.centre(),
                find.bbox.size().map(|side| side + largest_px / 4.0),
            );
            if kept.len() < MOST_A_FRAME
                && kept.iter().all(|other| other.bbox.shared_area(beside) == 0.0)
                && !is_unwanted(find.bbox)
            {
                kept.push(find);
            }
        }
        ColourFinds { detections: kept, ..finds }
    }
}

/// How like one colour each sample is.
struct Grid {
    width: usize,
    cells: Vec<u8>,
}

impl Grid {
    fn of(samples: &RgbImage, table: &[u8]) -> Self {
        let key = |levels: &[u8; 3]| {
            levels.iter().fold(0, |key, &level| key << 5 | usize::from(level >> 3))
        };
        Grid {
            width: samples.width() as usize,
            cells: samples.as_chunks().0.iter().map(|sample| table[key(sample)]).collect(),
        }
    }

    /// Gives the left, top, right and bottom of each group of matches that touch, and its count.
    fn patches(&self) -> impl Iterator<Item = ([usize; 4], usize)> {
        let (mut is_taken, height) =
            (vec![false; self.cells.len()], self.cells.len() / self.width.max(1));
        memchr::memchr_iter(MATCH, &self.cells).filter_map(move |first| {
            (!std::mem::replace(&mut is_taken[first], true)).then_some(())?;
            let (mut open, mut edges, mut count) = (vec![first], [usize::MAX, usize::MAX, 0, 0], 0);
            while let Some(at) = open.pop() {
                let (x, y) = (at % self.width, at / self.width);
                edges =
                    [edges[0].min(x), edges[1].min(y), edges[2].max(x + 1), edges[3].max(y + 1)];
                count += 1;
                for row in y.saturating_sub(1)..(y + 2).min(height) {
                    let beside = (x.saturating_sub(1)..(x + 2).min(self.width))
                        .map(|column| row * self.width + column);
                    open.extend(beside.filter(|&neighbour| {
                        self.cells[neighbour] == MATCH
                            && !std::mem::replace(&mut is_taken[neighbour], true)
                    }));
                }
            }
            Some((edges, count))
        })
    }

    fn share_like(&self) -> f64 {
        self.cells.iter().filter(|&&cell| cell != UNLIKE).count() as f64 / self.cells.len() as f64
    }

    /// The patch's own rim is left out, since its colour fades there.
    fn share_around(&self, [left, top, right, bottom]: [usize; 4]) -> f64 {
        let within = |margin: usize| {
            let columns = left.saturating_sub(margin)..(right + margin).min(self.width);
            let rows = self
                .cells
                .chunks(self.width)
                .take(bottom + margin)
                .skip(top.saturating_sub(margin));
            rows.fold((0, 0), |(like, all), row| {
                (
                    like + row[columns.clone()].iter().filter(|&&cell| cell != UNLIKE).count(),
                    all + columns.len(),
                )
            })
        };
        let ((like, all), (inner, _)) = (within(SURROUND_SAMPLES), within(3));
        (like - inner) as f64 / all as f64
    }
}
