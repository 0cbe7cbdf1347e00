//! A GPX track, which has places, altitudes and times, and no angles.

use anyhow::{Result, ensure};
use xmlparser::{ElementEnd, Token, Tokenizer};

use super::{Parsed, Poses};
use crate::domain::find_moment_s;
use crate::geo::{Heights, LatLon, Pose};

#[derive(Default)]
struct Point {
    lat: Option<f64>,
    lon: Option<f64>,
    altitude_m: Option<f64>,
    time_s: Option<f64>,
}

/// It reads token by token, so that a file that is cut off keeps the points before the cut.
pub fn read(text: &str) -> Result<Parsed<Poses>> {
    let (mut poses, mut point, mut element) = (Vec::new(), Point::default(), "");
    let (mut points, mut damage) = (0, Some("it does not end as a GPX file does".to_owned()));
    let number = |text: &str| text.trim().parse().ok().filter(|number: &f64| number.is_finite());
    for token in Tokenizer::from(text.trim_start()) {
        match token {
            Ok(Token::ElementStart { local, .. }) => {
                element = local.as_str();
                if element == "trkpt" {
                    (point, points) = (Point::default(), points + 1);
                }
            }
            Ok(Token::Attribute { local, value, .. }) if local == "lat" => {
                point.lat = number(&value)
            }
            Ok(Token::Attribute { local, value, .. }) if local == "lon" => {
                point.lon = number(&value)
            }
            Ok(Token::Text { text } | Token::Cdata { text, .. }) => match element {
                "ele" => point.altitude_m = point.altitude_m.or(number(&text)),
                "time" => point.time_s = point.time_s.or(find_moment_s(&text)),
                _ => {}
            },
            Ok(Token::ElementEnd { end: ElementEnd::Close(_, local), .. }) => {
                match local.as_str() {
                    "trkpt" => poses.extend(point.pose()),
                    "gpx" => damage = None,
                    _ => element = "",
                }
            }
            Ok(_) => {}
            Err(error) => damage = Some(error.to_string()),
        }
    }
    ensure!(
        points == 0 || !poses.is_empty() || damage.is_some(),
        "its track's points have no times; export the flight's log, and not its plan"
    );
    Ok(Parsed { content: (poses, Vec::new()), damage })
}

impl Point {
    fn pose(&self) -> Option<(f64, Pose)> {
        let heights = Heights { above_sea_m: self.altitude_m, ..Heights::default() };
        Some((self.time_s?, Pose { heights, ..Pose::at(LatLon::checked(self.lat?, self.lon?)?) }))
    }
}
