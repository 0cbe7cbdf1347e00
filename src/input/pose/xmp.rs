//! A photo's XMP, and the place and the lens that makers write there.

use std::collections::HashMap;
use std::io::Read;

use glam::{DVec2, dvec2};
use xmlparser::{ElementEnd, Token, Tokenizer};

use super::recorded;
use crate::geo::{Capture, Distortion, Facing, Heights, LatLon, Lens};

/// Cameras put it ahead of the pixels, though some put a thermal frame ahead of it.
const SEARCHED_BYTES: u64 = 2 << 20;
/// RDF's own elements, which wrap a property without naming it.
const WRAPPERS: [&str; 5] = ["RDF", "Description", "Seq", "Bag", "li"];
const MAX_DEPTH: usize = 16;
const MAX_PATH_BYTES: usize = 256;

/// Properties by their lower-case names, without the makers' prefixes. A field is `struct/field`,
/// and the items of a list have commas between them.
#[derive(Default)]
pub struct Xmp(HashMap<String, String>);

impl Xmp {
    /// XMP is made to be found by scanning, in any kind of file.
    pub fn find(file: &mut impl Read) -> Option<Xmp> {
        let mut head = Vec::with_capacity(SEARCHED_BYTES as usize);
        _ = file.take(SEARCHED_BYTES).read_to_end(&mut head);
        let packet = &head[memchr::memmem::find(&head, b"<rdf:")?..];
        let length = memchr::memmem::find(packet, b"</rdf:RDF>").unwrap_or(packet.len());
        Some(Xmp::parse(&String::from_utf8_lossy(&packet[..length])))
    }

    /// RDF may write a property as an attribute or as an element. Cameras' XML is not always well
    /// formed, so this keeps all up to any fault and does not ask for namespaces.
    fn parse(text: &str) -> Xmp {
        let (mut properties, mut open) = (HashMap::new(), Vec::<String>::new());
        let mut element = "";
        for token in Tokenizer::from_fragment(text, 0..text.len()).map_while(Result::ok) {
            let path = open.last().cloned().unwrap_or_default();
            if open.len() > MAX_DEPTH || path.len() > MAX_PATH_BYTES {
                break;
            }
            let below =
                |name: &str| format!("{path}/{name}").trim_start_matches('/').to_lowercase();
            if let Token::ElementStart { local, .. } = token {
                element = local.as_str();
            }
            match token {
                Token::ElementStart { local, .. } if WRAPPERS.contains(&local.as_str()) => {
                    open.push(path)
                }
                Token::ElementStart { local, .. } => open.push(below(&local)),
                Token::ElementEnd { end: ElementEnd::Close(..) | ElementEnd::Empty, .. } => {
                    _ = open.pop()
                }
                Token::Attribute { local, value, .. } => {
                    _ = properties.insert(below(&local), value.to_string())
                }
                Token::Text { text } if !text.trim().is_empty() => {
                    let items: &mut String = properties.entry(path).or_default();
                    // Some cameras write a property twice, and only a list's items belong together.
                    if items.is_empty() || element == "li" {
                        items.extend([if items.is_empty() { "" } else { "," }, text.trim()]);
                    }
                }
                _ => {}
            }
        }
        Xmp(properties)
    }

    /// The first of `names` that is there. Parrot and Autel write fractions such as `4385/100`.
    pub fn number(&self, names: &[&str]) -> Option<f64> {
        let parse = |text: &String| {
            let (above, below) = text.split_once('/').unwrap_or((text, "1"));
            Some(above.trim().parse::<f64>().ok()? / below.trim().parse::<f64>().ok()?)
                .filter(|number| number.abs() < 1e6)
        };
        names.iter().find_map(|&name| parse(self.0.get(name)?))
    }

    /// What `sarspot fly` recorded.
    pub fn own_capture(&self) -> Option<Capture> {
        recorded::from_json(self.0.get(recorded::PROPERTY)?)
    }

    pub fn has_no_fix(&self) -> bool {
        self.0.get("gpsstatus").is_some_and(|status| status.eq_ignore_ascii_case("invalid"))
    }

    pub fn place(&self) -> Option<LatLon> {
        let lat = self.number(&["gpslatitude", "latitude"])?;
        LatLon::checked(lat, self.number(&["gpslongitude", "gpslongtitude", "longitude"])?)
    }

    /// It is recorded as one standard deviation.
    pub fn place_error_m(&self) -> Option<f64> {
        Some(2.0 * self.number(&["gpsxyaccuracy"])?)
    }

    /// `AboveGroundAltitude` comes from a barometer zeroed at launch, except close to the ground.
    pub fn heights(&self) -> Heights {
        let above_launch_m = self.number(&["relativealtitude", "abovegroundaltitude"]);
        Heights {
            above_launch_m,
            above_sea_m: self.number(&["absolutealtitude"]),
            ..Heights::default()
        }
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(|text| text.trim())
    }

    pub fn facing(&self) -> Option<Facing> {
        self.number(&["flightyawdegree", "vehicleorientationned/yaw"]).map(Facing::by_compass)
    }

    pub fn declares(&self, prefix: &str) -> bool {
        self.text(prefix).is_some_and(|address| address.contains(':'))
    }

    pub fn focal_px(&self) -> Option<f64> {
        self.number(&["calibratedfocallength", "calibratedfocallength/x"])
    }

    /// Gives the longer side of the picture that `focal_px` was measured on, roughly.
    pub fn calibrated_side_px(&self) -> Option<f64> {
        Some(2.0 * self.number(&["calibratedopticalcenterx", "calibratedopticalcenter/x"])?)
    }

    /// Gives DJI's calibration of a picture that it left uncorrected, whose longer side was `side_px`.
    pub fn uncorrected_lens(&self, side_px: f64) -> Option<Lens> {
        let text = self.text("dewarpdata").filter(|_| self.number(&["dewarpflag"]) == Some(0.0))?;
        let [fx, fy, cx, cy, k1, k2, p1, p2, k3] = numbers(text.rsplit(';').next()?)?;
        let distortion = Distortion {
            centre: dvec2(cx, cy) / side_px,
            radial: [k1, k2, k3],
            tangential: [p1, p2],
        };
        let lens = Lens::checked(f64::midpoint(fx, fy) / side_px, Lens::USUAL_ERROR)?;
        distortion.is_sane().then_some(Lens { distortion: Some(distortion), ..lens })
    }

    /// Gives the distortion as Pix4D's schema states it.
    pub fn distortion(&self) -> Option<Distortion> {
        let [k1, k2, k3, p1, p2] = numbers(self.text("perspectivedistortion")?)?;
        Some(Distortion { centre: DVec2::ZERO, radial: [k1, k2, k3], tangential: [p1, p2] })
            .filter(|distortion| distortion.is_sane())
    }
}

fn numbers<const N: usize>(text: &str) -> Option<[f64; N]> {
    text.split(',')
        .map(|part| part.trim().parse().ok())
        .collect::<Option<Vec<_>>>()?
        .try_into()
        .ok()
}
