//! The pose that DJI, Autel, Skydio and Parrot write into a photo's XMP.

use std::collections::HashMap;
use std::io::Read;

use xmlparser::{ElementEnd, Token, Tokenizer};

use super::recorded;
use crate::geo::{Attitude, Capture, Heights, LatLon};

/// Cameras put it ahead of the pixels, though some put a thermal frame ahead of it.
const SEARCHED_BYTES: u64 = 2 << 20;
/// RDF's own elements, which wrap a property without naming it.
const WRAPPERS: [&str; 5] = ["RDF", "Description", "Seq", "Bag", "li"];
const MAX_DEPTH: usize = 16;
const MAX_PATH_BYTES: usize = 256;

/// Properties by their lower-case names, without the makers' prefixes. A field is `struct/field`.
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
        for token in Tokenizer::from_fragment(text, 0..text.len()).map_while(Result::ok) {
            let path = open.last().cloned().unwrap_or_default();
            if open.len() > MAX_DEPTH || path.len() > MAX_PATH_BYTES {
                break;
            }
            let below =
                |name: &str| format!("{path}/{name}").trim_start_matches('/').to_lowercase();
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
                    _ = properties.entry(path).or_insert(text.to_string())
                }
                _ => {}
            }
        }
        Xmp(properties)
    }

    /// The first of `names` that is there. Parrot and Autel write fractions such as `4385/100`.
    fn number(&self, names: &[&str]) -> Option<f64> {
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

    pub fn attitude(&self) -> Option<Attitude> {
        let conventions = [
            // DJI, and newer Autel
            ("gimbal{}degree", 0.0),
            // Parrot
            ("camera{}degree", 0.0),
            // Skydio
            ("cameraorientationned/{}", 0.0),
            // Pix4D's schema, as in older Autel, where a pitch of 0 is straight down
            ("{}", -90.0),
        ];
        conventions.into_iter().find_map(|(pattern, level_deg)| {
            let [yaw, pitch, roll] =
                ["yaw", "pitch", "roll"].map(|angle| self.number(&[&pattern.replace("{}", angle)]));
            let angles_deg = [yaw?, pitch? + level_deg, roll.unwrap_or(0.0)];
            // Aircraft that do not report their gimbal write three zeros.
            Attitude::of_gimbal(angles_deg).filter(|_| angles_deg != [0.0; 3])
        })
    }

    pub fn focal_px(&self) -> Option<f64> {
        self.number(&["calibratedfocallength", "calibratedfocallength/x"])
    }
}
